"""Frames in memory, and frames in NumPy's files."""

import hashlib
import os
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.recordings.base import Recording, digest, file_digest
from gen1c_mdd.recordings.frames import (
    CHANNELS,
    Frames,
    as_array,
    as_counts,
    check_dtype,
    check_shape,
    read_only,
)
from snncore.errors import InputError
from snncore.events.formats.numpy_files import StoredArray
from snncore.events.formats.stream import blamed_on, library_errors

NUMPY_SUFFIXES = (".npy", ".npz")


class ArrayRecording(Recording):
    """A caller's array, which is neither copied nor changed."""

    def __init__(self, frames: Any, name: str = "frames") -> None:
        self._array = read_only(as_array(frames, name))
        self.name = name
        self.frame_shape = (CHANNELS, self._array.shape[2], self._array.shape[3])

    def __len__(self) -> int:
        return len(self._array)

    def chunks(self, chunk_frames: int | None = None) -> Iterator[Frames]:
        step = self.chunk_length(chunk_frames)
        for start in range(0, len(self), step):
            yield as_counts(self._array[start : start + step], self.name)

    def identity(self) -> str:
        content = hashlib.sha256()
        for chunk in self.chunks():
            content.update(chunk.data)
        return digest(self.frame_shape, content.hexdigest())

    def _take(self, chosen: NDArray[np.int64]) -> Frames:
        return as_counts(self._array[chosen], self.name)


class NumpyFileRecording(Recording):
    """The array called `key` in a `.npy` or `.npz` file, read a slice at a time."""

    path: Path

    def __init__(self, path: Path, key: str) -> None:
        with _stored_arrays(path) as arrays:
            stored = arrays[key]
        check_shape(stored.shape, str(path))
        check_dtype(stored.dtype, str(path))
        if stored.by_column:
            raise InputError(
                f"{path}: is in Fortran order, which cannot be read frame by frame; "
                "save np.ascontiguousarray(frames)"
            )
        self.name, self.path, self._key, self._length = path.name, path, key, stored.shape[0]
        self.frame_shape = (CHANNELS, stored.shape[2], stored.shape[3])

    def __len__(self) -> int:
        return self._length

    def chunks(self, chunk_frames: int | None = None) -> Iterator[Frames]:
        step = self.chunk_length(chunk_frames)
        for rows in self._rows([slice(at, at + step) for at in range(0, len(self), step)]):
            yield as_counts(rows, str(self.path))

    def identity(self) -> str:
        return digest(file_digest(self.path), self._key)

    def _take(self, chosen: NDArray[np.int64]) -> Frames:
        rows = self._rows([slice(at, at + 1) for at in chosen.tolist()])
        return as_counts(np.concatenate(list(rows)), str(self.path))

    def _rows(self, parts: list[slice]) -> Iterator[NDArray[Any]]:
        with _stored_arrays(self.path) as arrays:
            for part in parts:
                yield arrays[self._key][part].reshape(-1, *self.frame_shape)


def frames_key(path: Path) -> str | None:
    """The name of the frames in a NumPy file, or None if it may hold events."""
    with _stored_arrays(path) as arrays:
        shapes = {key: array.shape for key, array in arrays.items()}
        keys = [key for key, shape in shapes.items() if len(shape) == 4 and shape[1] == CHANNELS]
        if len(keys) > 1:
            raise InputError(f"holds {len(keys)} arrays of frames; save each in its own file")
    if len(shapes) == 1:  # Events never have three axes, so these are frames of the wrong shape.
        keys = [key for key, shape in shapes.items() if len(shape) > 2]
    return keys[0] if keys else None


@contextmanager
def _stored_arrays(path: Path) -> Iterator[dict[str, StoredArray]]:
    with blamed_on(path), path.open("rb") as file, library_errors(), ExitStack() as stack:
        if path.suffix.lower() == ".npy":
            yield {"": StoredArray(lambda: file, os.fstat(file.fileno()).st_size)}
            return
        archive = stack.enter_context(zipfile.ZipFile(file))
        yield {
            member.filename: StoredArray(partial(archive.open, member), member.file_size)
            for member in archive.infolist()
            if member.filename.endswith(".npy")
        }
