"""Checks that turn what a caller or a file gives into the columns and sizes of `Events`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snncore.errors import InputError
from snncore.events.limits import MAX_DURATION_US, MAX_EVENTS, MAX_SIDE, MAX_TIME_US

_DAY_US = 24 * 3600 * 10**6


def positive(value: object, name: str, most: int = MAX_TIME_US) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 0 < value <= most:
        raise InputError(f"{name} is {value!r}, but must be a whole number from 1 to {most:,}")
    return int(value)


def side(value: object, name: str) -> int:
    return positive(value, f"the sensor's {name}", MAX_SIDE)


def event_count(count: int) -> None:
    if count > MAX_EVENTS:
        raise InputError(
            f"more than {MAX_EVENTS:,} events are too many to hold at once: use iter_events"
        )


def duration(first_us: int, last_us: int) -> None:
    if max(-first_us, last_us) > MAX_TIME_US:
        raise _impossible_time(max(first_us, last_us, key=abs))
    if last_us - first_us > MAX_DURATION_US:
        raise InputError(
            f"the times span {(last_us - first_us) / _DAY_US:,.0f} days, over the limit of "
            f"{MAX_DURATION_US // _DAY_US}: look for a damaged time, or a wrong unit"
        )


def columns(*given: ArrayLike) -> list[NDArray[Any]]:
    arrays = [np.asarray(column) for column in given]
    for name, array in zip("txyp", arrays, strict=True):
        if array.ndim != 1 or array.shape != arrays[0].shape:
            shapes = ", ".join(str(array.shape) for array in arrays)
            raise InputError(f"t, x, y and p must be flat and equally long, but are {shapes}")
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} must hold numbers, not {array.dtype}")
    event_count(len(arrays[0]))
    return arrays


def is_sorted(t: NDArray[Any]) -> bool:
    return not np.count_nonzero(t[1:] < t[:-1])


def first_fraction(values: NDArray[Any]) -> float | None:
    """The first value that is not a whole number, if there is one. NaN is such a value."""
    if values.dtype.kind != "f":
        return None
    fractional = values != np.floor(values)
    return float(values[fractional.argmax()]) if fractional.any() else None


def times(t: NDArray[Any]) -> NDArray[np.int64]:
    if (fraction := first_fraction(t)) is not None:
        raise InputError(
            f"t must be whole microseconds, but holds {fraction}: "
            "if it is in seconds, give np.round(t * 1e6)"
        )
    if len(t) and not np.can_cast(t.dtype, np.int64):
        extreme = max(t.min().item(), t.max().item(), key=abs)
        if abs(extreme) > MAX_TIME_US:
            raise _impossible_time(extreme)
    return np.ascontiguousarray(t, np.int64)


def coordinates(
    values: NDArray[Any], name: str, size: int | None, size_name: str
) -> tuple[NDArray[np.int16], int]:
    """The coordinates along one side of the sensor, and the length of that side."""
    limit = MAX_SIDE if size is None else side(size, size_name)
    if not len(values):
        if size is None:
            raise InputError("there are no events to tell the sensor's size: give width and height")
        return np.empty(0, np.int16), limit
    if (fraction := first_fraction(values)) is not None:
        raise InputError(f"{name} must be whole pixels, but holds {fraction}: round it")
    largest: float
    if values.dtype == np.int16:
        # Seen as unsigned, a negative value is a large one, so one pass checks both ends.
        unsigned = values.view(np.uint16)
        largest = unsigned.item(unsigned.argmax())  # `max` takes a microsecond longer to start
    else:
        largest = values.max() if values.dtype.kind == "u" or values.min() >= 0 else np.inf
    if float(largest) >= limit:
        stray = values.min() if values.min() < 0 else values.max()
        sensor = "any sensor" if size is None else f"a sensor of {size_name} {size}"
        raise InputError(
            f"an event at {name} = {stray:.0f} is outside {sensor} (0 to {limit - 1}): "
            f"check the events and the {size_name}"
        )
    return np.ascontiguousarray(values, np.int16), int(largest) + 1 if size is None else limit


def polarities(p: NDArray[Any]) -> NDArray[np.bool_]:
    if p.dtype == np.bool_:
        return np.ascontiguousarray(p)
    on: NDArray[np.bool_] = p == 1
    off_count = len(p) - np.count_nonzero(on)
    if np.count_nonzero(p == 0) != off_count and np.count_nonzero(p == -1) != off_count:
        found = ", ".join(f"{value:g}" for value in np.unique(p)[:4])
        raise InputError(f"polarities must be 0 and 1, or -1 and +1, but include {found}")
    return on


def _impossible_time(t: float) -> InputError:
    return InputError(
        f"the time {t:.4g} is too large to be microseconds: look for damage, or a wrong unit"
    )
