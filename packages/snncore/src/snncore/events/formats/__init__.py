"""One decoder per file format, chosen by the file's suffix."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from snncore.errors import InputError
from snncore.events import checks
from snncore.events.formats import (
    aedat,
    faery_files,
    hdf5,
    matlab,
    nmnist,
    numpy_files,
    prophesee,
    text,
)
from snncore.events.formats.stream import Stream, naming

_OPENERS: dict[str, Callable[[BufferedReader], Stream]] = {
    ".aedat": aedat.open_aedat,
    ".aedat2": aedat.open_aedat,
    ".aedat3": aedat.open_aedat,
    ".aedat4": aedat.open_aedat,
    ".bin": nmnist.open_bin,
    ".csv": text.open_text,
    ".dat": prophesee.open_dat,
    ".es": faery_files.open_es,
    ".h5": hdf5.open_hdf5,
    ".hdf5": hdf5.open_hdf5,
    ".mat": matlab.open_mat,
    ".npy": numpy_files.open_npy,
    ".npz": numpy_files.open_npz,
    ".raw": prophesee.open_raw,
    ".tsv": text.open_text,
    ".txt": text.open_text,
}
EVENT_SUFFIXES = frozenset(_OPENERS)


@contextmanager
def opened(path: Path) -> Iterator[Stream]:
    """The stream of a file. Errors raised within the block are given the file's name."""
    try:
        with path.open("rb") as file:
            if (opener := _OPENERS.get(path.suffix.lower())) is None:
                raise InputError(f"is not named as an event file: use {', '.join(_OPENERS)}")
            stream = opener(file)
            try:
                if stream.size is not None:
                    checks.side(stream.size[0], "width in the header")
                    checks.side(stream.size[1], "height in the header")
                yield stream
            finally:
                stream.close()
    except (InputError, OSError) as error:
        raise naming(path, error) from error.__cause__
