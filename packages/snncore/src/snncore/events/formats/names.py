"""What the names of columns mean, in text files and in files of arrays alike."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from snncore.errors import InputError

_ROLES = {
    "t": r"t|ts|times?|time_?stamps?",
    "x": r"xs?|x_?(?:pos|addr|coord)|col|column",
    "y": r"ys?|y_?(?:pos|addr|coord)|row",
    "p": r"ps?|pols?|polarity|polarities|on",
}
_UNITS_US = {
    r"s|secs?|seconds?": 1e6,
    r"ms|msecs?|milliseconds?": 1e3,
    r"us|usecs?|microseconds?": 1.0,
    r"ns|nsecs?|nanoseconds?": 1e-3,
}
_NAME = re.compile(
    "(?:events?_)?(?:"
    + "|".join(f"(?P<{role}>{pattern})" for role, pattern in _ROLES.items())
    + ")(?:_(?:in_)?(?P<note>.+))?"
)


class Layout(NamedTuple):
    """Which columns hold t, x, y and p, and the unit of t in microseconds if its name has one."""

    positions: tuple[int, ...]
    unit_us: float | None


def plain(name: str) -> str:
    """A name in lower case with `_` between its words, so that `Time (µs)` is `time_us`."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold().replace("μ", "u")))


def unit_us(word: str) -> float | None:
    return next((us for unit, us in _UNITS_US.items() if re.fullmatch(unit, word)), None)


def find_layout(names: Iterable[str]) -> Layout | None:
    """Where t, x, y and p are among `names`, or None if one of them is missing."""
    return _layout_of(tuple(names))


@lru_cache(maxsize=64)  # The files of a data set have the same names.
def _layout_of(names: tuple[str, ...]) -> Layout | None:
    found: dict[str, list[tuple[int, str, str | None]]] = {role: [] for role in _ROLES}
    for position, name in enumerate(names):
        if match := _NAME.fullmatch(plain(name)):
            role = next(role for role in _ROLES if match[role])
            found[role].append((position, name, match["note"]))
    if not all(found.values()):
        return None
    chosen = []
    for role, columns in found.items():
        # `t` and `t_us` come before `t_offset`, and `x` before `x_size`.
        best = [c for c in columns if c[2] is None or unit_us(c[2])] or columns
        if len(best) > 1:
            raise InputError(f"both {best[0][1]!r} and {best[1][1]!r} could be {role}: rename one")
        chosen.append(best[0])
    _, name, note = chosen[0]
    if note is not None and unit_us(note) is None:
        raise InputError(f"the unit of {name!r} is not known: name it t_s, t_ms, t_us or t_ns")
    return Layout(tuple(column[0] for column in chosen), unit_us(note or ""))
