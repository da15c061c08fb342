"""The whole classifier."""

import dataclasses
from typing import Any, NamedTuple

from torch import Tensor, nn

from morphsnn.model.config import PRESETS, ModelConfig
from morphsnn.model.stage import Stage, StageState, make_neuron
from snncore import InputError, SpikingConv2d
from snncore.plain import state_dtype


class State(NamedTuple):
    """Where a stream stands. Pass it back to `MorphSNN.stream` as it is."""

    steps: int
    feature_sum: Tensor
    stem_voltage: Tensor | None
    stages: tuple[StageState, ...]


class Inspection(NamedTuple):
    """What the model made of a batch.

    Attributes:
        logits: [B, classes].
        features: What the linear head reads, [B, F].
        graphs: Each stage's graphs before pruning, [B, T, N, N]. Empty for a static model.
    """

    logits: Tensor
    features: Tensor
    graphs: tuple[Tensor, ...]


class MorphSNN(nn.Module):
    """A spiking stem, stages of graph diffusion, and a linear head on their mean over time."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.stem = SpikingConv2d(
            config.in_channels,
            config.stem_width,
            neuron=make_neuron(config),
            pool=2 if config.pool_stem else 1,
        )
        widths = [config.stem_width, *(stage.width for stage in config.stages)]
        self.stages = nn.ModuleList(
            Stage(width, stage, config) for width, stage in zip(widths, config.stages, strict=False)
        )
        self.head = nn.Linear(
            widths[-1] * config.head_grid[0] * config.head_grid[1], config.classes
        )

    def forward(self, frames: Tensor) -> Tensor:
        """Logits [B, classes] for `frames` [T, B, C, H, W], starting from rest."""
        return self._run(frames, None, keep_state=False)[0].logits

    def inspect(self, frames: Tensor) -> Inspection:
        """As `forward`, with the features and graphs behind the logits."""
        return self._run(frames, None, keep_state=False)[0]

    def stream(self, frames: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """Take the next steps [T, B, C, H, W]; give the logits for all steps so far, and the state.

        In evaluation mode, this equals `forward` on the whole sequence, however it is cut.
        """
        inspection, state = self._run(frames, state, keep_state=True)
        return inspection.logits, state

    def _run(
        self, frames: Tensor, state: State | None, keep_state: bool
    ) -> tuple[Inspection, State]:
        maps = self.stem.checked_maps(frames, min_side=self.config.stride)
        maps, _, stem_voltage = self.stem.fire(maps, state and state.stem_voltage, keep_state)
        graphs, stage_states = [], []
        for index, stage in enumerate(self.stages):
            before = StageState() if state is None else state.stages[index]
            maps, stage_graphs, after = stage(maps, before, keep_state)
            stage_states.append(after)
            if stage_graphs is not None:
                graphs.append(stage_graphs.transpose(0, 1))
        steps, feature_sum = frames.shape[0], self._grid(maps.sum(0, dtype=state_dtype(maps)))
        if state is not None:
            steps, feature_sum = steps + state.steps, feature_sum + state.feature_sum
        features = feature_sum / steps
        logits = self.head(features.to(self.head.weight.dtype))
        after_all = State(steps, feature_sum, stem_voltage, tuple(stage_states))
        return Inspection(logits, features, tuple(graphs)), after_all

    def _grid(self, maps: Tensor) -> Tensor:
        channels_first = maps.permute(0, 3, 1, 2)
        return nn.functional.adaptive_avg_pool2d(channels_first, self.config.head_grid).flatten(1)


def create_model(preset: str, **changes: Any) -> MorphSNN:
    """A new model from one of `PRESETS`, with any fields of its `ModelConfig` changed."""
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; use one of {', '.join(PRESETS)}")
    return MorphSNN(dataclasses.replace(PRESETS[preset], **changes))
