"""What every decoder returns, and how it reports a failure."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.extras import require_extra

Sensor = tuple[int, int]  # width, height


class Block(NamedTuple):
    """Decoded events in the file's order, not yet validated."""

    t: NDArray[Any]
    x: NDArray[Any]
    y: NDArray[Any]
    p: NDArray[Any]


class TimeColumn(NamedTuple):
    """What a text or array file says of its times: their unit, and whether they have a name."""

    unit_us: float | None
    named: bool


class Stream(NamedTuple):
    """An open recording of which only the header has been read.

    Attributes:
        size: The sensor's size, if the file states it.
        blocks: Decodes from the start, in blocks of about the given number of events.
        claimed_events: How many events the header promises, or 0 if it does not say.
        time_column: None if the format itself fixes the times as microseconds.
        close: Frees what the decoder opened besides the file that it was given.
    """

    size: Sensor | None
    blocks: Callable[[int], Iterator[Block]]
    claimed_events: int = 0
    time_column: TimeColumn | None = None
    close: Callable[[], None] = lambda: None


def damaged(cause: str) -> InputError:
    return InputError(f"is cut off or damaged ({cause}): copy or record it again")


def naming(path: Path, error: InputError | OSError) -> InputError:
    """An error in reading a file, with the file's name before its message."""
    if isinstance(error, OSError):
        return InputError(f"{path}: cannot be read ({error.strerror}): check the path")
    return InputError(f"{path}: {error}")


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise naming(path, error) from error.__cause__


@contextmanager
def library_errors() -> Iterator[None]:
    """Report as damage whatever another library's parser raises; they share no error type."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in Rust is not an Exception
        raise damaged(" ".join(str(error).split())[:200] or type(error).__name__) from error


def extra(module: str, *plugins: str) -> ModuleType:
    """Import a library of the `formats` extra, and those that register themselves with it."""
    require_extra("snncore[formats]", "this format", module.partition(".")[0], *plugins)
    for plugin in plugins:
        importlib.import_module(plugin)
    return importlib.import_module(module)
