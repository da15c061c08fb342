"""The interface that every kind of recording has."""

import hashlib
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gen1c_mdd.recordings.frames import FRAME_US, Frames
from snncore.errors import InputError
from snncore.events import checks
from snncore.events.formats.stream import blamed_on
from snncore.events.limits import MAX_FRAME_BYTES

MAX_FRAME_PIXELS = 2**21  # 1920×1080 fits; a host takes gigabytes for one frame of more
_CHUNK_BYTES = 24 * 10**6  # small enough for the allocator to reuse, which spares page faults
_MAX_CHUNK_FRAMES = 64
_SAMPLED_BYTES = 2**16


class Recording(ABC):
    """Frames that are read, or made, a few at a time.

    Attributes:
        name: What messages and reports call it.
        frame_shape: 20, height and width, after any downsampling.
        path: The file that the frames come from, if there is one.
        downsample: The step between the sensor's pixels that the frames keep.
        size_inferred: True if nothing stated the sensor's size, so that it is only the least
            that holds the events.
    """

    name: str
    frame_shape: tuple[int, int, int]
    path: Path | None = None
    downsample: int = 1
    size_inferred: bool = False

    @abstractmethod
    def __len__(self) -> int:
        """The number of frames. For an event file, finding it costs one pass."""

    @abstractmethod
    def chunks(self, chunk_frames: int | None = None) -> Iterator[Frames]:
        """Yield all frames in order. Chunks are contiguous, never empty, and may be read-only."""

    @abstractmethod
    def identity(self) -> str:
        """A cheap digest that changes when the content or the framing does."""

    @property
    def sensor_size(self) -> tuple[int, int]:
        """Width and height, before any downsampling."""
        return self.frame_shape[2], self.frame_shape[1]

    def timestamps_us(self) -> NDArray[np.int64]:
        """The time at which each frame ends."""
        return FRAME_US * np.arange(1, len(self) + 1, dtype=np.int64)

    def take(self, indices: ArrayLike) -> Frames:
        """The frames at these positions, in rising order."""
        chosen = np.sort(np.ravel(indices))
        if not len(chosen):
            return np.empty((0, *self.frame_shape), np.uint8)
        if chosen.dtype.kind not in "iu" or chosen[0] < 0 or chosen[-1] >= len(self):
            raise InputError(
                f"{self.name}: has no frame {chosen[0] if chosen[0] < 0 else chosen[-1]}; "
                f"give whole numbers from 0 to {len(self) - 1}"
            )
        return self._take(chosen.astype(np.int64))

    def _take(self, chosen: NDArray[np.int64]) -> Frames:
        """`take` for valid, sorted positions. A recording that can seek does better than this."""
        taken, start = np.empty((len(chosen), *self.frame_shape), np.uint8), 0
        for chunk in self.chunks():
            first, last = chosen.searchsorted([start, start + len(chunk)])
            taken[first:last] = chunk[chosen[first:last] - start]
            if last == len(chosen):
                break
            start += len(chunk)
        return taken

    def chunk_length(self, chunk_frames: int | None = None) -> int:
        """`chunk_frames` once checked, or the default: about 24 MB, and at most 64 frames."""
        _, height, width = self.frame_shape
        if height * width > MAX_FRAME_PIXELS:
            raise InputError(
                f"{self.path or self.name}: its frames of {width}×{height} are over the limit of "
                f"{MAX_FRAME_PIXELS:,} pixels; check its size, or downsample its events"
            )
        frame_bytes = math.prod(self.frame_shape)
        if chunk_frames is None:
            return max(1, min(_CHUNK_BYTES // frame_bytes, _MAX_CHUNK_FRAMES))
        return checks.positive(chunk_frames, "chunk_frames", MAX_FRAME_BYTES // frame_bytes)

    def __bool__(self) -> bool:
        return True  # and not by way of `len`, which may read a whole file

    def __repr__(self) -> str:
        _, height, width = self.frame_shape
        return f"<{type(self).__name__} {self.name!r}: frames of {width}×{height}>"


def digest(*parts: object) -> str:
    """Of values whose `repr` is the same in every run."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """A file's size, time of change, start and end. Hashing all of Gen1 would take minutes."""
    with blamed_on(path), path.open("rb") as file:
        status = os.fstat(file.fileno())
        ends = hashlib.sha256(file.read(_SAMPLED_BYTES))
        file.seek(max(0, status.st_size - _SAMPLED_BYTES))
        ends.update(file.read(_SAMPLED_BYTES))
    return digest(status.st_size, status.st_mtime_ns, ends.hexdigest())
