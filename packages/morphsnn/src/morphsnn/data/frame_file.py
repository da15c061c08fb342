"""Frames on disk, of which only the batch in use is ever in memory.

The samples lie one after another, each in the smallest type that holds it exactly: most counts fit
one byte. Then comes where each sample starts, and last of all where that index starts.
"""

import math
import os
import sys
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from morphsnn.framing import AnyFraming
from snncore.errors import InputError
from snncore.files import written_whole

OFFSET_BYTES = 8


@dataclass(frozen=True)
class FrameFile:
    path: Path
    framing: AnyFraming

    def write(self, samples: Iterable[NDArray[Any]]) -> None:
        offsets = array("q", [0])
        with written_whole(self.path) as scratch, scratch.open("wb") as file:
            for frames in samples:
                offsets.append(offsets[-1] + file.write(narrowed(frames).data))
            file.write(offsets)

    def holds(self, count: int) -> bool:
        """Whether the file is there and whole, with this many samples."""
        index_bytes = (count + 1) * OFFSET_BYTES
        if not self.path.is_file() or (size := self.path.stat().st_size) < index_bytes:
            return False
        return self._index_start() == size - index_bytes

    def read(self, rows: Sequence[int]) -> Tensor:
        """[B, *framing.shape] of `framing.dtype`. Several threads may call it at once."""
        shape, dtype = self.framing.shape, self.framing.dtype
        values = math.prod(shape)
        batch = np.empty((len(rows), values), dtype)
        spans = [self._offsets[row : row + 2].tolist() for row in rows]
        with self.path.open("rb", buffering=0) as file:
            if sys.platform == "linux":  # A cold disk then fetches all of them at once.
                for start, end in spans:
                    os.posix_fadvise(file.fileno(), start, end - start, os.POSIX_FADV_WILLNEED)
            for frames, (start, end) in zip(batch, spans, strict=True):
                itemsize = (end - start) // values
                stored = frames if itemsize == dtype.itemsize else np.empty(values, f"u{itemsize}")
                file.seek(start)
                if file.readinto(stored.data) != end - start:
                    raise InputError(f"{self.path}: was cut short while in use; run again")
                if stored is not frames:
                    frames[:] = stored
        return torch.from_numpy(batch.reshape(len(rows), *shape))

    @cached_property
    def _offsets(self) -> NDArray[np.int64]:
        return np.fromfile(self.path, np.int64, offset=self._index_start())

    def _index_start(self) -> int:
        with self.path.open("rb") as file:
            file.seek(-OFFSET_BYTES, os.SEEK_END)
            return int(np.frombuffer(file.read(), np.int64)[0])


def narrowed(frames: NDArray[Any]) -> NDArray[Any]:
    """The frames in the smallest type that holds them exactly."""
    if frames.dtype != np.float32 or (largest := frames.max()) >= 1 << 16:
        return frames
    whole = frames.astype(np.uint8 if largest < 1 << 8 else np.uint16)
    return whole if np.array_equal(whole, frames) else frames
