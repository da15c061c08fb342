"""RVT's preprocessed Gen1 and Gen4 recordings, which hold frames and not events."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events import checks
from snncore.events.formats.hdf5 import hdf5_file
from snncore.events.formats.stream import blamed_on, damaged, library_errors
from snncore.events.limits import MAX_FRAME_BYTES
from snncore.files import AnyPath

_FRAMES_FILE = "event_representations*.h5"
_BELOW_RECORDING = "event_representations_v2/stacked_histogram*"


@dataclass(frozen=True, eq=False)
class StackedHistograms:
    """A recording of uint8 frames `[N, C, H, W]` on disk. Channel = C/2 · polarity + time bin.

    Attributes:
        path: The HDF5 file.
        shape: N, C, H and W.
        timestamps_us: The time at which each frame ends.
    """

    path: Path
    shape: tuple[int, ...]
    timestamps_us: NDArray[np.int64]

    def __len__(self) -> int:
        return self.shape[0]

    def chunks(
        self, chunk_frames: int = 16
    ) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.int64]]]:
        """Yield the frames and their timestamps, `chunk_frames` at a time."""
        most = MAX_FRAME_BYTES // int(np.prod(self.shape[1:]))
        chunk_frames = checks.positive(chunk_frames, "chunk_frames", most)
        with blamed_on(self.path), hdf5_file(str(self.path)) as file, library_errors():
            frames = file["data"]
            for start in range(0, len(self), chunk_frames):
                part = slice(start, start + chunk_frames)
                yield frames[part], self.timestamps_us[part]

    def take(self, indices: NDArray[np.integer[Any]]) -> NDArray[np.uint8]:
        """The frames at these positions. No others are unpacked."""
        positions = np.arange(len(self))[indices].tolist()
        taken = np.empty((len(positions), *self.shape[1:]), np.uint8)
        with blamed_on(self.path), hdf5_file(str(self.path)) as file, library_errors():
            frames = file["data"]
            for frame, position in zip(taken, positions, strict=True):
                frames.read_direct(frame, position)
        return taken


def open_histograms(path: AnyPath) -> StackedHistograms:
    """Check one RVT recording, given as its folder, its histogram folder or its HDF5 file."""
    with blamed_on(Path(path)):
        path = _frames_file(Path(path))
    with blamed_on(path), hdf5_file(str(path)) as file, library_errors():
        frames = file.get("data")
        shape: tuple[int, ...] = getattr(frames, "shape", None) or ()
        if len(shape) != 4 or frames.dtype != np.uint8:
            raise InputError("has no uint8 dataset 'data' of [N, C, H, W]: use RVT's preprocessing")
        checks.positive(shape[1], "the number of channels", 255)
        checks.side(shape[2], "height")
        checks.side(shape[3], "width")
    times = path.with_name("timestamps_us.npy")
    with blamed_on(times), times.open("rb"), library_errors():
        return StackedHistograms(path, shape, _end_times(np.load(times, mmap_mode="r"), shape[0]))


def _frames_file(path: Path) -> Path:
    if path.is_file():
        return path
    found = sorted([*path.glob(_FRAMES_FILE), *path.glob(f"{_BELOW_RECORDING}/{_FRAMES_FILE}")])
    if not found:
        raise InputError(f"holds no {_BELOW_RECORDING}/{_FRAMES_FILE}: give one recording's folder")
    if len(found) > 1:
        raise InputError(f"holds {len(found)} sets of frames: give one, such as {found[0]}")
    return found[0]


def _end_times(stored: NDArray[Any], count: int) -> NDArray[np.int64]:
    """Timestamps are stored as each frame's end, or as its start and end."""
    if stored.shape not in ((count,), (count, 2)):
        raise damaged(f"it has the shape {list(stored.shape)} for {count:,} frames")
    ends = checks.times(np.array(stored if stored.ndim == 1 else stored[:, 1]))
    if not checks.is_sorted(ends):
        raise damaged("its times go back")
    return ends
