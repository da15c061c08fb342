"""Nodes 1 to N - 1 of the two baselines. Each gives its readout, last voltage and layers."""

import numpy as np
import torch
from torch import Tensor, nn

from morphsnn.model.config import ModelConfig, StageConfig
from morphsnn.model.trace import Layer
from morphsnn.model.units import make_unit
from snncore import SpikingConv2d

EDGE_CHANCE = 0.75


class GeluNodes(nn.Module):
    """MorphANN's nodes. The graph is static, so each gets 1/N of the source's output."""

    def __init__(self, stage: StageConfig, config: ModelConfig) -> None:
        super().__init__()
        self.unit = make_unit(stage.width, (stage.nodes - 1) * stage.width, config, pool=False)

    def forward(
        self, source: Tensor, mix: Tensor, voltage: None, keep_voltage: bool
    ) -> tuple[Tensor, None, list[Layer]]:
        share = source / (len(mix) + 1)
        fired = self.unit.fire(share)
        outputs = fired.pooled.unflatten(-1, (len(mix), -1))
        mixed = (outputs * mix[:, None].to(outputs.dtype)).sum(-2)
        return mixed, None, [Layer(self.unit.conv, share, fired.rates)]


class RandomNodes(nn.Module):
    """Nodes on a fixed random directed graph. Each takes a weighted sum of its predecessors.

    `edges[i, j]` is 1 if node j feeds node i. It is saved, so a file does not depend on the draw.
    """

    edges: Tensor

    def __init__(self, stage: StageConfig, config: ModelConfig, rng: np.random.Generator) -> None:
        super().__init__()
        edges = np.tril(rng.random((stage.nodes, stage.nodes)) < EDGE_CHANCE, -1)
        edges[1:, 0] |= ~edges[1:].any(1)  # With a predecessor each, all are reached from node 0.
        self.register_buffer("edges", torch.tensor(edges, dtype=torch.get_default_dtype()))
        self.weights = nn.Parameter(torch.ones(edges.size))
        self.units = nn.ModuleList(
            make_unit(stage.width, stage.width, config, pool=False) for _ in edges[1:]
        )

    def forward(
        self, source: Tensor, mix: Tensor, voltage: Tensor | None, keep_voltage: bool
    ) -> tuple[Tensor, Tensor | None, list[Layer]]:
        weights = self.weights.view_as(self.edges).sigmoid() * self.edges
        before = [None] * len(mix) if voltage is None else voltage.chunk(len(mix), -1)
        outputs, after, layers = [source], [], []
        for unit, row, start in zip(self.units, weights[1:], before, strict=True):
            assert isinstance(unit, SpikingConv2d)
            heard = _weighted_sum(outputs, row)
            fired = unit.fire(heard, start, keep_voltage)
            outputs.append(fired.pooled)
            after.append(fired.voltage)
            layers.append(Layer(unit.conv, heard, fired.rates))
        voltage = torch.cat(after, -1) if keep_voltage else None  # type: ignore[arg-type]
        return _weighted_sum(outputs[1:], mix), voltage, layers


def _weighted_sum(maps: list[Tensor], weights: Tensor) -> Tensor:
    total = maps[0] * weights[0]
    for index in range(1, len(maps)):
        total = total + maps[index] * weights[index]
    return total
