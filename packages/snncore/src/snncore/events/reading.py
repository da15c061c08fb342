"""Reading a recording, whole or in chunks."""

from collections.abc import Iterator
from pathlib import Path

from snncore.errors import InputError
from snncore.events import checks
from snncore.events.container import Events
from snncore.events.formats import opened
from snncore.events.formats.clock import timed_blocks
from snncore.events.formats.stream import Sensor
from snncore.events.limits import MAX_FILE_BYTES
from snncore.files import AnyPath

_WHOLE_BLOCK_EVENTS = 2**22
_LEAST_BLOCK_EVENTS = 2**16
# `iter_events` holds back this many events, so that late ones can still be sorted in.
_REORDER_EVENTS = 2**16
# A file of up to this many blocks is decoded only once, even if its size has to be found.
_KEPT_BLOCKS = 3


def stated_size(path: AnyPath) -> Sensor | None:
    """The `(width, height)` that a file's header gives, in numbers or by naming the chip.

    None means that `read_events` has to take the size from the events, or from its caller.
    """
    with opened(Path(path)) as stream:
        return stream.size


def read_events(
    path: AnyPath,
    width: int | None = None,
    height: int | None = None,
    *,
    time_unit: str | None = None,
) -> Events:
    """Read a recording in any format of `EVENT_SUFFIXES`.

    The sensor's size is the caller's, else the file's, else the least that holds the events.
    `time_unit` is "s", "ms", "us" or "ns", for a text or array file that states none.

    Raises:
        InputError: If the file is missing, damaged or ambiguous.
    """
    return read_with_stated_size(path, width, height, time_unit=time_unit)[0]


def read_with_stated_size(
    path: AnyPath,
    width: int | None = None,
    height: int | None = None,
    *,
    time_unit: str | None = None,
) -> tuple[Events, Sensor | None]:
    """`read_events` and `stated_size`, from one opening of the file."""
    path = path if isinstance(path, Path) else Path(path)
    with opened(path) as stream:
        width, height = _chosen_size(stream.size, width, height)
        checks.event_count(stream.claimed_events)
        parts: list[Events] = []
        for block in timed_blocks(stream, _WHOLE_BLOCK_EVENTS, time_unit):
            if parts:
                _check_fits(path, sum(map(len, parts)) + len(block.t))
            parts.append(Events(*block, width, height, path))
        events = Events.join(parts) if parts else Events([], [], [], [], width, height, path)
        return events, stream.size


def iter_events(
    path: AnyPath,
    chunk_events: int = 2**20,
    width: int | None = None,
    height: int | None = None,
    *,
    time_unit: str | None = None,
) -> Iterator[Events]:
    """Go through a recording in bounded memory. The chunks, joined, equal `read_events`.

    Every chunk but the last has `chunk_events` events, and all have the same sensor size. If
    neither the caller nor the file states that size, a long file is read once more to find it.
    """
    path = Path(path)
    chunk_events = checks.positive(chunk_events, "chunk_events")
    block_events = min(max(chunk_events, _LEAST_BLOCK_EVENTS), _WHOLE_BLOCK_EVENTS)
    with opened(path) as stream:
        width, height = _chosen_size(stream.size, width, height)

        def parts() -> Iterator[Events]:
            blocks = timed_blocks(stream, block_events, time_unit)
            return (Events(*block, width, height, path) for block in blocks)

        kept: list[Events] = []
        if width is None or height is None:
            (width, height), kept = _measured(parts(), _KEPT_BLOCKS * block_events)
        sized = (Events(each.t, each.x, each.y, each.p, width, height, path) for each in kept)
        yield from _in_order(sized if kept else parts(), chunk_events)


def _measured(parts: Iterator[Events], most_kept: int) -> tuple[Sensor, list[Events]]:
    """The size that holds all the parts, and the parts themselves if they have few events."""
    width, height, count, kept = 1, 1, 0, []
    for part in parts:
        width, height, count = max(width, part.width), max(height, part.height), count + len(part)
        kept.append(part)
        if count > most_kept:
            kept.clear()
    return (width, height), kept


def _check_fits(path: Path, events: int) -> None:
    checks.event_count(events)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"over {MAX_FILE_BYTES >> 30} GiB is too much at once: use iter_events")


def _chosen_size(
    stated: Sensor | None, width: int | None, height: int | None
) -> tuple[int | None, int | None]:
    if stated is None:
        return width, height
    return stated[0] if width is None else width, stated[1] if height is None else height


def _in_order(parts: Iterator[Events], chunk_events: int) -> Iterator[Events]:
    """Cut parts, which may overlap a little in time, into equal chunks that do not."""
    held: list[Events] = []
    count = 0
    first_us = given_us = None
    for part in parts:
        if given_us is not None and part.t[0] < given_us:
            raise InputError(
                f"the event at t = {part.t[0]} comes over {_REORDER_EVENTS:,} events too late to "
                "be sorted in a stream: use read_events, and write_events to save them in order"
            )
        first_us = int(part.t[0]) if first_us is None else first_us
        checks.duration(first_us, int(part.t[-1]))
        held.append(part)
        count += len(part)
        while count >= chunk_events + _REORDER_EVENTS:
            ready = Events.join(held)
            held, count = [ready[chunk_events:]], count - chunk_events
            given_us = ready.t[chunk_events - 1]
            yield ready[:chunk_events]
    if held:
        ready = Events.join(held)
        for start in range(0, count, chunk_events):
            yield ready[start : start + chunk_events]
