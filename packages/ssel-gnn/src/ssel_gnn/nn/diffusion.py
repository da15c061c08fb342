"""Spreading class scores over many hops: as numbers, or as spikes."""

import math

import torch
from torch import Tensor, nn

from snncore import LIF
from ssel_gnn.sparse.adjacency import Edges, sorted_edges
from ssel_gnn.sparse.diffusion import Channel, diffuse
from ssel_gnn.sparse.ops import scaled, sum_at_targets


class Diffusion(nn.Module):
    """Personalised PageRank of `x` `[N, C]` under D^-½ A D^-½, as APPNP without added loops."""

    def __init__(self, hops: int = 10, teleport: float = 0.1) -> None:
        super().__init__()
        self.hops, self.teleport = hops, teleport

    def forward(self, x: Tensor, edge_index: Edges, edge_weight: Tensor | None = None) -> Tensor:
        if not self.hops:
            return x
        edges, weight = sorted_edges(edge_index, edge_weight, x)
        degree = sum_at_targets(edges, weight)
        factor = degree.clamp(min=1e-9).rsqrt() * (degree > 0)
        weight = scaled(edges, weight, factor, factor)
        return diffuse(edges, weight, x, self.hops, self.teleport, self._channel(x))

    def _channel(self, x: Tensor) -> Channel | None:
        return None


class Sender(nn.Module):
    """Integrate-and-fire neurons whose voltage is passed in and out, as a module that hooks see."""

    def __init__(self) -> None:
        super().__init__()
        self.neuron = LIF(math.inf, decay_input=False, reset="subtract")

    def forward(self, currents: Tensor, voltage: Tensor) -> tuple[Tensor, Tensor]:
        return self.neuron.stream(currents, voltage)


class SpikingDiffusion(Diffusion):
    """`Diffusion`, with each hop's messages sent as `steps` spikes or silences.

    Two integrate-and-fire neurons send each channel, one for either sign. What a hop could not
    send stays in their voltage for the next. A spike's worth, `unit`, is set during training.
    """

    unit: Tensor

    def __init__(self, hops: int = 10, teleport: float = 0.1, steps: int = 8) -> None:
        super().__init__(hops, teleport)
        self.steps = steps
        self.sender = Sender()
        self.register_buffer("unit", torch.tensor(0.1))

    def _channel(self, x: Tensor) -> Channel:
        if self.training:
            # Scores beyond twice their root mean square saturate, but keep their sign.
            self.unit.lerp_(2 * x.detach().square().mean().sqrt() / self.steps + 1e-6, 0.2)
        voltage = x.new_full((2, *x.shape), 0.5)  # Halfway, so that counts round to the nearest.

        def send(values: Tensor) -> Tensor:
            nonlocal voltage
            currents = (torch.stack([values, -values]) / (self.unit * self.steps)).clamp_(0, 1)
            spikes, voltage = self.sender(currents.expand(self.steps, -1, -1, -1), voltage)
            counts: Tensor = spikes.sum(0)
            return (counts[0] - counts[1]) * self.unit

        return send
