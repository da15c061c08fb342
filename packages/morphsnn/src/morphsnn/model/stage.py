"""One stage: a source node, the nodes that its output diffuses to, and a readout (Eqs. 5–9)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from morphsnn.model.config import ModelConfig
from morphsnn.model.graph import Plasticity, Wiring, prune, source_shares
from morphsnn.model.joints import Gate, Projection
from morphsnn.model.nodes import Firing, Nodes
from morphsnn.model.other_nodes import GeluNodes, RandomNodes
from morphsnn.model.trace import Layer, StageTrace, Trace
from morphsnn.model.units import average_pool, make_neuron, make_unit


class StageState(NamedTuple):
    """What a stage carries from step to step. None is the start."""

    source_voltage: Tensor | None = None
    node_voltage: Tensor | None = None
    wiring: Wiring | None = None


class StageOutput(NamedTuple):
    """Maps [T, B, H, W, C], the graphs before pruning [T, B, N, N] if plastic, and the state."""

    maps: Tensor
    graphs: Tensor | None
    state: StageState


class Stage(nn.Module):
    """A graph of N nodes, each a convolution, a BatchNorm and a neuron, with a weighted readout."""

    def __init__(self, config: ModelConfig, index: int) -> None:
        super().__init__()
        stage = config.stages[index]
        in_channels = config.stages[index - 1].width if index else config.stem_width
        self.config, self.pool = config, 1 + stage.pool_output
        self.source = make_unit(in_channels, stage.width, config, stage.pool_source, config.plastic)
        self.nodes = _make_nodes(config, index)
        self.readout = nn.Parameter(torch.ones(stage.nodes))
        rules = config.trace_decay, config.graph_momentum, config.symmetric
        self.plasticity = Plasticity(stage.nodes, stage.width, *rules) if config.plastic else None
        self.gate = Gate(stage.width) if config.gates else nn.Identity()
        reshapes = config.shortcuts and (in_channels, 1) != (stage.width, stage.stride)
        self.shortcut = (
            Projection(in_channels, stage.width, stage.stride) if reshapes else nn.Identity()
        )

    def forward(
        self, maps: Tensor, state: StageState, keep_state: bool, trace: Trace | None = None
    ) -> StageOutput:
        source, rates, source_voltage = self.source.fire(maps, state.source_voltage, keep_state)
        first = Layer(self.source.conv, maps, rates)
        nodes = len(self.readout)
        source_mix, mix = self.readout.to(rates.dtype).sigmoid().split([1, nodes - 1])
        graphs = wiring = None
        if not isinstance(self.nodes, Nodes):
            mixed, voltage, others = self.nodes(source, mix, state.node_voltage, keep_state)
            mixed = average_pool(mixed, self.pool)
        elif self.plasticity is None:
            firing = Firing(self.nodes, source, len(source), mix, self.pool)
            mixed, _, voltage = firing.fire(0, 1 / nodes, state.node_voltage, keep_state)
        else:
            if maps.shape[2] % 2 or maps.shape[3] % 2:
                rates = source.mean((2, 3), dtype=rates.dtype)  # Pooling left an edge out.
            firing = Firing(self.nodes, source, 1, mix, self.pool)
            mixed, voltage, graphs, wiring = self._run_plastic(firing, rates, state, keep_state)
        output = self.gate(mixed + average_pool(source, self.pool) * source_mix.squeeze())
        if self.config.shortcuts:
            output = output + self.shortcut(maps)
            output = output.relu() if self.config.neuron == "gelu" else output
        if trace is not None:
            if isinstance(self.nodes, Nodes):
                others = [Layer(self.nodes.conv, source, torch.cat(firing.rates))]
            trace.stages.append(StageTrace(first, source, others, output, graphs))
        return StageOutput(output, graphs, StageState(source_voltage, voltage, wiring))

    def _run_plastic(
        self, firing: Firing, source_rates: Tensor, state: StageState, keep_state: bool
    ) -> tuple[Tensor, Tensor | None, Tensor, Wiring]:
        config, plasticity = self.config, self.plasticity
        assert plasticity is not None
        sources = plasticity.features(source_rates)[:, :, None].unbind()
        scorers = plasticity.scorers(source_rates.dtype)
        wiring = plasticity.start(source_rates[0]) if state.wiring is None else state.wiring
        voltage, outputs, graphs = state.node_voltage, [], []
        for t, source in enumerate(sources):
            goes_on = keep_state or t < len(sources) - 1
            wiring = plasticity.rewire(wiring, source, scorers)
            pruned = prune(wiring.graph, config.top_k)
            shares = source_shares(pruned, config.diffusion_steps, config.symmetric)
            pooled, rates, voltage = firing.fire(t, shares, voltage, goes_on)
            if goes_on:
                wiring = plasticity.remember(wiring, source, rates.view(*shares.shape[:2], -1))
            outputs.append(pooled)
            graphs.append(wiring.graph)
        return torch.cat(outputs), voltage, torch.stack(graphs), wiring


def _make_nodes(config: ModelConfig, index: int) -> nn.Module:
    stage = config.stages[index]
    if config.random_graph_seed is not None:
        return RandomNodes(stage, config, np.random.default_rng([config.random_graph_seed, index]))
    if config.neuron == "gelu":
        return GeluNodes(stage, config)
    return Nodes(stage.width, [make_neuron(config) for _ in range(stage.nodes - 1)])
