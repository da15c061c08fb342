"""Gen1-C's families for a limited time: steady, or getting worse."""

from collections.abc import Sequence

import numpy as np

from gen1c_mdd.corruptions import Corruption
from gen1c_mdd.faults.base import FrameFault, Mask, Size
from gen1c_mdd.recordings import CHANNELS, FRAME_S, Frames
from gen1c_mdd.recordings.frames import BIN_US

LOCAL_FAMILIES = ("hot_pixel", "event_flood", "spatial_dropout")


class Spell(FrameFault):
    """Corruptions of one family that take turns, for equal times. A steady spell has one."""

    def __init__(self, steps: Sequence[Corruption]) -> None:
        self.steps, self.kind, self.shape = steps, steps[0].family, steps[0].shape

    def apply(self, chunk: Frames, start: int = 0) -> Frames:
        out = np.empty(chunk.shape, np.uint8)
        for row in range(len(chunk)):
            self._step(start + row).apply(chunk[row : row + 1], start + row, out[row : row + 1])
        return out

    def pixels(self, frame: int) -> Mask | None:
        return self._step(frame).pixels(frame) if self.kind in LOCAL_FAMILIES else None

    def size(self, frame: int) -> Size:
        step, pixels = self._step(frame), self.pixels(frame)
        drawn, size = step.parameters, {}
        if pixels is not None:
            size["pixels" if self.kind == "hot_pixel" else "area_px"] = float(pixels.sum())
        if "added" in drawn:
            size["events_per_s"] = drawn["added"] * CHANNELS / FRAME_S
        if self.kind == "temporal_jitter":
            size = {f"{p}_lag_ms": drawn[f"{p}_shift_bins"] * BIN_US / 1e3 for p in ("off", "on")}
        if self.kind == "event_rate_shift":
            size["factor"] = drawn["factor"]
        if self.kind == "polarity_flip":
            size["frame_share"] = float(step.frames.mean())
        return size

    def _step(self, frame: int) -> Corruption:
        return self.steps[frame * len(self.steps) // self.shape[0]]


class Spread(Spell):
    """Pixels that fail at an even pace and stay so: hot ones at random, dead ones row by row."""

    def __init__(self, whole: Corruption, rng: np.random.Generator) -> None:
        super().__init__([whole])
        places = np.flatnonzero(whole.pixels(0))
        if self.kind == "hot_pixel":
            places = rng.permutation(places)
        self._onsets = np.full(self.shape[2:], self.shape[0])
        self._onsets.flat[places] = np.arange(len(places)) * self.shape[0] // len(places)

    def apply(self, chunk: Frames, start: int = 0) -> Frames:
        out = self.steps[0].apply(chunk, start)
        for row in range(len(chunk)):
            bits = self.pixels(start + row) * np.uint8(0xFF)
            out[row] = out[row] & bits | chunk[row] & ~bits
        return out

    def pixels(self, frame: int) -> Mask:
        return self._onsets <= frame
