"""Counting events into frames."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events import checks
from snncore.events.container import Events
from snncore.events.limits import (
    MAX_EMPTY_WINDOWS,
    MAX_EVENTS,
    MAX_FRAME_BYTES,
    MAX_SIDE,
    MAX_WINDOWS_PER_EVENT,
)

Frames = NDArray[np.int32]


def to_frames(
    events: Events,
    bins: int | None = None,
    by: Literal["count", "time"] = "count",
    *,
    window_us: int | None = None,
    start_us: int | None = None,
    downsample: int = 1,
) -> Frames:
    """Count every event once, into int32 frames `[T, 2, H, W]` with OFF in channel 0.

    Args:
        bins: The number of frames. Give this or `window_us`.
        by: How `bins` divide the events. "count" gives each frame `len(events) // bins` of them,
            and the last frame the remainder too. "time" cuts the microseconds from the first event
            to the last, both included, into equal parts.
        window_us: The length of each frame. The last frame is the one that holds the last event.
        start_us: Where the first window starts; by default at the first event.
        downsample: Sum squares of this many pixels a side. H and W are rounded up.
    """
    if window_us is not None and bins is None:
        window_us = checks.positive(window_us, "window_us")
        start_us = _first_window(events, start_us)
        count = (int(events.t[-1]) - start_us) // window_us + 1 if len(events) else 0
        frames = _zeros(events, count, downsample)
        starts = events.t.searchsorted(start_us + window_us * np.arange(count))
    elif bins is not None and window_us is None and start_us is None:
        frames = _zeros(events, checks.positive(bins, "bins"), downsample)
        starts = _bin_starts(events, int(bins), by)
    else:
        raise InputError("give either bins, or window_us with an optional start_us")
    _count(frames, events, starts, downsample)
    return frames


def iter_frames(
    chunks: Iterable[Events], window_us: int, *, start_us: int | None = None, downsample: int = 1
) -> Iterator[Frames]:
    """Yield one frame `[2, H, W]` per window of a stream, as `to_frames` gives for the whole.

    Only one frame is held at a time, however long the stream and its silences are.
    """
    window_us = checks.positive(window_us, "window_us")
    filled = filter(len, chunks)
    if (first := next(filled, None)) is None:
        return
    last_us = _first_window(first, start_us)
    frame, counted, end_us = _zeros(first, 1, downsample), 0, last_us + window_us
    for chunk in chain([first], filled):
        _check_continues(chunk, first, last_us)
        check_silences(chunk, last_us, window_us)
        last_us, rest = int(chunk.t[-1]), chunk
        while True:
            inside = rest.between(None, end_us)
            if (counted := counted + len(inside)) > MAX_EVENTS:
                raise _error(chunk, f"over {MAX_EVENTS:,} events in one window: shorten window_us")
            _count(frame, inside, np.zeros(1, np.int64), downsample)
            if last_us < end_us:
                break
            yield frame[0]
            rest = rest[len(inside) :]
            frame, counted, end_us = _zeros(chunk, 1, downsample), 0, end_us + window_us
    yield frame[0]


def _bin_starts(events: Events, bins: int, by: str) -> NDArray[np.int64]:
    """The position of each bin's first event."""
    if by not in ("count", "time"):
        raise InputError(f"by is {by!r}, but must be 'count' or 'time'")
    index = np.arange(bins)
    if by == "count" or not len(events):
        return index * (len(events) // bins)
    # ceil(index * span / bins), in two parts so that the product stays within int64.
    whole, part = divmod(events.duration_us + 1, bins)
    edges_us: NDArray[np.int64] = events.t[0] + index * whole - (-index * part) // bins
    return events.t.searchsorted(edges_us)


def _first_window(events: Events, start_us: int | None) -> int:
    if not len(events):
        return 0
    first_us = int(events.t[0])
    if start_us is not None and start_us > first_us:
        raise _error(
            events,
            f"start_us = {start_us} would lose the events from t = {first_us}: "
            "cut them off first, with between",
        )
    return first_us if start_us is None else int(start_us)


def _zeros(events: Events, count: int, downsample: int) -> Frames:
    downsample = checks.positive(downsample, "downsample", MAX_SIDE)
    height, width = -(-events.height // downsample), -(-events.width // downsample)
    if (size := count * 2 * height * width * 4) > MAX_FRAME_BYTES:
        raise _error(
            events,
            f"{count:,} frames of {width}×{height} take {size / 2**30:,.1f} GiB, over the limit of "
            f"{MAX_FRAME_BYTES // 2**30}: ask for fewer, downsample, or use iter_frames",
        )
    return np.zeros((count, 2, height, width), np.int32)


def _count(frames: Frames, events: Events, starts: NDArray[np.int64], downsample: int) -> None:
    from snncore.events.kernels import count_events

    count_events(frames, events.x, events.y, events.p, starts, int(downsample))


def _check_continues(chunk: Events, first: Events, last_us: int) -> None:
    if (chunk.width, chunk.height) != (first.width, first.height):
        raise _error(
            chunk,
            f"a chunk of {chunk.width}×{chunk.height} follows one of "
            f"{first.width}×{first.height}: give all chunks the same size",
        )
    if chunk.t[0] < last_us:
        raise _error(
            chunk,
            f"a chunk starts at t = {chunk.t[0]}, before the last one ends at {last_us}: "
            "give chunks in order of time",
        )


def check_silences(chunk: Events, last_us: int, window_us: int) -> None:
    limit_us = MAX_EMPTY_WINDOWS * window_us
    if (span_us := int(chunk.t[-1]) - last_us) <= limit_us:
        return
    if (silence_us := int(np.diff(chunk.t, prepend=last_us).max())) > limit_us:
        raise _error(
            chunk,
            f"a silence of {silence_us / 1e6:,.0f} s means {silence_us // window_us:,} empty "
            f"frames, over the limit of {MAX_EMPTY_WINDOWS:,}: look for a damaged time, or "
            "lengthen window_us",
        )
    if span_us > limit_us + MAX_WINDOWS_PER_EVENT * window_us * len(chunk):
        raise _error(
            chunk,
            f"{len(chunk):,} events over {span_us / 1e6:,.0f} s mean {span_us // window_us:,} "
            "frames, nearly all empty: look for a wrong unit of time, or lengthen window_us",
        )


def _error(events: Events, message: str) -> InputError:
    return InputError(f"{events.path}: {message}" if events.path else message)
