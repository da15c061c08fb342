"""Training each candidate, and choosing among them on validation labels."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from snncore.app.progress import track
from snncore.errors import InputError
from snncore.kernels import buffers
from ssel_gnn.activity import record_activity
from ssel_gnn.model import SSEL
from ssel_gnn.reading import Graph
from ssel_gnn.settings import RETUNED, Settings, Variant
from ssel_gnn.training.batches import Batch
from ssel_gnn.training.choices import FEATURES_ALONE, PLAIN, candidates
from ssel_gnn.training.fit import Fitted, fit_model
from ssel_gnn.training.judging import accuracy, best_temperature, has_rare_class, neighbours_differ

# Where neighbours differ in class, the others win by luck more often than by merit.
HEAD_START = 0.05


class Chosen(NamedTuple):
    """`temperature` divides the logits, so that confidence matches accuracy on validation."""

    model: SSEL
    temperature: float
    accuracy: float
    choices: dict[str, Any]


def model_input(graph: Graph, settings: Settings, training: Tensor) -> Batch:
    edges = graph.candidates
    if not settings.neighbour_weight:
        edges = edges.without_neighbours()
    if settings.drops_training_edges:
        edges = edges.without_edges_at(training >= 0)
    return Batch(graph.x, edges, training)


def choose_model(
    graph: Graph,
    labels: tuple[Tensor, Tensor],
    classes: int,
    fixed: dict[str, Any],
    variant: Variant,
    seed: int,
    device: torch.device,
) -> Chosen:
    """`labels` are for training and for validation. Every candidate gets the `fixed` settings."""
    training, validation = labels

    def fit(settings: Settings) -> Fitted:
        with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
            torch.manual_seed(seed)
            model = SSEL(graph.nodes.channels, classes, settings).float()
            return fit_model(model, model_input(graph, settings, training), validation, device)

    distinct: dict[Settings, str] = {}
    has_features = graph.nodes.likeness.rows is not None
    for name, changes in candidates(has_features, has_rare_class(training)).items():
        distinct.setdefault(Settings(**changes | fixed | variant.fixed), name)
    fits = {name: fit(each) for each, name in track(distinct.items(), "Training", len(distinct))}
    head_start = HEAD_START * neighbours_differ(graph.candidates, training.maximum(validation))
    favoured = PLAIN, FEATURES_ALONE
    name = max(fits, key=lambda each: fits[each].merit + head_start * (each in favoured))
    best, retuned = _retuned(fits[name], fit) if variant.is_ablation else (fits[name], {})

    buffers.release()
    whole = model_input(graph, best.model.settings, training).to(device)
    activity = record_activity(best.model, whole.x, whole.graph)
    if silent := [layer for layer, rate in activity.firing_rates().items() if not rate]:
        raise InputError(
            f"after training, the {silent[0]} never fire; check that the features differ between "
            "nodes, and say something about their labels"
        )
    known = validation >= 0
    logits, truth = activity.output.logits.cpu()[known], validation[known]
    choices = {
        "candidate": name,
        "epoch": best.epoch,
        "validation_accuracies": {each: fitted.accuracy for each, fitted in fits.items()},
        "retuned": retuned,
    }
    return Chosen(best.model, best_temperature(logits, truth), accuracy(logits, truth), choices)


def _retuned(best: Fitted, fit: Callable[[Settings], Fitted]) -> tuple[Fitted, dict[str, float]]:
    """The best after doubling or halving each weight in turn, and the changes that it took."""
    changes = {}
    for name in track(RETUNED, "Tuning", len(RETUNED)):
        settings = best.model.settings
        for factor in (2, 0.5) if getattr(settings, name) else ():
            value = factor * getattr(settings, name)
            if (other := fit(replace(settings, **{name: value}))).merit > best.merit:
                best, changes[name] = other, value
                break
    return best, changes
