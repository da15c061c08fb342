"""The memory that the kernels summarise a layer into."""

import functools

import numpy as np
import torch
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import WINDOW_SCALES, Floats, LayerSummary, Size, window
from gen1c_mdd.kernels.maps import PATCHES, ROWS, SPIKE_RATE, VECTOR_BYTES, Layer
from snncore.kernels import buffers
from snncore.kernels.cpu.lanes import LANES

_ON_CPU = torch.empty(0, dtype=torch.uint8, device="cpu")


def scratch(size_bytes: int) -> torch.Tensor:
    return buffers.empty(_ON_CPU, (size_bytes,))


def block_count(channels: int) -> int:
    """A block is 16 channels, and the last may be padded."""
    return -(-channels // LANES)


class Results:
    """One layer's results for some frames. `own_bytes` is scratch for each thread's maps."""

    def __init__(
        self, frames: int, channels: int, size: Size, valid: Size, threads: int, own_bytes: int
    ) -> None:
        self._channels, blocks = channels, block_count(channels)
        self._windows, window_count = _window_table(valid)
        locations = max(valid[0] - 2, 0) * max(valid[1] - 2, 0)
        self._per_channel = np.zeros((frames, ROWS, blocks * LANES), np.float32)
        self._window_sums = np.empty((frames, blocks, 2, window_count), np.float32)
        self._contrast = np.zeros((frames, threads, 2, locations), np.float32)
        sums_bytes = (2 * valid[1] + 2) * 2 * VECTOR_BYTES
        self._scratch = scratch(threads * (sums_bytes + own_bytes))
        self._shared = (
            *size,
            *valid,
            blocks,
            self._windows.ctypes.data,
            len(self._windows),
            window_count,
            self._scratch.data_ptr(),
            sums_bytes + own_bytes,
            sums_bytes,
        )
        arrays = (self._per_channel, self._window_sums, self._contrast)
        self._places = [(array.ctypes.data, array.strides[0]) for array in arrays]

    def layer(self, frame: int) -> Layer:
        """What a kernel needs to fill in one frame, for as long as this object lives."""
        return Layer(*self._shared, *(start + frame * stride for start, stride in self._places))

    def spike_rate(self, frame: int) -> float:
        return float(self._per_channel[frame, SPIKE_RATE].sum()) / self._channels

    def summary(self) -> LayerSummary:
        rows = self._per_channel[..., : self._channels]
        minima: Floats = np.zeros((len(rows), 2, len(WINDOW_SCALES)), np.float32)
        if len(self._windows):
            ratios = self._window_sums.sum(1)
            minima[:] = np.minimum.reduceat(ratios, self._windows[:, 4], axis=2) / self._channels
        return LayerSummary(
            moments=rows[:, :SPIKE_RATE],
            window_minima=minima.reshape(len(rows), -1),
            contrast=np.sqrt(self._contrast.max(1)),
            patches=rows[:, PATCHES:].copy(),
            spike_rates=rows[:, SPIKE_RATE],
        )


@functools.lru_cache(maxsize=256)
def _window_table(valid: Size) -> tuple[NDArray[np.int64], int]:
    rows, count = [], 0
    for scale in WINDOW_SCALES if min(valid) >= 2 else ():
        (height, down), (width, across) = (window(side, scale) for side in valid)
        rows.append((height, down, width, across, count))
        count += ((valid[0] - height) // down + 1) * ((valid[1] - width) // across + 1)
    return np.array(rows, np.int64), count
