"""The whole classifier."""

import dataclasses
from typing import Any, NamedTuple

from torch import Tensor, nn

from morphsnn.model.config import ModelConfig
from morphsnn.model.presets import ABLATIONS, PRESETS
from morphsnn.model.stage import Stage, StageState
from morphsnn.model.trace import Layer, Trace
from morphsnn.model.units import make_stem
from snncore import InputError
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
        self.stem = make_stem(config)
        self.stages = nn.ModuleList(Stage(config, index) for index in range(len(config.stages)))
        cells = config.head_grid[0] * config.head_grid[1]
        self.head = nn.Linear(config.stages[-1].width * cells, config.classes)

    def forward(self, frames: Tensor) -> Tensor:
        """Logits [B, classes] for `frames` [T, B, C, H, W], starting from rest."""
        return self._run(frames, None, keep_state=False)[0].logits

    def inspect(self, frames: Tensor, trace: Trace | None = None) -> Inspection:
        """As `forward`, with the features and graphs behind the logits. Fills `trace`, if given."""
        return self._run(frames, None, keep_state=False, trace=trace)[0]

    def stream(self, frames: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """Take the next steps [T, B, C, H, W]; give the logits for all steps so far, and the state.

        In evaluation mode, this equals `forward` on the whole sequence, however it is cut.
        """
        if self.config.gates:
            raise InputError("gates need all the steps at once; call the model, and not stream()")
        inspection, state = self._run(frames, state, keep_state=True)
        return inspection.logits, state

    def _run(
        self, frames: Tensor, state: State | None, keep_state: bool, trace: Trace | None = None
    ) -> tuple[Inspection, State]:
        inputs = self.stem.checked_maps(frames, min_side=self.config.stride)
        maps, rates, stem_voltage = self.stem.fire(inputs, state and state.stem_voltage, keep_state)
        if trace is not None:
            trace.stem = Layer(self.stem.conv, inputs, rates)
        graphs, stage_states = [], []
        for index, stage in enumerate(self.stages):
            before = StageState() if state is None else state.stages[index]
            maps, stage_graphs, after = stage(maps, before, keep_state, trace)
            stage_states.append(after)
            if stage_graphs is not None:
                graphs.append(stage_graphs.transpose(0, 1))
        steps, feature_sum = frames.shape[0], self._grid(maps.sum(0, dtype=state_dtype(maps)))
        if state is not None:
            if state.feature_sum.shape != feature_sum.shape:
                raise InputError(
                    f"the state has shape {tuple(state.feature_sum.shape)}, but this input needs "
                    f"{tuple(feature_sum.shape)}; pass the state of the same stream"
                )
            steps, feature_sum = steps + state.steps, feature_sum + state.feature_sum
        features = feature_sum / steps
        logits = self.head(features.to(self.head.weight.dtype))
        after_all = State(steps, feature_sum, stem_voltage, tuple(stage_states))
        return Inspection(logits, features, tuple(graphs)), after_all

    def _grid(self, maps: Tensor) -> Tensor:
        channels_first = maps.permute(0, 3, 1, 2)
        return nn.functional.adaptive_avg_pool2d(channels_first, self.config.head_grid).flatten(1)


def create_model(preset: str, ablation: str | None = None, **changes: Any) -> MorphSNN:
    """One of `PRESETS`, as one of `ABLATIONS` if given, with any `ModelConfig` fields changed."""
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; use one of {', '.join(PRESETS)}")
    if ablation is not None and ablation not in ABLATIONS:
        raise InputError(f"there is no ablation {ablation!r}; use one of {', '.join(ABLATIONS)}")
    return MorphSNN(
        dataclasses.replace(PRESETS[preset], **ABLATIONS.get(ablation or "", {}) | changes)
    )
