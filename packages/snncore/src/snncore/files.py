"""Writing files so that a kill or a full disk never leaves half of one."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

AnyPath = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write to, which takes the place of `path` if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        with failures_named(path, scratch):
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def discard_half_written(path: Path) -> None:
    """Remove what a kill left of `written_whole(path)`. Only its sole writer may do so."""
    for scratch in path.parent.glob(f".{'[0-9a-f]' * 8}.{path.name}"):
        scratch.unlink()


@contextmanager
def failures_named(path: Path, scratch: Path) -> Iterator[None]:
    """A failed write names no file, or one in `scratch` that the user never sees. Name `path`."""
    try:
        yield
    except OSError as error:
        named = error.filename
        if Path(str(named)).is_relative_to(scratch) if named else error.errno in _NO_ROOM:
            error.filename = str(path)
        raise
