"""Time counters that wrap."""

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events import checks
from snncore.events.formats.stream import Block

_MAX_REVERSAL_US = 10**6


class Counter:
    """Unwraps the readings of a microsecond counter, from one block to the next.

    A fall of over half the counter's range is a wrap, and one of up to a second is a late event.
    Any other is refused, because sorting would mix two stretches of the recording, unless the
    format allows `any_order`.
    """

    def __init__(self, bits: int, any_order: bool = False) -> None:
        self.any_order = any_order
        self.period_us = 1 << bits
        self.wraps = 0
        self.last: int | None = None

    def unwrapped(self, block: Block) -> Block:
        readings = block.t
        if not len(readings):
            return block
        first = readings.item(0)
        before = first if self.last is None else self.last
        self.last = readings.item(-1)
        if before <= first and checks.is_sorted(readings):
            if not self.wraps:
                return block
            if self.last - before < self.period_us // 2:
                return block._replace(t=readings + self.wraps * self.period_us)
        wraps = self._wraps(np.diff(readings, prepend=before))
        self.wraps = int(wraps[-1])
        return block._replace(t=readings + wraps * self.period_us)

    def _wraps(self, steps: NDArray[np.int64]) -> NDArray[np.int64]:
        forward = steps < -self.period_us // 2
        if not self.any_order and (resets := (steps < -_MAX_REVERSAL_US) & ~forward).any():
            raise InputError(
                f"its clock jumps back by {-steps[resets][0] / 1e6:,.1f} s, so it was reset or the "
                "file is damaged: cut the recording there, or record it again"
            )
        wraps: NDArray[np.int64] = self.wraps + np.cumsum(forward)
        # A late event from just before a wrap looks like a leap of almost a whole period.
        back = (steps > self.period_us - _MAX_REVERSAL_US) & (wraps > 0)
        return wraps - np.cumsum(back)
