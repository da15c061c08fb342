"""Compiled loops that unpack records. Imported on first use, because Numba is slow to load.

Each fills the columns t, x, y and p from their start, and returns how many events it wrote.
"""

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.jit import kernel

Octets = NDArray[np.uint8]
Int64s = NDArray[np.int64]
Int16s = NDArray[np.int16]
Bools = NDArray[np.bool_]

_NO_DVS128 = (
    "holds addresses that no DVS128 gives: if it is not damaged, name its chip in a header line "
    "such as '# AEChip: Davis346'"
)


@kernel
def _swapped(word: int) -> int:
    """A big-endian 32-bit word's value."""
    return (word & 0xFF) << 24 | (word & 0xFF00) << 8 | word >> 8 & 0xFF00 | word >> 24 & 0xFF


@kernel
def five_bytes(raw: Octets, t: Int64s, x: Int16s, y: Int16s, p: Bools) -> int:
    for i in range(len(raw) // 5):
        x[i], y[i], p[i] = raw[5 * i], raw[5 * i + 1], raw[5 * i + 2] >> 7
        t[i] = (raw[5 * i + 2] & 0x7F) << 16 | raw[5 * i + 3] << 8 | raw[5 * i + 4]
    return len(raw) // 5


@kernel
def dat(raw: Octets, t: Int64s, x: Int16s, y: Int16s, p: Bools) -> int:
    words = raw.view(np.int64)
    for i in range(len(words)):
        word = words[i]
        t[i], p[i] = word & 0xFFFFFFFF, word >> 60 & 1
        x[i], y[i] = word >> 32 & 0x3FFF, word >> 46 & 0x3FFF
    return len(words)


@kernel
def dvs128(raw: Octets, t: Int64s, x: Int16s, y: Int16s, p: Bools) -> int:
    """AEDAT 2.0."""
    count = 0
    for word in raw.view(np.int64):
        address = _swapped(word)
        if address >> 16:
            raise InputError(_NO_DVS128)
        # Addresses count from the bottom right of the picture, and a clear bit is ON.
        n, inverse = np.uint64(count), ~address
        t[n], x[n], y[n] = _swapped(word >> 32), inverse >> 1 & 127, inverse >> 8 & 127
        p[n] = inverse & 1
        count += inverse >> 15 & 1  # bit 15 marks a synchronisation pulse
    return count


@kernel
def davis(raw: Octets, t: Int64s, x: Int16s, y: Int16s, p: Bools, width: int, height: int) -> int:
    """AEDAT 2.0."""
    count = 0
    for word in raw.view(np.int64):
        n, address = np.uint64(count), _swapped(word)
        t[n], p[n] = _swapped(word >> 32), address >> 11 & 1
        x[n], y[n] = width - 1 - (address >> 12 & 0x3FF), height - 1 - (address >> 22 & 0x1FF)
        count += address & (1 << 31 | 1 << 10) == 0  # else a frame's pixel, the IMU or a trigger
    return count


@kernel
def aedat3(raw: Octets, t: Int64s, x: Int16s, y: Int16s, p: Bools, runs: Int64s) -> int:
    """Each row of `runs` is a packet's first byte, its number of events and its time overflows."""
    count = 0
    for start, length, overflows in runs:
        for word in raw[start : start + 8 * length].view(np.int64):
            n = np.uint64(count)
            t[n], p[n] = overflows << 31 | word >> 32 & 0x7FFFFFFF, word >> 1 & 1
            x[n], y[n] = word >> 17 & 0x7FFF, word >> 2 & 0x7FFF
            count += word & 1  # the mark of a valid event
    return count


@kernel
def evt2(raw: Octets, t: Int64s, x: Int16s, y: Int16s, p: Bools, state: Int64s) -> int:
    """`state` carries the upper bits of the time to the next block, and starts as -1."""
    count, high = 0, state[0]
    for word in raw.view(np.uint32):
        kind = word >> 28
        if kind <= 1:
            n = np.uint64(count)
            t[n], x[n], y[n], p[n] = high | word >> 22 & 63, word >> 11 & 2047, word & 2047, kind
            count += high >= 0  # until the first time word, an event's time is not known
        elif kind == 8:
            high = (word & 0xFFFFFFF) << 6
    state[0] = high
    return count
