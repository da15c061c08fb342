"""The settings that fix a model's architecture, and the paper's presets."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from snncore.errors import InputError

ATTENTION_HEADS = 4
MAX_WIDTH = 2048
MAX_NODES = 64
MAX_STAGES = 8


@dataclass(frozen=True)
class StageConfig:
    """One graph of convolutional nodes. Its source node pools 2×2, and its output may too."""

    width: int = 32
    nodes: int = 7
    pool_output: bool = True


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
        neuron: "plif" as in the authors' released model, or "lif" as in Eq. 1.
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
    neuron: Literal["plif", "lif"] = "plif"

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
        if self.neuron not in ("plif", "lif"):
            raise InputError(f"neuron is {self.neuron!r}; use 'plif' or 'lif'")

    @property
    def stride(self) -> int:
        """Input pixels per side of one cell of the last feature map: the smallest input side."""
        return 1 << (self.pool_stem + sum(1 + stage.pool_output for stage in self.stages))

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict`, also after a trip through JSON."""
        stages = tuple(StageConfig(**stage) for stage in fields["stages"])
        return cls(**{**fields, "stages": stages, "head_grid": tuple(fields["head_grid"])})


def _require_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} is {value}; use a value from {low} to {high}")


PRESETS = {
    "dvs-gesture": ModelConfig(classes=11),
    "cifar10-dvs": ModelConfig(
        classes=10, stem_width=156, stages=(StageConfig(width=156),) * 3, plastic=False, top_k=3
    ),
}
