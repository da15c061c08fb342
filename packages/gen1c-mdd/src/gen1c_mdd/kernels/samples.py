"""Where the block kernel puts Efficient MDD's samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.efficient.layout import SampledLayer
from snncore.kernels.cpu.lanes import LANES


class Sampling(NamedTuple):
    """Where one layer's samples go. The last two are addresses."""

    stride: int  # 0 if the layer is not sampled
    starts: int  # int64 [blocks, 16]: where each channel's samples start, or -1
    samples: int  # float32 [values]


class SampleTargets:
    """For grids that fit a host whose layers have these numbers of `blocks`."""

    def __init__(self, grids: Sequence[SampledLayer], blocks: Sequence[int]) -> None:
        self._strides = {grid.host_layer: grid.stride for grid in grids}
        self._starts = [np.full(count * LANES, -1, np.int64) for count in blocks]
        start = 0
        for grid in grids:
            run, end = grid.values // len(grid.channels), start + grid.values
            self._starts[grid.host_layer][list(grid.channels)] = np.arange(start, end, run)
            start = end

    def of(self, layer: int, samples: Floats) -> Sampling:
        """What fills one frame's `samples`, for as long as they and this object live."""
        starts = self._starts[layer].ctypes.data
        return Sampling(self._strides.get(layer, 0), starts, samples.ctypes.data)
