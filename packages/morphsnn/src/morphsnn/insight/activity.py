"""One pass over some samples: the answers, and what the network did to reach them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from morphsnn.classifier import Classifier
from morphsnn.insight import layer_counts as count
from morphsnn.insight.cost import Cost
from morphsnn.insight.effective_count import effective_costs
from morphsnn.insight.paper_count import diffusion_bound_j, paper_costs
from morphsnn.insight.tracing import traced
from morphsnn.model import Inspection, Trace
from morphsnn.model.trace import Layer


@dataclass(frozen=True)
class FiringRates:
    """Spikes per neuron and step. `stages[s][n]` is node n of stage s; node 0 is the source."""

    overall: float
    stem: float
    stages: list[list[float]]


@dataclass(frozen=True)
class Activity:
    """All but the answers and the signatures are means for one sample.

    Attributes:
        signatures: [samples, F]. See `signatures_of`.
        rates: None for MorphANN, which has no spikes.
        silent_shares: For each stage, the share of its output's places that are 0 at every step.
        effective, paper: Each layer's cost, counted in the two ways.
        dense_macs: The convolutions' work on a processor that skips nothing.
    """

    answers: list[int]
    signatures: NDArray[np.float32]
    rates: FiringRates | None
    silent_shares: list[float]
    effective: list[Cost]
    paper: list[Cost]
    diffusion_bound_j: float
    dense_macs: int

    def to_dict(self) -> dict[str, Any]:
        return {
            "firing_rates": self.rates and vars(self.rates),
            "silent_shares": self.silent_shares,
            "costs": {
                "effective": [cost.to_dict() for cost in self.effective],
                "paper": [cost.to_dict() for cost in self.paper],
                "diffusion_bound_j": self.diffusion_bound_j,
            },
        }


def signatures_of(inspection: Inspection) -> Tensor:
    """The first stage's graphs before pruning, or the features if the graphs are fixed."""
    return (inspection.graphs[0] if inspection.graphs else inspection.features).flatten(1).cpu()


def measure_activity(classifier: Classifier, batches: Iterable[Tensor]) -> Activity:
    model = classifier.model
    answers, signatures, rates, silent, effective, paper = [], [], [], [], [], []
    for frames in batches:
        inspection, trace = traced(classifier, frames)
        answers += inspection.logits.argmax(1).tolist()
        signatures.append(signatures_of(inspection))
        rates.append(_node_rates(trace))
        silent.append(torch.stack([_silent_share(stage.output) for stage in trace.stages], 1))
        effective.append(effective_costs(model, trace, inspection.features))
        paper.append(paper_costs(model, trace))
    means = torch.cat(rates).double().mean(0)
    return Activity(
        answers,
        torch.cat(signatures).float().numpy(),
        None if model.config.neuron == "gelu" else _firing_rates(means, trace),
        torch.cat(silent).mean(0).tolist(),
        _mean_costs(effective, len(answers)),
        _mean_costs(paper, len(answers)),
        diffusion_bound_j(model, trace),
        sum(map(count.dense_macs, _layers(trace))) // len(frames),
    )


def _layers(trace: Trace) -> list[Layer]:
    return [trace.stem, *(each for stage in trace.stages for each in (stage.source, *stage.nodes))]


def _node_rates(trace: Trace) -> Tensor:
    """[B, channels of all the layers]"""
    return torch.cat([layer.rates.mean(0) for layer in _layers(trace)], 1).cpu()


def _firing_rates(by_channel: Tensor, trace: Trace) -> FiringRates:
    layers = _layers(trace)
    by_layer = by_channel.split([layer.conv.out_channels for layer in layers])
    updates = [count.updates(layer) for layer in layers]
    overall = np.average([float(rates.mean()) for rates in by_layer], weights=updates)
    rest = iter(by_layer[1:])
    stages = []
    for stage in trace.stages:
        channels = torch.cat([next(rest) for _ in (stage.source, *stage.nodes)])
        stages.append(channels.view(-1, stage.source.conv.out_channels).mean(1).tolist())
    return FiringRates(float(overall), float(by_layer[0].mean()), stages)


def _silent_share(maps: Tensor) -> Tensor:
    return (maps == 0).all(0).float().mean((1, 2, 3)).cpu()


def _mean_costs(batches: Sequence[Sequence[Cost]], samples: int) -> list[Cost]:
    return [
        Cost.total(layer[0].name, layer).shared_by(samples) for layer in zip(*batches, strict=True)
    ]
