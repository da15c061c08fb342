"""One fit, and all that is measured with it."""

from collections.abc import Sequence
from typing import Any

from snncore.errors import InputError
from ssel_gnn import attacks, baselines
from ssel_gnn.classifier import SSELClassifier
from ssel_gnn.graphs.fields import AnyGraph
from ssel_gnn.report.catalogue import (
    ALL_SPIKE,
    ATTACKS,
    BASELINES,
    CLEAN,
    COMPARED,
    POISONING,
    SSEL,
    Cell,
    Condition,
)
from ssel_gnn.report.study import Study

BASELINE_TYPES = {
    "gcn": baselines.GCN,
    "gat": baselines.GAT,
    "mlp": baselines.MLP,
    "gcn-jaccard": baselines.GCNJaccard,
    "spiking-gcn": baselines.SpikingGCN,
}
AIMED = ("metattack", "nettack", "look-alike")


def measure(study: Study, fit: Cell, served: Sequence[Condition]) -> dict[Cell, dict[str, Any]]:
    model, seed, trained_on = fit
    seen, classifier = study.attacked(trained_on, seed), _classifier(model, seed, study.epochs)
    try:
        classifier.fit(seen)
    except InputError as error:
        if not trained_on.level:
            raise
        # An attack that leaves a model unable to train is a result, and the rest goes on.
        return {fit: {"accuracy": None, "refused": str(error)}}
    results = {}
    # Noise comes last, so that the clean features' neighbours are found only once.
    for condition in sorted(served, key=_changes_features):
        poisoned = condition.mode == POISONING
        graph = seen if poisoned else study.attacked(condition, seed, classifier)
        result: dict[str, Any] = {
            "accuracy": study.accuracy(condition, classifier.predict(graph)),
            "validation_accuracy": float(classifier.validation_accuracy_),
            "choices": classifier.choices_,
        }
        if model not in BASELINES and poisoned and condition.attack in AIMED and condition.level:
            result["auroc"] = _detection(classifier, graph, study.clean(condition))
        if model not in BASELINES and model in COMPARED and condition == CLEAN:
            result["operations"] = _operations(classifier, graph)
        results[Cell(model, seed, condition)] = result
    return results


def _changes_features(condition: Condition) -> bool:
    return condition != CLEAN and ATTACKS[condition.attack].family == "noise"


def _classifier(model: str, seed: int, epochs: int | None) -> Any:
    if model in BASELINES:
        return BASELINE_TYPES[model](seed, epochs=epochs)
    if model == ALL_SPIKE:
        return SSELClassifier(seed, form="spiking", variant=SSEL, epochs=epochs, device="cpu")
    return SSELClassifier(seed, variant=model, epochs=epochs, device="cpu")


def _detection(classifier: SSELClassifier, graph: AnyGraph, clean: AnyGraph) -> dict[str, Any]:
    scores = {
        "model": classifier.score_edges(graph),
        "touches_training_node": attacks.touches_training_node(graph),
    }
    if graph.x is not None:
        scores["features"] = attacks.unlike_features(graph)
    return {name: attacks.added_edge_auroc(each, graph, clean) for name, each in scores.items()}


def _operations(classifier: SSELClassifier, graph: AnyGraph) -> dict[str, list[dict[str, Any]]]:
    counts = {
        "spiking": classifier.operations(graph),
        "twin_sparse": classifier.twin_operations(graph, sparse=True),
        "twin_dense": classifier.twin_operations(graph, sparse=False),
    }
    return {
        name: [
            {
                "layer": layer.name,
                "macs": float(layer.macs),
                "additions": float(layer.additions),
                "energy_j": float(layer.energy_j),
            }
            for layer in layers
        ]
        for name, layers in counts.items()
    }
