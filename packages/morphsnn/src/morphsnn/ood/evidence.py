"""What one pass of the network shows about how familiar its inputs are."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import torch
from torch import Tensor

from morphsnn.model import MorphSNN, Trace


class Evidence(NamedTuple):
    """One row for each input.

    Attributes:
        features: What the linear head reads.
        rates: Each channel's mean activity in the stem, and in each stage's source and output.
        counts: The input's sum at each step and channel, on a logarithmic scale.
        signature: The first stage's graphs before pruning (Eq. 36). None for a fixed graph.
    """

    logits: Tensor
    features: Tensor
    rates: Tensor
    counts: Tensor
    signature: Tensor | None

    @classmethod
    def of(cls, model: MorphSNN, inputs: Tensor) -> Self:
        """For inputs [T, B, C, H, W]."""
        logits, features, graphs = model.inspect(inputs, trace := Trace())
        rates = [trace.stem.rates.mean(0)]
        for stage in trace.stages:
            rates += [stage.source.rates.mean(0), stage.output.mean((0, 2, 3))]
        counts = inputs.sum((3, 4)).transpose(0, 1).flatten(1).asinh()
        signature = graphs[0].flatten(1) if graphs else None
        return cls(logits, features, torch.cat(rates, 1), counts, signature)

    @classmethod
    def join(cls, batches: Iterable[Self]) -> Self:
        *always, signatures = zip(*batches, strict=True)
        logits, features, rates, counts = map(torch.cat, always)
        signature = None if signatures[0] is None else torch.cat(signatures)
        return cls(logits, features, rates, counts, signature)

    def cpu(self) -> "Evidence":
        return Evidence._make(None if each is None else each.cpu() for each in self)
