"""The numeric arrays of a `.mat` file of version 5 to 7.

SciPy's compiled reader trusts the file's type codes, so that one damaged byte can crash it.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events.formats.stream import damaged
from snncore.events.limits import MAX_FILE_BYTES

_HEADER_BYTES = 128
# The kinds of element,
_MATRIX, _COMPRESSED = 14, 15
_NUMBERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_NUMBERS |= {12: "i8", 13: "u8"}
# and the classes of matrix.
_CELL, _STRUCT, _NUMERIC = 1, 2, range(6, 16)
_COMPLEX_FLAG = 0x800

Named = Iterator[tuple[str, NDArray[Any]]]


class _Element(NamedTuple):
    kind: int
    content: memoryview
    order: str  # of bytes, as `struct` and NumPy spell it

    def numbers(self) -> NDArray[Any]:
        if self.kind not in _NUMBERS:
            raise damaged(f"it has numbers of the unknown type {self.kind}")
        return np.frombuffer(self.content, self.order + _NUMBERS[self.kind])

    def parts(self) -> Iterator["_Element"]:
        rest = self.content
        while rest:
            kind, size = struct.unpack_from(f"{self.order}II", rest)
            if kind >> 16:  # Up to four bytes lie within the tag.
                kind, size, start = kind & 0xFFFF, kind >> 16, 4
            else:
                start = 8
            if (end := start + size) > len(rest):
                raise damaged("it ends inside a variable")
            yield _Element(kind, rest[start:end], self.order)
            rest = rest[end if kind == _COMPRESSED else end + -end % 8 :]


def numeric_arrays(content: bytes) -> Named:
    """Each real array, without its sides of length 1. A struct's fields are `struct/field`."""
    order = "<" if content[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    for variable in _Element(0, memoryview(content)[_HEADER_BYTES:], order).parts():
        yield from _arrays(_inflated(variable) if variable.kind == _COMPRESSED else variable)


def _inflated(packed: _Element) -> _Element:
    inflater = zlib.decompressobj()
    content = inflater.decompress(packed.content, MAX_FILE_BYTES)
    if inflater.unconsumed_tail:
        raise InputError(f"holds a variable of over {MAX_FILE_BYTES >> 30} GiB: save it with -v7.3")
    if not inflater.eof:
        raise damaged("it ends inside a variable")
    [variable] = packed._replace(content=memoryview(content)).parts()
    return variable


def _arrays(matrix: _Element, name: str | None = None) -> Named:
    if matrix.kind != _MATRIX:
        raise damaged(f"it has a variable of the unknown type {matrix.kind}")
    if not matrix.content:
        return
    flags, sides, own_name, *rest = matrix.parts()
    word = int(flags.numbers()[0])
    kind = word & 0xFF
    if word & _COMPLEX_FLAG or kind not in (_CELL, _STRUCT, *_NUMERIC):
        return
    shape = sides.numbers().tolist()
    name = _text(own_name.content) if name is None else name
    if kind in _NUMERIC:
        [values] = rest
        yield name, values.numbers().reshape(shape, order="F").squeeze()
    elif set(shape) == {1} and kind == _CELL:
        [only] = rest
        yield from _arrays(only, name)
    elif set(shape) == {1}:
        name_bytes, names, *fields = rest
        starts = range(0, len(names.content), max(1, int(name_bytes.numbers()[0])))
        for start, field in zip(starts, fields, strict=True):
            yield from _arrays(field, f"{name}/{_text(names.content[start:][: starts.step])}")


def _text(name: memoryview) -> str:
    return bytes(name).partition(b"\0")[0].decode("latin-1")
