"""One stage: a source node, and the nodes that its output diffuses to (Eqs. 5–9).

Node i's input is the source's output times one number c_i for each sample and step. Convolution is
linear, so `conv_i(c_i x) = c_i conv_i(x)`: one convolution serves all nodes and steps, and c_i
joins BatchNorm's scale. No feature map is ever diffused.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from morphsnn.model.config import ModelConfig, StageConfig
from morphsnn.model.graph import Plasticity, Wiring, prune, source_shares
from snncore import LIF, PLIF, SpikingConv2d
from snncore.functional import Fired, convolve, fire_and_pool, split_with_moments
from snncore.norm import fold_batch, fold_running
from snncore.plain import state_dtype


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
    """A graph of N convolution, BatchNorm and neuron nodes, with a weighted readout.

    `conv` and `norm` hold nodes 1 to N - 1 side by side along their channels.
    """

    def __init__(self, in_channels: int, stage: StageConfig, config: ModelConfig) -> None:
        super().__init__()
        width, others = stage.width, stage.nodes - 1
        self.pool = 2 if stage.pool_output else 1
        self.top_k = config.top_k
        self.diffusion_steps = config.diffusion_steps
        self.source = SpikingConv2d(
            in_channels, width, neuron=make_neuron(config), pool=2, norm_each_step=config.plastic
        )
        self.conv = nn.Conv2d(width, others * width, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(others * width)
        self.neurons = nn.ModuleList(make_neuron(config) for _ in range(others))
        self.dynamics = self.source.neuron.dynamics
        self.readout = nn.Parameter(torch.ones(stage.nodes))
        self.plasticity = (
            Plasticity(stage.nodes, width, config.trace_decay, config.graph_momentum)
            if config.plastic
            else None
        )

    def forward(self, maps: Tensor, state: StageState, keep_state: bool) -> StageOutput:
        source, rates, source_voltage = self.source.fire(maps, state.source_voltage, keep_state)
        currents = convolve(source, self.conv.weight)
        dtype = state_dtype(currents)
        source_mix, mix = self.readout.to(dtype).sigmoid().split([1, len(self.neurons)])
        leak = torch.stack([neuron.leak(currents) for neuron in self.neurons])  # type: ignore[operator]
        nodes = _Nodes(self, currents, leak, mix)
        # The graph's softmax multiplies errors by 100, so it never runs in 16 bits.
        with torch.autocast(maps.device.type, enabled=False):
            if self.plasticity is None:
                fired, graphs, wiring = nodes.fire_evenly(state.node_voltage, keep_state), None, None
                mixed, voltage = fired.pooled, fired.voltage
            else:
                if maps.shape[2] % 2 or maps.shape[3] % 2:
                    rates = source.mean((2, 3), dtype=dtype)  # Pooling left an edge out.
                mixed, voltage, graphs, wiring = self._run_plastic(nodes, rates, state, keep_state)
            output = torch.addcmul(mixed, _average_pool(source, self.pool), source_mix.to(mixed.dtype))
        return StageOutput(output, graphs, StageState(source_voltage, voltage, wiring))

    def _run_plastic(
        self, nodes: "_Nodes", source_rates: Tensor, state: StageState, keep_state: bool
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
            pooled, rates, voltage = nodes.fire_step(t, shares, voltage, goes_on)
            if goes_on:
                wiring = plasticity.remember(wiring, source, rates.view(*shares.shape[:2], -1))
            outputs.append(pooled)
            graphs.append(wiring.graph)
        return torch.cat(outputs), voltage, torch.stack(graphs), wiring


class _Nodes:
    """Nodes 1 to N - 1 during one call: their currents for a share of 1, ready to be fired."""

    def __init__(self, stage: Stage, currents: Tensor, leak: Tensor, mix: Tensor) -> None:
        self.stage, self.leak, self.mix = stage, leak, mix
        self.pixels = currents.shape[2] * currents.shape[3]
        steps = currents.shape[0] if stage.plasticity is None else 1
        if stage.norm.training:
            self.runs, mean, variance = split_with_moments(currents, steps)
            by_run = (len(self.runs), 1, -1, mean.shape[-1])
            self.means, self.variances = mean.view(by_run).unbind(), variance.view(by_run).unbind()
        else:
            self.runs = currents.split(steps)
            self.running = fold_running(stage.norm, leak.dtype)

    def fire_evenly(self, voltage: Tensor | None, keep_voltage: bool) -> Fired:
        """All steps at once, on the uniform graph, where each node's share is 1 / N."""
        return self._fire(0, 1 / (len(self.mix) + 1), voltage, keep_voltage)

    def fire_step(self, t: int, shares: Tensor, voltage: Tensor | None, keep_voltage: bool) -> Fired:
        """One step, with shares [B, N - 1, 1]."""
        width = self.runs[t].shape[-1] // shares.shape[1]
        return self._fire(t, shares.expand(-1, -1, width).flatten(1), voltage, keep_voltage)

    def _fire(
        self, run: int, shares: Tensor | float, voltage: Tensor | None, keep_voltage: bool
    ) -> Fired:
        stage = self.stage
        if stage.norm.training:
            mean, variance = self.means[run] * shares, self.variances[run] * shares**2
            scale, shift = fold_batch(stage.norm, mean, variance, self.pixels)
        else:
            scale, shift = self.running
        return fire_and_pool(
            *(self.runs[run], scale * shares, shift, self.leak, stage.dynamics),
            mix=self.mix,
            pool=stage.pool,
            voltage=voltage,
            keep_voltage=keep_voltage,
        )


def _average_pool(maps: Tensor, side: int) -> Tensor:
    if side == 1:
        return maps
    pooled = nn.functional.avg_pool2d(maps.flatten(0, 1).permute(0, 3, 1, 2), side)
    return pooled.permute(0, 2, 3, 1).unflatten(0, maps.shape[:2])
