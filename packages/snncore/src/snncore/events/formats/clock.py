"""Times in the unit of a text or array file, turned into microseconds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events import checks
from snncore.events.formats.counter import Counter
from snncore.events.formats.stream import Block

_MAX_GUESSED_SECONDS = 3600
_NAME_THE_UNIT = "name the unit, by calling the times t_s, t_ms, t_us or t_ns"


class Clock:
    """Converts the times of one file, block by block.

    With no unit given, whole numbers are microseconds and fractional ones seconds.
    """

    def __init__(self, unit_us: float | None, named: bool = True) -> None:
        self.unit_us = unit_us
        self.guessed = unit_us is None
        self.named = named
        self.first: float | None = None
        self.counter = Counter(bits=32, any_order=True)

    def in_microseconds(self, block: Block) -> Block:
        t = checks.columns(*block)[0]
        if not len(t):
            return block
        if t.dtype.kind == "f" and not np.isfinite(t).all():
            raise InputError(f"a time is {t[~np.isfinite(t)][0]}: remove that event")
        if not self.named:
            _check_order(t)
        if self.guessed:
            self._guess_unit(t)
        assert self.unit_us is not None
        if self.unit_us < 1 and t.dtype.kind != "f":
            t = (t + 500) // 1000  # a float64 would lose the last digits of Unix nanoseconds
        elif self.unit_us != 1 or t.dtype.kind == "f":
            with np.errstate(over="ignore"):
                t = np.rint(t.astype(np.float64) * self.unit_us)
        elif t.dtype.itemsize == 4:
            return self.counter.unwrapped(block._replace(t=t.astype(np.int64)))
        return block._replace(t=t)

    def _guess_unit(self, t: NDArray[Any]) -> None:
        fraction = checks.first_fraction(t)
        if self.first is None:
            self.first, self.unit_us = float(t[0]), 1.0 if fraction is None else 1e6
        if self.unit_us == 1:
            if fraction is not None:
                raise InputError(f"the time {fraction} follows whole numbers: {_NAME_THE_UNIT}")
        elif (span := abs(t.astype(np.float64) - self.first).max()) > _MAX_GUESSED_SECONDS:
            raise InputError(
                f"its times have fractions, as seconds do, but would then span {span / 3600:.3g} "
                f"hours: {_NAME_THE_UNIT}"
            )


def _check_order(t: NDArray[Any]) -> None:
    if np.count_nonzero(t[1:] < t[:-1]) > max(2, len(t) // 10):
        raise InputError(
            "its columns have no names and the first does not rise, so they are not t, x, y, p: "
            "name them"
        )
