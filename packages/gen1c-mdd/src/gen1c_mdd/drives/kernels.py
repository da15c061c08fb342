"""The sensor's loops over pixels."""

from typing import Any

import numpy as np
from numba import uint64

from snncore.events.simulator import crossing_count
from snncore.jit import kernel

_LONGEST_BURST, _RINGING_BURST = 15, 4

_crossing_count = kernel(crossing_count, error_model="numpy")


@kernel
def find_crossings(
    before: Any, after: Any, references: Any, thresholds: Any, time_bin: int, found: Any, size: int
) -> int:
    """Add the pixels that cross a threshold to `found[:size]`, and move their references.

    The images are `[W, H]`. Returns the new size.
    """
    width, height = after.shape
    due = np.zeros(-(-height // 8) * 8, np.uint8)
    eights = due.view(np.uint64)
    for x in range(width):
        for y in range(height):
            change = after[x, y] - references[x, y]
            due[y] = (change >= thresholds[1, x, y]) | (-change >= thresholds[0, x, y])
        for eight in range(len(eights)):
            flags = eights[eight]
            while flags:
                lowest = flags & (~flags + uint64(1))
                flags ^= lowest
                # The product moves the number of the flagged byte to the top.
                y = uint64(8 * eight) + ((lowest * uint64(0x0001020304050607)) >> uint64(56))
                level, reference = after[x, y], references[x, y]
                on = level > reference
                step = thresholds[uint64(on), x, y] * np.float32(2 * on - 1)
                count = _crossing_count(level, reference, step)
                references[x, y] = reference + count * step
                new = found[uint64(size)]
                new.x, new.y, new.bin, new.count = x, y, time_bin, count
                new.reference, new.step, new.before, new.after = (
                    reference,
                    step,
                    before[x, y],
                    level,
                )
                size += 1
    return size


@kernel
def add_bursts(found: Any, luck: Any, off_repeats: float, on_repeats: float) -> int:
    """Let steep edges burst, given an exponential draw for each crossing. Returns the new size.

    A burst repeats its events, and a long one also rings: it adds some of the other polarity.
    """
    size = len(luck)
    for i in range(len(luck)):
        crossing = found[i]
        steepness = min(abs((crossing.after - crossing.before) / crossing.step), 1)
        repeats = on_repeats if crossing.step > 0 else off_repeats
        crossing.copies = 1 + int(min(repeats * steepness * luck[i] ** 2, _LONGEST_BURST))
        if crossing.copies >= _RINGING_BURST:
            found[size] = crossing
            echo = found[size]
            echo.reference, echo.step = -crossing.reference, -crossing.step
            echo.before, echo.after = -crossing.before, -crossing.after
            echo.count, echo.copies = 1, 1 + crossing.copies // 8
            size += 1
    return size


@kernel
def count_crossings(found: Any, frame: Any, cap: int) -> None:
    """Add the crossings' events to a frame `[20, H, W]`, up to `cap` in a cell."""
    for crossing in found:
        channel = uint64(crossing.bin + (crossing.step > 0) * (len(frame) // 2))
        cell = channel, uint64(crossing.y), uint64(crossing.x)
        frame[cell] = min(frame[cell] + crossing.count * crossing.copies, cap)
