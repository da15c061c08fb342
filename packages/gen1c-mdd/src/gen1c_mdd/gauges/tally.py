"""One pass over a frame, which gives the gauges all that they read."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable
from numpy.typing import NDArray

from gen1c_mdd.recordings.frames import BINS, CHANNELS, MAX_COUNT, Frames
from snncore.jit import kernel

Bytes = NDArray[np.uint8]
Counts = NDArray[np.int32]

LEVELS = 32
SATURATED_CELLS = 18
SATURATED_EVENTS = CHANNELS * MAX_COUNT
_HALF = BINS // 2


class Tally(NamedTuple):
    """What one frame holds. A cell is one pixel in one of the 20 channels.

    Attributes:
        cells: `[H, W]`: each pixel's active cells, from 0 to 20.
        saturated: `[H, W]`: 1 where nearly all cells are active, or hold more than the cap allows.
            Such pixels are left out of the rest, so that one fault does not hide another.
        signed: `[2, H, W]`: active ON cells less active OFF cells, in each half of the frame.
        channels: `[20]`: active cells.
        levels: `[32]`: the cells that hold each count from 1. The last takes all higher counts.
        bits: `[4, H · W]`: a bit for each active cell, five bins to a byte.
    """

    cells: Bytes
    saturated: Bytes
    signed: NDArray[np.int8]
    channels: Counts
    levels: Counts
    bits: Bytes

    @classmethod
    def blank(cls, height: int, width: int) -> "Tally":
        cells, saturated = np.zeros((2, height, width), np.uint8)
        channels, levels = np.zeros(CHANNELS, np.int32), np.zeros(LEVELS, np.int32)
        signed, bits = np.zeros((2, height, width), np.int8), np.zeros((4, cells.size), np.uint8)
        return cls(cells, saturated, signed, channels, levels, bits)

    def fill(self, frame: Frames) -> None:
        """Overwrite this tally with that of a contiguous frame `[20, H, W]`."""
        _count(frame.reshape(CHANNELS, self.cells.size), *self)


@register_jitable
def _pack(planes: Bytes, bits: Bytes) -> None:
    a, b, c, d, e = planes[0], planes[1], planes[2], planes[3], planes[4]
    for i in range(len(bits)):
        bits[i] = (a[i] > 0) | (b[i] > 0) << 1 | (c[i] > 0) << 2 | (d[i] > 0) << 3 | (e[i] > 0) << 4


@register_jitable
def ones(five_bits: np.uint8) -> np.uint8:
    """Written in bytes throughout, so that loops over it become vector instructions."""
    pairs = np.uint8(five_bits - np.uint8(five_bits >> 1 & 0b101))
    return np.uint8(np.uint8(pairs & 3) + np.uint8(pairs >> 2 & 3) + np.uint8(pairs >> 4))


@register_jitable
def _add_half(off: Bytes, on: Bytes, cells: Bytes, signed: NDArray[np.int8]) -> None:
    for i in range(len(cells)):
        offs, ons = ones(off[i]), ones(on[i])
        cells[i] += offs + ons
        signed[i] = ons - offs


@kernel
def _count(
    frame: Bytes,
    cells: Any,
    saturated: Any,
    signed: Any,
    channels: Any,
    levels: Any,
    bits: Bytes,
) -> None:
    u = np.uint64  # Unsigned indices spare Numba's test for negative ones.
    cells, saturated, signed = cells.reshape(-1), saturated.reshape(-1), signed.reshape(2, -1)
    cells[:] = saturated[:] = 0
    channels[:] = levels[:] = 0
    for part in range(4):
        _pack(frame[part * _HALF : (part + 1) * _HALF], bits[part])
    for half in range(2):
        _add_half(bits[half], bits[2 + half], cells, signed[half])
    for start in range(0, len(cells), 64):
        run, active = cells[start : start + 64], u(0)
        for i in range(len(run)):
            active |= u(run[i] > 0) << u(i)
        while active:
            pixel = u(start) + u(trailing_zeros(active))
            active &= active - u(1)
            mask = u(0)
            for part in range(4):
                mask |= u(bits[part, pixel]) << u(part * _HALF)
            if cells[pixel] < SATURATED_CELLS:
                if _add(frame, pixel, mask, 1, channels, levels) <= SATURATED_EVENTS:
                    continue
                _add(frame, pixel, mask, -1, channels, levels)
            saturated[pixel] = 1
            signed[0, pixel] = signed[1, pixel] = 0
            bits[:, pixel] = 0


def _add_pixel(frame: Bytes, pixel: Any, mask: Any, sign: int, channels: Any, levels: Any) -> int:
    """Count the pixel's cells in, or out again. Returns its events."""
    u, events = np.uint64, 0
    while mask:
        channel = u(trailing_zeros(mask))
        mask &= mask - u(1)
        count = frame[channel, pixel]
        events += count
        channels[channel] += sign
        levels[u(min(count, LEVELS) - 1)] += sign
    return events


_add = kernel(_add_pixel, inline="always")
