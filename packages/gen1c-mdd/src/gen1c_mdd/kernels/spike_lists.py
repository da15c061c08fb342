"""A layer's input as a list of its non-zero cells, ordered by pixel."""

from typing import NamedTuple

import numpy as np
from numba import int64
from numba.cpython.unsafe.numbers import trailing_zeros

from gen1c_mdd.kernels.vectors import nonzero_bytes
from snncore.kernels.cpu.lanes import LANES, inlined
from snncore.kernels.cpu.memory import pointer
from snncore.kernels.cpu.threads import threaded

STEPS = 10
# An entry is (x · channels + channel) << ROW_SHIFT | count << COUNT_SHIFT | step.
COUNT_SHIFT, ROW_SHIFT = 8, 16


class Listing(NamedTuple):
    """The address and size of an input, and the addresses of its list."""

    source: int
    height: int
    width: int
    channels: int
    starts: int  # int32 [pixels + 2]: where each pixel's entries start
    entries: int  # int64


@inlined
def _place_cell(job: Listing, cell: int, plane: int, pixel: int, x: int, counting: bool) -> None:
    starts = pointer(job.starts, np.int32)
    if counting:
        starts[pixel + 2] += 1
    else:
        polarity, step = divmod(plane, STEPS)
        count = np.int64(pointer(job.source, np.uint8)[cell])
        entry = (2 * x + polarity) << ROW_SHIFT | count << COUNT_SHIFT | step
        pointer(job.entries, np.int64)[starts[pixel + 1]] = entry
        starts[pixel + 1] += 1


def _list_frame(job: Listing, extra: int, index: int, thread: int) -> None:
    """A counting sort of a frame `[20, H, W]`, whose size is a multiple of 64."""
    pixels, starts = job.height * job.width, pointer(job.starts, np.int32)
    for pixel in range(pixels + 2):
        starts[pixel] = 0
    for counting in (True, False):
        for plane in range(2 * STEPS):
            for first in range(0, pixels, 64):
                bits = nonzero_bytes(job.source, plane * pixels + first)
                while bits:
                    pixel = first + int64(trailing_zeros(bits))
                    x = int64(np.uint32(pixel) % np.uint32(job.width))
                    _place_cell(job, plane * pixels + pixel, plane, pixel, x, counting)
                    bits &= bits - np.uint64(1)
        if counting:
            for pixel in range(pixels):
                starts[pixel + 2] += starts[pixel + 1]


def _list_spikes(job: Listing, extra: int, index: int, thread: int) -> None:
    """From uint16 `[blocks, pixels, 16]` with a bit for each step.

    Steps vary fastest, so that one addition seldom has to wait for the one before.
    """
    masks, starts = pointer(job.source, np.uint64), pointer(job.starts, np.int32)
    entries, pixels, count = pointer(job.entries, np.int64), job.height * job.width, 0
    for y in range(job.height):
        for x in range(job.width):
            pixel = y * job.width + x
            starts[pixel] = count
            for block in range(-(-job.channels // LANES)):
                first = (x * job.channels + block * LANES) << ROW_SHIFT | 1 << COUNT_SHIFT
                for word in range(4):
                    bits = masks[(block * pixels + pixel) * 4 + word]
                    while bits:
                        bit = np.int64(trailing_zeros(bits))
                        entries[count] = first + ((4 * word + (bit >> 4)) << ROW_SHIFT) + (bit & 15)
                        count += 1
                        bits &= bits - np.uint64(1)
    starts[pixels] = count


list_frame = threaded(_list_frame)
list_spikes = threaded(_list_spikes)
