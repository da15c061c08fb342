"""NumPy's `.npy` and `.npz` files, read a slice at a time and never unpickled."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from io import BufferedReader, BytesIO
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from snncore.events.formats.arrays import stream_of
from snncore.events.formats.stream import Stream, damaged, library_errors
from snncore.events.limits import MAX_HEADER_BYTES

Header = tuple[tuple[int, ...], bool, np.dtype[Any]]

SMALL_ARCHIVE_BYTES = 1 << 20  # One read of it costs less than a seek for each part.
# As NumPy writes it for a column or a number. Its own parser compiles the text as Python.
_FLAT_HEADER = re.compile(
    rb"\{'descr': '([<>|][biuf]\d)', 'fortran_order': False, "
    rb"'shape': \((?:(0|[1-9]\d*),)?\), \} *\n"
)


def open_npy(file: BufferedReader) -> Stream:
    with library_errors():
        array = StoredArray(lambda: file, os.fstat(file.fileno()).st_size)
    return stream_of({"the array": array})


def open_npz(file: BufferedReader) -> Stream:
    import zipfile

    with library_errors():
        is_small = os.fstat(file.fileno()).st_size <= SMALL_ARCHIVE_BYTES
        archive = zipfile.ZipFile(BytesIO(file.read()) if is_small else file)
        arrays = {
            member.filename[: -len(".npy")]: StoredArray(
                partial(archive.open, member), member.file_size
            )
            for member in archive.infolist()
            if member.filename.endswith(".npy")
        }
    return stream_of(arrays)


class StoredArray:
    """An array in `.npy` form. `np.load` would read all of it, on the word of its header."""

    def __init__(self, open_file: Callable[[], IO[bytes]], file_bytes: int) -> None:
        # One per column stored apart, because going back in a compressed file starts it again.
        self.readers: dict[int, IO[bytes]] = defaultdict(open_file)
        file = self.readers[0]
        self.shape, self.by_column, self.dtype = _read_header(file)
        self.start = file.tell()
        claimed = math.prod(self.shape) * self.dtype.itemsize
        if not self.dtype.hasobject and not 0 <= claimed <= file_bytes - self.start:
            raise damaged(f"an array of shape {self.shape} has {file_bytes - self.start:,} bytes")

    def __getitem__(self, which: slice | tuple[()] | tuple[int, slice]) -> NDArray[Any]:
        """A slice of the first axis, the whole (`()`), or a slice of the only row."""
        if isinstance(which, tuple):
            rows = range(math.prod(self.shape))[which[1] if which else slice(None)]
            return self._read(rows.start, len(rows))
        rows, width = range(self.shape[0])[which], math.prod(self.shape[1:])
        if self.by_column:
            starts = enumerate(range(rows.start, width * self.shape[0], self.shape[0]))
            columns = [self._read(start, len(rows), reader) for reader, start in starts]
            return np.stack(columns, axis=1)
        return self._read(rows.start * width, len(rows) * width).reshape(len(rows), width)

    def _read(self, first: int, count: int, reader: int = 0) -> NDArray[Any]:
        file = self.readers[reader]
        file.seek(self.start + first * self.dtype.itemsize)
        return np.frombuffer(file.read(count * self.dtype.itemsize), self.dtype, count)


def _read_header(file: IO[bytes]) -> Header:
    length = file.read(2 if npy.read_magic(file) == (1, 0) else 4)
    if (size := int.from_bytes(length, "little")) > MAX_HEADER_BYTES:
        raise damaged(f"an array's header is over {MAX_HEADER_BYTES >> 20} MiB")
    return _parsed_header(length, file.read(size))


@lru_cache(maxsize=64)
def _parsed_header(length: bytes, text: bytes) -> Header:
    """Parsing is much of the time that a small archive takes, and its columns' headers repeat."""
    if flat := _FLAT_HEADER.fullmatch(text):
        return (int(flat[2]),) if flat[2] else (), False, np.dtype(flat[1].decode())
    parse = npy.read_array_header_1_0 if len(length) == 2 else npy.read_array_header_2_0
    return parse(BytesIO(length + text))
