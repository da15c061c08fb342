"""Writing recordings in RVT's layout."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gen1c_mdd.recordings.base import Recording
from gen1c_mdd.recordings.finding import rvt_original
from gen1c_mdd.recordings.rvt import (
    FRAMES_FILE,
    FRAMES_PATTERN,
    REPRESENTATIONS,
    TIMESTAMPS_FILE,
    absolute,
)
from snncore.errors import InputError
from snncore.files import failures_named, written_whole


def write_recording(folder: Path, recording: Recording, *, overwrite: bool = False) -> None:
    """Write a recording as the folder that RVT reads, with its labels if it has any.

    `overwrite` replaces an earlier recording, but no other kind of folder.
    """
    folder = absolute(Path(folder))
    if recording.path is not None and recording.path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder}: holds the recording that is being read; write it elsewhere")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        if not (folder / REPRESENTATIONS).is_dir():
            raise InputError(f"{folder}: exists, and is not a recording; choose another folder")
        if not overwrite:
            raise InputError(
                f"{folder}: already holds a recording; overwrite it, or choose another"
            )
    with folder_written_whole(folder, folder.parent) as scratch:
        with frames_dataset(scratch, recording) as stored:
            for chunk in recording.chunks():
                stored.resize(len(stored) + len(chunk), axis=0)
                stored[-len(chunk) :] = chunk
        write_side_files(scratch, recording)


@contextmanager
def folder_written_whole(folder: Path, workplace: Path) -> Iterator[Path]:
    """Yield a new folder in `workplace`, which takes the place of `folder` if the block ends."""
    scratch = workplace / f".{uuid.uuid4().hex[:8]}.partial"
    new, old = scratch / "new", scratch / "old"
    new.mkdir(parents=True)
    try:
        with failures_named(folder, scratch):
            yield new
        folder.parent.mkdir(parents=True, exist_ok=True)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        shutil.rmtree(scratch)


@contextmanager
def frames_dataset(folder: Path, like: Recording) -> Iterator[Any]:
    """Yield an empty HDF5 dataset that can grow, named and compressed as RVT's are."""
    import h5py
    import hdf5plugin

    path = folder / _frames_file(like)
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        written_whole(path) as scratch,
        _plain_errors(),
        h5py.File(scratch, "w", rdcc_nbytes=0) as file,
    ):
        yield file.create_dataset(
            "data",
            (0, *like.frame_shape),
            np.uint8,
            chunks=(1, *like.frame_shape),
            maxshape=(None, *like.frame_shape),
            **hdf5plugin.Blosc("zstd", clevel=1),
        )


@contextmanager
def _plain_errors() -> Iterator[None]:
    """HDF5 reports a full disk in many lines, and as a RuntimeError when it closes the file."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        if not (found := re.search(r"errno = (\d+)", str(error))):
            raise
        raise OSError(int(found[1]), os.strerror(int(found[1]))) from error


def write_side_files(folder: Path, like: Recording) -> None:
    """Write the timestamps, or copy them with all else but frames from one of RVT's folders."""
    original = rvt_original(like)
    if original is None or original.path.parent == original.folder:
        np.save(folder / _frames_file(like).with_name(TIMESTAMPS_FILE), like.timestamps_us())
    else:
        _copy_without_frames(original.folder, folder)


def _frames_file(like: Recording) -> Path:
    original = rvt_original(like)
    if original is None or original.path.parent == original.folder:
        return FRAMES_FILE
    inside = original.path.relative_to(original.folder)
    if like.downsample == 1:
        return inside
    # RVT's loader scales the labels when it is told to read a file of this name.
    return inside.with_stem(f"{inside.stem}_ds{like.downsample}_nearest")


def _copy_without_frames(source: Path, target: Path) -> None:
    """Permissions are not copied, so that the copy of a read-only data set can be deleted."""
    target.mkdir(exist_ok=True)
    for entry in source.iterdir():
        if entry.is_dir():
            _copy_without_frames(entry, target / entry.name)
        elif not entry.match(FRAMES_PATTERN):
            shutil.copyfile(entry, target / entry.name)
