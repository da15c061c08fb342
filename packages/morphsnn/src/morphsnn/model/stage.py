"""One stage: a source node, the nodes that its output diffuses to, and a readout (Eqs. 5–9)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from morphsnn.model.config import ModelConfig, StageConfig
from morphsnn.model.graph import Plasticity, Wiring, prune, source_shares
from morphsnn.model.nodes import Firing, Nodes
from snncore import LIF, PLIF, SpikingConv2d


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


def make_neuron(config: ModelConfig) -> LIF:
    if config.neuron == "plif":
        return PLIF()
    # Eq. 1 subtracts the threshold after the leak has halved the voltage, so twice as much before.
    return LIF(tau=2.0, reset="subtract", reset_by=2.0, decay_input=False)


class Stage(nn.Module):
    """A graph of N nodes, each a convolution, a BatchNorm and a neuron, with a weighted readout."""

    def __init__(self, in_channels: int, stage: StageConfig, config: ModelConfig) -> None:
        super().__init__()
        self.pool = 2 if stage.pool_output else 1
        self.top_k = config.top_k
        self.diffusion_steps = config.diffusion_steps
        self.source = SpikingConv2d(
            in_channels,
            stage.width,
            neuron=make_neuron(config),
            pool=2,
            norm_each_step=config.plastic,
        )
        self.nodes = Nodes(stage.width, [make_neuron(config) for _ in range(stage.nodes - 1)])
        self.readout = nn.Parameter(torch.ones(stage.nodes))
        self.plasticity = (
            Plasticity(stage.nodes, stage.width, config.trace_decay, config.graph_momentum)
            if config.plastic
            else None
        )

    def forward(self, maps: Tensor, state: StageState, keep_state: bool) -> StageOutput:
        source, rates, source_voltage = self.source.fire(maps, state.source_voltage, keep_state)
        nodes = len(self.readout)
        source_mix, mix = self.readout.to(rates.dtype).sigmoid().split([1, nodes - 1])
        if self.plasticity is None:
            firing = Firing(self.nodes, source, len(source), mix, self.pool)
            mixed, _, voltage = firing.fire(0, 1 / nodes, state.node_voltage, keep_state)
            graphs = wiring = None
        else:
            if maps.shape[2] % 2 or maps.shape[3] % 2:
                rates = source.mean((2, 3), dtype=rates.dtype)  # Pooling left an edge out.
            firing = Firing(self.nodes, source, 1, mix, self.pool)
            mixed, voltage, graphs, wiring = self._run_plastic(firing, rates, state, keep_state)
        output = mixed + _average_pool(source, self.pool) * source_mix.squeeze()
        return StageOutput(output, graphs, StageState(source_voltage, voltage, wiring))

    def _run_plastic(
        self, firing: Firing, source_rates: Tensor, state: StageState, keep_state: bool
    ) -> tuple[Tensor, Tensor | None, Tensor, Wiring]:
        plasticity = self.plasticity
        assert plasticity is not None
        sources = plasticity.features(source_rates)[:, :, None].unbind()
        scorers = plasticity.scorers(source_rates.dtype)
        wiring = plasticity.start(source_rates[0]) if state.wiring is None else state.wiring
        voltage, outputs, graphs = state.node_voltage, [], []
        for t, source in enumerate(sources):
            goes_on = keep_state or t < len(sources) - 1
            wiring = plasticity.rewire(wiring, source, scorers)
            shares = source_shares(prune(wiring.graph, self.top_k), self.diffusion_steps)
            pooled, rates, voltage = firing.fire(t, shares, voltage, goes_on)
            if goes_on:
                wiring = plasticity.remember(wiring, source, rates.view(*shares.shape[:2], -1))
            outputs.append(pooled)
            graphs.append(wiring.graph)
        return torch.cat(outputs), voltage, torch.stack(graphs), wiring


def _average_pool(maps: Tensor, side: int) -> Tensor:
    if side == 1:
        return maps
    pooled = nn.functional.avg_pool2d(maps.flatten(0, 1).permute(0, 3, 1, 2), side)
    return torch.unflatten(pooled.permute(0, 2, 3, 1), 0, maps.shape[:2])
