"""Corrupting an array at once, or a recording as it is read."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.corruptions.base import Corruption
from gen1c_mdd.corruptions.drawing import check_choice, draw_corruption
from gen1c_mdd.recordings import Frames, Recording, Source, open_recording
from gen1c_mdd.recordings.base import digest
from gen1c_mdd.recordings.frames import as_array, as_counts, read_only
from snncore.errors import InputError


def corrupt(
    frames: Frames, family: str, severity: int = 3, seed: int = 42, recording: int = 0
) -> Frames:
    """A corrupted copy of one whole recording `[N, 20, H, W]`."""
    array = as_array(frames)
    return draw_corruption(family, severity, array.shape, seed=seed, recording=recording).apply(
        array
    )


def corrupted(
    source: Source, family: str, severity: int = 3, seed: int = 42, recording: int = 0
) -> "CorruptedRecording":
    """A recording that gives the frames of `corrupt`, a chunk at a time."""
    check_choice(family, severity, seed, recording)
    return CorruptedRecording(open_recording(source), family, severity, seed, recording)


def changed_frames(clean: Frames, damaged: Frames) -> NDArray[np.bool_]:
    """For each frame, whether any count really differs."""
    from gen1c_mdd.corruptions.kernels import rows_differ

    clean, damaged = as_counts(as_array(clean)), as_counts(as_array(damaged))
    if clean.shape != damaged.shape:
        raise InputError(
            f"the clean frames are {list(clean.shape)} and the damaged ones "
            f"{list(damaged.shape)}; compare the same frames"
        )
    rows = (read_only(each).reshape(len(clean), -1) for each in (clean, damaged))
    return np.asarray(rows_differ(*rows))


class CorruptedRecording(Recording):
    """A clean recording with one fault. It has the clean one's name."""

    def __init__(
        self, clean: Recording, family: str, severity: int, seed: int, recording: int
    ) -> None:
        self.clean = clean
        self.name, self.frame_shape, self.path = clean.name, clean.frame_shape, clean.path
        self.downsample = clean.downsample
        self._choice = family, int(severity), int(seed), int(recording)

    @cached_property
    def corruption(self) -> Corruption:
        family, severity, seed, recording = self._choice
        shape = len(self), *self.frame_shape
        return draw_corruption(family, severity, shape, seed=seed, recording=recording)

    def __len__(self) -> int:
        return len(self.clean)

    @property
    def sensor_size(self) -> tuple[int, int]:
        return self.clean.sensor_size

    def chunks(self, chunk_frames: int | None = None) -> Iterator[Frames]:
        corruption, start = self.corruption, 0
        for chunk in self.clean.chunks(chunk_frames):
            touched = corruption.frames[start : start + len(chunk)].any()
            yield corruption.apply(chunk, start) if touched else chunk
            start += len(chunk)

    def identity(self) -> str:
        return digest(self.clean.identity(), self._choice)

    def timestamps_us(self) -> NDArray[np.int64]:
        return self.clean.timestamps_us()

    def _take(self, chosen: NDArray[np.int64]) -> Frames:
        clean = self.clean.take(chosen)
        damaged = np.empty(clean.shape, np.uint8)
        for row, position in enumerate(chosen.tolist()):
            self.corruption.apply(clean[row : row + 1], position, damaged[row : row + 1])
        return damaged
