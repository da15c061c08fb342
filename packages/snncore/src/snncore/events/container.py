"""The one validated type that holds events."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snncore.errors import InputError
from snncore.events import checks


class Events:
    """The events of one sensor, in order of time.

    Events that arrive out of order are sorted; those with equal times keep their order. The arrays
    are read-only views, and share memory with the arguments where no conversion was needed.

    Attributes:
        t: Times in microseconds, int64.
        x: Columns from the left, int16.
        y: Rows from the top, int16.
        p: Polarities, True for ON. They may be given as 0 and 1, or as -1 and +1.
        width: Columns of the sensor. If None is given, the fewest that hold the events.
        height: Rows of the sensor, likewise.
        path: The file that the events came from, if any, for error messages.
    """

    __slots__ = ("height", "p", "path", "t", "width", "x", "y")
    t: NDArray[np.int64]
    x: NDArray[np.int16]
    y: NDArray[np.int16]
    p: NDArray[np.bool_]
    width: int
    height: int
    path: Path | None

    def __init__(
        self,
        t: ArrayLike,
        x: ArrayLike,
        y: ArrayLike,
        p: ArrayLike,
        width: int | None,
        height: int | None,
        path: Path | None = None,
    ) -> None:
        t, x, y, p = checks.columns(t, x, y, p)
        t, p = checks.times(t), checks.polarities(p)
        x, width = checks.coordinates(x, "x", width, "width")
        y, height = checks.coordinates(y, "y", height, "height")
        if not checks.is_sorted(t):
            order = np.argsort(t, kind="stable")
            t, x, y, p = t[order], x[order], y[order], p[order]
        if len(t):
            checks.duration(int(t[0]), int(t[-1]))
        self._fill((t, x, y, p), width, height, path)

    def _fill(
        self, columns: Sequence[NDArray[Any]], width: int, height: int, path: Path | None
    ) -> None:
        views = [column.view() for column in columns]
        for view in views:
            view.setflags(write=False)
        for name, value in zip(_FIELDS, (*views, width, height, path), strict=True):
            object.__setattr__(self, name, value)

    @classmethod
    def join(cls, parts: Sequence["Events"]) -> "Events":
        """The events of all the parts, on a sensor as large as the largest of theirs."""
        if not parts:
            raise InputError("there is nothing to join: give at least one Events")
        if len(parts) == 1:
            return parts[0]
        t, x, y, p = (np.concatenate([getattr(part, name) for part in parts]) for name in "txyp")
        width, height = max(part.width for part in parts), max(part.height for part in parts)
        return cls(t, x, y, p, width, height, parts[0].path)

    @property
    def duration_us(self) -> int:
        """The time from the first event to the last."""
        return int(self.t[-1] - self.t[0]) if len(self) else 0

    def between(self, start_us: int | None, end_us: int | None) -> "Events":
        """The events with `start_us <= t < end_us`, without a copy. None leaves that end open."""
        first = None if start_us is None else int(self.t.searchsorted(start_us))
        last = None if end_us is None else int(self.t.searchsorted(end_us))
        return self[first:last]

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> "Events":
        """The events at a slice of positions, or under a mask. `between` cuts by time."""
        if isinstance(which, int | np.integer):
            raise TypeError("Events take a slice or a mask: for one event, index t, x, y and p")
        columns = [column[which] for column in (self.t, self.x, self.y, self.p)]
        if not isinstance(which, slice) or (which.step or 1) < 0:
            t, x, y, p = columns
            return Events(t, x, y, p, self.width, self.height, self.path)
        part = object.__new__(Events)
        part._fill([np.ascontiguousarray(c) for c in columns], self.width, self.height, self.path)
        return part

    def __len__(self) -> int:
        return len(self.t)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Events):
            return NotImplemented
        return all(np.array_equal(getattr(self, n), getattr(other, n)) for n in _FIELDS[:-1])

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Events cannot be changed: make a new one with the other {name}")

    def __reduce__(self) -> tuple[type["Events"], tuple[Any, ...]]:
        return Events, tuple(getattr(self, name) for name in _FIELDS)

    def __repr__(self) -> str:
        return f"<Events: {len(self):,} in {self.duration_us:,} µs on {self.width}×{self.height}>"


_FIELDS = ("t", "x", "y", "p", "width", "height", "path")
