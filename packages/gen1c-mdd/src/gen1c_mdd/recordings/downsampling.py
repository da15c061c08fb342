"""Smaller frames by nearest-neighbour sampling, as RVT halves Gen4.

Summing squares would give counts and a share of active cells that no sensor has.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.recordings.base import Recording, digest
from gen1c_mdd.recordings.frames import CHANNELS, Frames
from snncore.errors import InputError


def kept(side: int, downsample: int) -> slice:
    """The pixels that are kept along one side: the middle one of each whole block."""
    return slice(downsample // 2, side - side % downsample, downsample)


def reduced_shape(size: tuple[int, int], downsample: int, name: str) -> tuple[int, int, int]:
    width, height = size
    if downsample > min(size):
        raise InputError(
            f"{name}: downsample={downsample} leaves nothing of {width}×{height}; use less"
        )
    return CHANNELS, height // downsample, width // downsample


class Downsampled(Recording):
    """Another recording's frames, with one pixel of each square."""

    def __init__(self, whole: Recording, downsample: int) -> None:
        self.whole, self.downsample = whole, downsample
        self.name, self.path, self.size_inferred = whole.name, whole.path, whole.size_inferred
        self.frame_shape = reduced_shape(whole.sensor_size, downsample, whole.name)

    def __len__(self) -> int:
        return len(self.whole)

    @property
    def sensor_size(self) -> tuple[int, int]:
        return self.whole.sensor_size

    def chunks(self, chunk_frames: int | None = None) -> Iterator[Frames]:
        return map(self._reduced, self.whole.chunks(chunk_frames))

    def identity(self) -> str:
        return digest(self.whole.identity(), self.downsample)

    def timestamps_us(self) -> NDArray[np.int64]:
        return self.whole.timestamps_us()

    def _take(self, chosen: NDArray[np.int64]) -> Frames:
        return self._reduced(self.whole.take(chosen))

    def _reduced(self, frames: Frames) -> Frames:
        columns, rows = (kept(side, self.downsample) for side in self.sensor_size)
        return np.ascontiguousarray(frames[:, :, rows, columns])
