"""Training one model, and keeping the weights that did best on validation."""

import copy
from typing import NamedTuple

import torch
from torch import Tensor

from snncore.adam import Adam
from ssel_gnn.model import SSEL
from ssel_gnn.topology.evidence import Candidates
from ssel_gnn.training.batches import SEEDS, VALIDATION_SEEDS, Batch, batches, fits_whole
from ssel_gnn.training.judging import accuracy, merit
from ssel_gnn.training.loss import joint_loss

VALIDATE_EVERY = 5
LEARN_EDGES_EVERY = 5  # A′ moves slowly, and its gradient is a third of a step.
AVERAGE_OVER = 10
RAMP_SHARE = 0.5


class Fitted(NamedTuple):
    model: SSEL
    accuracy: float
    merit: float
    epoch: int


class Trainer:
    """The steps of one model, and a running average of its weights, which is what gets used."""

    def __init__(self, model: SSEL) -> None:
        self.model, self.averaged = model.train(), copy.deepcopy(model).eval()
        self.steps = 0
        self._graph: Candidates | None = None
        self._edge_weight: Tensor | None = None
        settings, decayed = model.settings, [model.encoder.weight, model.readout.weight]
        others = [each for each in model.parameters() if not any(each is d for d in decayed)]
        self.optimizers = (
            Adam(decayed, settings.learning_rate, settings.weight_decay),
            Adam(others, settings.learning_rate),
        )
        self._states = [list(each.state_dict().values()) for each in (self.averaged, model)]

    def step(self, batch: Batch, guide: Tensor | None = None) -> None:
        self.steps += 1
        ramp = min(1, self.steps / (RAMP_SHARE * self.model.settings.epochs))
        same = batch.graph is self._graph and self.steps % LEARN_EDGES_EVERY != 0
        output = self.model(batch.x, batch.graph, self._edge_weight if same else None)
        self._graph, self._edge_weight = batch.graph, output.edge_weight.detach()
        joint_loss(self.model, output, batch.graph.edges, batch.labels, guide, ramp).backward()
        for optimizer in self.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        torch._foreach_lerp_(self._states[0], self._states[1], 1 / min(self.steps, AVERAGE_OVER))

    @torch.no_grad()
    def logits(self, batch: Batch) -> Tensor:
        logits: Tensor = self.averaged(batch.x, batch.graph).logits
        return logits


def fit_model(model: SSEL, training: Batch, validation: Tensor, device: torch.device) -> Fitted:
    """`validation` is labels like `training.labels`. On a large graph, an epoch is one batch."""
    model.trained_nearness.copy_(training.graph.nearness)
    trainer, epochs, whole = (
        Trainer(model.to(device)),
        model.settings.epochs,
        fits_whole(training.graph),
    )
    rng = torch.Generator().manual_seed(0)  # All candidates are judged on the same sample.
    judged = next(batches(training._replace(labels=validation), VALIDATION_SEEDS, rng, device))
    known = judged.labels >= 0
    rng.manual_seed(int(torch.randint(2**31, ())))
    best, guide = None, None
    for epoch, batch in zip(
        range(1, epochs + 1), batches(training, SEEDS, rng, device), strict=False
    ):
        trainer.step(batch, guide)
        if epoch % VALIDATE_EVERY and epoch < epochs:
            continue
        logits = trainer.logits(judged)
        guide = logits if whole else None
        logits, labels = logits[known], judged.labels[known]
        latest = Fitted(trainer.averaged, accuracy(logits, labels), merit(logits, labels), epoch)
        if best is None or latest.merit > best.merit:
            best, weights = latest, {n: w.clone() for n, w in latest.model.state_dict().items()}
    assert best is not None
    best.model.load_state_dict(weights)
    return best
