"""Finding events among named arrays, whichever kind of file holds them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events.formats.names import Layout, find_layout, plain
from snncore.events.formats.stream import Block, Sensor, Stream, TimeColumn, library_errors

# What `write_events` saves, always in microseconds.
_WRITTEN_BY_US = {"t": "i8", "x": "i2", "y": "i2", "p": "?", "width": "i8", "height": "i8"}


class Array(Protocol):
    """An array that may still be on disk, and is read by slices of its first axis."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __getitem__(self, which: Any, /) -> Any: ...


def stream_of(arrays: Mapping[str, Array]) -> Stream:
    """The events in `arrays`, whose keys are paths such as `events/t`.

    They are four arrays in one group, the fields of one array, or the columns of one `[N, 4]`.
    """
    groups = defaultdict(list)
    for key in arrays:
        groups[key.rpartition("/")[0]].append(key)
    found: dict[str, tuple[list[Array], Layout | None]] = {}
    for group, keys in groups.items():
        if layout := find_layout(key.rpartition("/")[2] for key in keys):
            found[group or "/"] = [arrays[keys[i]] for i in layout.positions], layout
    for key, array in arrays.items():
        if layout := find_layout(array.dtype.names or ()):
            found[key] = [array], layout
    found = found or {k: ([a], None) for k, a in arrays.items() if a.shape[1:] == (4,)}
    if len(found) > 1:
        raise InputError(f"holds events in {_listed(found)}: save each in its own file")
    used = [array for sources, _ in found.values() for array in sources] or arrays.values()
    if any(array.dtype.hasobject for array in used):
        raise InputError("holds Python objects, which are unsafe to load: save plain arrays")
    if not found:
        names = {name: 0 for key, a in arrays.items() for name in a.dtype.names or [key]}
        raise InputError(f"holds {_listed(names)}, not events: save arrays named t, x, y and p")
    [(sources, layout)] = found.values()
    length = _common_length(sources, layout)

    def blocks(count: int) -> Iterator[Block]:
        for start in range(0, length, count):
            with library_errors():
                pieces = [_rows(source, start, start + count, layout) for source in sources]
            if layout is None:
                pieces = list(pieces[0].T)
            elif len(pieces) == 1:
                fields = pieces[0].dtype.names or ()
                pieces = [pieces[0][fields[i]] for i in layout.positions]
            yield Block(*map(np.ascontiguousarray, pieces))

    is_our_own = {key: array.dtype for key, array in arrays.items()} == _WRITTEN_BY_US
    unit_us = 1.0 if is_our_own else layout.unit_us if layout else None
    return Stream(_size(arrays), blocks, length, TimeColumn(unit_us, bool(layout)))


def _common_length(sources: list[Array], layout: Layout | None) -> int:
    if layout is None:
        return sources[0].shape[0]
    # MATLAB has no flat arrays: its vectors are [N, 1] or [1, N].
    sides = {tuple(side for side in source.shape if side != 1) for source in sources}
    if len(sides) > 1 or any(len(source.shape) > 2 for source in sources) or len(max(sides)) > 1:
        if all(0 in source.shape for source in sources):
            return 0
        shapes = ", ".join(str(source.shape) for source in sources)
        raise InputError(f"t, x, y and p must be flat and equally long, but are {shapes}")
    return max(sides.pop(), default=1)


def _rows(source: Array, start: int, stop: int, layout: Layout | None) -> NDArray[Any]:
    if layout is None:
        return np.asarray(source[start:stop])
    if len(source.shape) == 2 and source.shape[0] == 1:
        return np.asarray(source[0, start:stop])
    return np.ravel(source[start:stop] if source.shape else source[()])


def _size(arrays: Mapping[str, Array]) -> Sensor | None:
    sides = {}
    for key, array in arrays.items():
        name = plain(key.rpartition("/")[2])
        if name in ("width", "height") and set(array.shape) <= {1} and array.dtype.kind in "iuf":
            with library_errors():
                value = np.asarray(array[()]).item()
            sides[name] = int(value) if float(value).is_integer() else value
    return (sides["width"], sides["height"]) if len(sides) == 2 else None


def _listed(names: Mapping[str, object]) -> str:
    shown = ", ".join(repr(name[:40]) for name in list(names)[:6])
    return shown + (" and more" if len(names) > 6 else "") or "nothing"
