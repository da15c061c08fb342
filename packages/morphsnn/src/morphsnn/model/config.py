"""The settings that fix a model's architecture."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

from snncore.errors import InputError

ATTENTION_HEADS = 4
MAX_WIDTH = 2048
MAX_NODES = 64
MAX_STAGES = 8


@dataclass(frozen=True)
class StageConfig:
    """One graph of convolutional nodes. Its source node and its output may each pool 2×2."""

    width: int = 32
    nodes: int = 7
    pool_output: bool = True
    pool_source: bool = True

    @property
    def stride(self) -> int:
        """The factor by which it shrinks each side."""
        return 1 << (self.pool_source + self.pool_output)


@dataclass(frozen=True)
class ModelConfig:
    """A whole architecture. The defaults are the paper's DVS-Gesture model.

    Attributes:
        head_grid: The last feature map is averaged to this (height, width) before the classifier.
        plastic: True rewires the graph for each sample and step; False is the static model.
        top_k: Edges that each node keeps (k, Eq. 22).
        diffusion_steps: M of Eq. 27.
        trace_decay: λ of Eq. 14.
        graph_momentum: β of Eq. 19.
        neuron: "plif" as the authors released it, "lif" as in Eq. 1, or "gelu" for MorphANN.
        wide_stem: ImageNet's 7×7 stem, which quarters each side. It ignores `pool_stem`.
        gates: Squeeze and excitation after each stage.
        shortcuts: Each stage's input is added to its output.
        symmetric: False leaves attention and diffusion directed.
        random_graph_seed: If given, each stage is a fixed random directed graph, with no diffusion.
    """

    classes: int
    in_channels: int = 2
    stem_width: int = 32
    pool_stem: bool = True
    stages: tuple[StageConfig, ...] = (StageConfig(),) * 3
    head_grid: tuple[int, int] = (1, 1)
    plastic: bool = True
    top_k: int = 5
    diffusion_steps: int = 2
    trace_decay: float = 0.6
    graph_momentum: float = 0.2
    neuron: Literal["plif", "lif", "gelu"] = "plif"
    wide_stem: bool = False
    gates: bool = False
    shortcuts: bool = False
    symmetric: bool = True
    random_graph_seed: int | None = None

    def __post_init__(self) -> None:
        _require_range("classes", self.classes, 1, 100_000)
        _require_range("in_channels", self.in_channels, 1, MAX_WIDTH)
        _require_range("stem_width", self.stem_width, 1, MAX_WIDTH)
        _require_range("the number of stages", len(self.stages), 1, MAX_STAGES)
        _require_range("top_k", self.top_k, 1, MAX_NODES)
        _require_range("diffusion_steps", self.diffusion_steps, 1, 64)
        _require_range("trace_decay", self.trace_decay, 0, 1)
        _require_range("graph_momentum", self.graph_momentum, 0, 1)
        for side in self.head_grid:
            _require_range("each side of head_grid", side, 1, 64)
        for stage in self.stages:
            _require_range("width", stage.width, 1, MAX_WIDTH)
            _require_range("nodes", stage.nodes, 2, MAX_NODES)
            if self.plastic and stage.width % ATTENTION_HEADS:
                raise InputError(
                    f"width is {stage.width}, which {ATTENTION_HEADS} attention heads cannot "
                    f"share; use a multiple of {ATTENTION_HEADS}"
                )
        if self.neuron not in ("plif", "lif", "gelu"):
            raise InputError(f"neuron is {self.neuron!r}; use 'plif', 'lif' or 'gelu'")
        is_random = self.random_graph_seed is not None
        _require_range("random_graph_seed", self.random_graph_seed or 0, 0, 2**63)
        if self.plastic and is_random:
            raise InputError("a random graph is fixed; pass plastic=False with random_graph_seed")
        if self.neuron == "gelu" and (self.plastic or is_random or self.wide_stem):
            raise InputError(
                "MorphANN has a static graph and a 3×3 stem; keep those, or use a spiking preset"
            )

    @property
    def stride(self) -> int:
        """Input pixels per side of one cell of the last feature map: the smallest input side."""
        stem = 4 if self.wide_stem else 1 + self.pool_stem
        return stem * math.prod([stage.stride for stage in self.stages])

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict`, also after a trip through JSON."""
        stages = tuple(StageConfig(**stage) for stage in fields["stages"])
        return cls(**{**fields, "stages": stages, "head_grid": tuple(fields["head_grid"])})


def _require_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} is {value}; use a value from {low} to {high}")
