"""One decoder per file format, chosen by the file's suffix."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from snncore.errors import InputError
from snncore.events import checks
from snncore.events.formats import aedat, nmnist, numpy_files, prophesee
from snncore.events.formats.stream import Stream, blamed_on

_OPENERS: dict[str, Callable[[Path, ExitStack], Stream]] = {
    ".aedat": aedat.open_aedat,
    ".bin": nmnist.open_bin,
    ".dat": prophesee.open_dat,
    ".npz": numpy_files.open_npz,
}
EVENT_SUFFIXES = frozenset(_OPENERS)


@contextmanager
def opened(path: Path) -> Iterator[Stream]:
    """The stream of a file. Errors raised within the block are given the file's name."""
    with blamed_on(path), ExitStack() as resources:
        if (opener := _OPENERS.get(path.suffix.lower())) is None:
            raise InputError(f"is not named as an event file: use {', '.join(sorted(_OPENERS))}")
        stream = opener(path, resources)
        if stream.size is not None:
            checks.side(stream.size[0], "width in the header")
            checks.side(stream.size[1], "height in the header")
        yield stream
