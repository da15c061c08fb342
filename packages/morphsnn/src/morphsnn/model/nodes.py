"""Nodes 1 to N - 1 of a stage, side by side along the channels (Eq. 8).

Node i's input is the source's output times one number c_i, its share, for each sample and step.
Convolution is linear, so `conv_i(c_i x) = c_i conv_i(x)`: one convolution serves all nodes and
steps, and the share joins BatchNorm's scale. No feature map is ever diffused.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from snncore import LIF, norms
from snncore.checks import live_weight
from snncore.functional import Fired, convolve, fire_and_pool, split_with_moments
from snncore.norms import Moments


class Nodes(nn.Module):
    """The nodes' weights: a convolution, a BatchNorm and a neuron for each."""

    def __init__(self, width: int, neurons: Sequence[LIF]) -> None:
        super().__init__()
        self.conv = nn.Conv2d(width, len(neurons) * width, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(len(neurons) * width)
        self.neurons = nn.ModuleList(neurons)
        self.dynamics = neurons[0].dynamics


class Firing:
    """One pass through the nodes, in runs of `steps` steps that each have their own shares.

    In training, each run is one batch to BatchNorm.
    """

    def __init__(self, nodes: Nodes, source: Tensor, steps: int, mix: Tensor, pool: int) -> None:
        self.nodes, self.mix, self.pool = nodes, mix, pool
        currents = convolve(source, live_weight(nodes.conv))
        self.leak = torch.stack([neuron.leak(currents) for neuron in nodes.neurons])  # type: ignore[operator]
        self.batches: list[Moments] = []
        self.rates: list[Tensor] = []
        if nodes.norm.training:
            self.runs, frames = split_with_moments(currents, steps)
            by_run = (len(self.runs), 1, -1, currents.shape[-1])
            self.means, self.variances = (moment.view(by_run).unbind() for moment in frames)
        else:
            self.runs = currents.split(steps)
            self.affine = norms.fold(nodes.norm, norms.running(nodes.norm, self.leak.dtype))

    def fire(
        self, run: int, shares: Tensor | float, voltage: Tensor | None, keep_voltage: bool
    ) -> Fired:
        """Fire the next run, with shares [B, N - 1, 1] or one share for all."""
        nodes, currents = self.nodes, self.runs[run]
        if isinstance(shares, Tensor):
            shares = shares.expand(-1, -1, nodes.conv.in_channels).flatten(1)[None]
        if nodes.norm.training:
            frames = Moments(self.means[run] * shares, self.variances[run] * (shares * shares))
            self.batches.append(norms.over_frames(frames))
            scale, shift = norms.fold(nodes.norm, self.batches[-1])
            if len(self.batches) == len(self.runs):
                batches = Moments(
                    *(torch.cat(moment) for moment in zip(*self.batches, strict=True))
                )
                norms.track(nodes.norm, batches, currents.numel() // currents.shape[-1])
        else:
            scale, shift = self.affine
        fired = fire_and_pool(
            *(currents, scale * shares, shift, self.leak, nodes.dynamics),
            mix=self.mix,
            pool=self.pool,
            voltage=voltage,
            keep_voltage=keep_voltage,
        )
        self.rates.append(fired.rates)
        return fired
