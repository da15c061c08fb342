"""RVT's preprocessed Gen1 and Gen4 recordings."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.recordings.base import Recording, file_digest
from gen1c_mdd.recordings.frames import CHANNELS, Frames, check_shape
from snncore.events import open_histograms

SPLITS = ("train", "val", "test")
REPRESENTATIONS = "event_representations_v2"
FRAMES_FILE = Path(REPRESENTATIONS, "stacked_histogram_dt=50_nbins=10", "event_representations.h5")
TIMESTAMPS_FILE = "timestamps_us.npy"
FRAMES_PATTERN = "event_representations*.h5"


class RvtRecording(Recording):
    """One recording, given as its folder, its histogram folder or its HDF5 file.

    Attributes:
        folder: The recording's own folder, which also holds its labels.
    """

    path: Path

    def __init__(self, path: Path) -> None:
        self._stored = open_histograms(path)
        shape = self._stored.shape
        check_shape(shape, str(self._stored.path))
        self.path = absolute(self._stored.path)
        above = self.path.parent
        self.folder = above.parents[1] if above.parent.name == REPRESENTATIONS else above
        self.name = self.folder.name
        self.frame_shape = (CHANNELS, shape[2], shape[3])

    def __len__(self) -> int:
        return len(self._stored)

    def chunks(self, chunk_frames: int | None = None) -> Iterator[Frames]:
        return (frames for frames, _ in self._stored.chunks(self.chunk_length(chunk_frames)))

    def identity(self) -> str:
        return file_digest(self.path)

    def timestamps_us(self) -> NDArray[np.int64]:
        return self._stored.timestamps_us

    def _take(self, chosen: NDArray[np.int64]) -> Frames:
        return self._stored.take(chosen)


def is_rvt(path: Path) -> bool:
    """Whether the path is one recording in RVT's layout, or the part of one that holds frames."""
    if path.is_dir():
        return (path / REPRESENTATIONS).is_dir() or any(path.glob(FRAMES_PATTERN))
    return path.match(FRAMES_PATTERN)


def absolute(path: Path) -> Path:
    """The whole path with links left as they are, because splits are often folders of links."""
    return Path(os.path.normpath(path.absolute()))
