"""Times in the unit of a text or array file, turned into microseconds."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events import checks
from snncore.events.formats.counter import Counter
from snncore.events.formats.names import plain, unit_us
from snncore.events.formats.pace import ENOUGH_EVENTS, Pace
from snncore.events.formats.stream import Block, Stream
from snncore.events.limits import MAX_DURATION_US, MAX_TIME_US

UNIT_VARIABLE = "SNN_TIME_UNIT"

_MAX_GUESSED_SECONDS = 3600
_UNIX_MILLISECONDS = 10**12, 4 * 10**12  # the years 2001 to 2096
_NAME_THE_UNIT = (
    "name the unit, by calling the times t_s, t_ms, t_us or t_ns, or by setting the environment "
    f"variable {UNIT_VARIABLE} to s, ms, us or ns"
)


def chosen_unit_us(time_unit: str | None = None) -> float | None:
    """The caller's unit for times that name none, or else the environment's."""
    if not (word := time_unit or os.environ.get(UNIT_VARIABLE)):
        return None
    if not (unit := unit_us(plain(word))):
        source = "time_unit" if time_unit else UNIT_VARIABLE
        raise InputError(f"{source} is {word!r}: use s, ms, us or ns")
    return unit


def unit_setting() -> list[float]:
    """For a digest of what files hold: the environment's unit, if it has one but microseconds."""
    return [unit] if (unit := chosen_unit_us()) and unit != 1 else []


def timed_blocks(stream: Stream, count: int, time_unit: str | None) -> Iterator[Block]:
    """The stream's blocks that hold events, with their times in microseconds."""
    filled = (block for block in stream.blocks(count) if len(block.t))
    chosen = chosen_unit_us(time_unit)
    if (column := stream.time_column) is None:
        yield from filled
        return
    unit, guess = column.unit_us or chosen, _Guess()
    counter = Counter(bits=32, any_order=True)
    for block in filled:
        t = checks.columns(*block)[0]
        if t.dtype.kind == "f" and not np.isfinite(t).all():
            raise InputError(f"a time is {t[~np.isfinite(t)][0]}: remove that event")
        if not column.named:
            _check_order(t)
        block = _in_microseconds(block, unit or guess.unit_us(t), counter)
        if not unit:
            guess.follow(block)
        yield block
    guess.check_pace()


def _in_microseconds(block: Block, unit: float, counter: Counter) -> Block:
    t = block.t
    if unit < 1 and t.dtype.kind != "f":
        t = (t + 500) // 1000  # a float64 would lose the last digits of Unix nanoseconds
    elif unit != 1 or t.dtype.kind == "f":
        with np.errstate(over="ignore"):
            t = np.rint(t.astype(np.float64) * unit)
    elif t.dtype.itemsize == 4:
        return counter.unwrapped(block._replace(t=t.astype(np.int64)))
    return block._replace(t=t)


class _Guess:
    """Whole numbers are microseconds and fractional ones seconds, until the file belies that."""

    def __init__(self) -> None:
        self.pace = Pace()
        self.are_seconds = False

    def unit_us(self, t: NDArray[Any]) -> float:
        fraction = checks.first_fraction(t)
        if not self.pace.events:
            self.are_seconds = fraction is not None
        elif fraction is not None and not self.are_seconds:
            raise InputError(f"the time {fraction} follows whole numbers: {_NAME_THE_UNIT}")
        return 1e6 if self.are_seconds else 1.0

    def follow(self, block: Block) -> None:
        pace, is_judged = self.pace, self.pace.events >= ENOUGH_EVENTS
        if (extreme := max(-float(block.t.min()), float(block.t.max()))) > MAX_TIME_US:
            raise self._doubted(f"the time {extreme:.4g} µs would be too large")
        pace.add(block)
        if pace.span_us > (1e6 * _MAX_GUESSED_SECONDS if self.are_seconds else MAX_DURATION_US):
            raise self._doubted(f"they would span {pace.span_us / 3600e6:,.1f} hours")
        if not self.are_seconds and _UNIX_MILLISECONDS[0] <= pace.first_us < _UNIX_MILLISECONDS[1]:
            raise InputError(f"its times look like Unix milliseconds: {_NAME_THE_UNIT}")
        if not is_judged and pace.events >= ENOUGH_EVENTS:
            self.check_pace()

    def check_pace(self) -> None:
        if doubt := self.pace.doubt(self.are_seconds):
            raise self._doubted(doubt)

    def _doubted(self, cause: str) -> InputError:
        unit = "seconds" if self.are_seconds else "microseconds"
        return InputError(f"its times state no unit, and as {unit} {cause}: {_NAME_THE_UNIT}")


def _check_order(t: NDArray[Any]) -> None:
    if np.count_nonzero(t[1:] < t[:-1]) > max(2, len(t) // 10):
        raise InputError(
            "its columns have no names and the first does not rise, so they are not t, x, y, p: "
            "name them"
        )
