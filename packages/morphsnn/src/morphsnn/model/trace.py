"""What went through each layer in one pass. Maps are [T, B, H, W, C]."""

from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor, nn


class Layer(NamedTuple):
    """A convolution, the maps that it read, and its channels' firing rates, [T, B, C']."""

    conv: nn.Conv2d
    inputs: Tensor
    rates: Tensor


class StageTrace(NamedTuple):
    """One stage's pass.

    Attributes:
        signal: The source node's output, which spreads to the others.
        nodes: Nodes 1 to N - 1: side by side in one layer, or one each in a random graph.
        graphs: Before pruning, [T, B, N, N], if the stage is plastic.
    """

    source: Layer
    signal: Tensor
    nodes: list[Layer]
    output: Tensor
    graphs: Tensor | None


@dataclass
class Trace:
    """Give an empty one to `MorphSNN.inspect`, which fills it."""

    stem: Layer = field(init=False)
    stages: list[StageTrace] = field(default_factory=list)
