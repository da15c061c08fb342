"""Frames from a live source's chunks of events."""

from collections.abc import Iterator

import numpy as np

from gen1c_mdd.recordings import BINS, CHANNELS, FRAME_US, MAX_COUNT, Frames
from gen1c_mdd.recordings.frames import BIN_US
from gen1c_mdd.recordings.kernels import count_into_bins
from snncore.errors import InputError
from snncore.events import Events
from snncore.events.limits import MAX_EMPTY_WINDOWS

_EDGES_US = BIN_US * np.arange(BINS + 1, dtype=np.int64)


class Framer:
    """Counts events into full-size frames, from the first time that it is told of."""

    def __init__(self, width: int, height: int) -> None:
        self._places = np.arange(width, dtype=np.int64), np.arange(height, dtype=np.int64)
        self._frame = np.zeros((1, CHANNELS, height, width), np.uint8)
        self._start_us: int | None = None  # of the frame that is being filled
        self._now_us = 0

    def add(self, events: Events) -> Iterator[Frames]:
        """Each frame `[1, 20, H, W]` that these events complete."""
        height, width = self._frame.shape[2:]
        if (events.width, events.height) != (width, height):
            raise InputError(
                f"the events are from a sensor of {events.width}×{events.height}, but "
                f"{width}×{height} is expected; make them with that width and height"
            )
        if not len(events):
            return
        start_us = self._move(int(events.t[0]), int(events.t[-1]))
        while True:
            edges = events.t.searchsorted(start_us + _EDGES_US)
            columns = events.x, events.y, events.p
            count_into_bins(self._frame, *columns, edges, *self._places, MAX_COUNT)
            if edges[-1] == len(events):
                return
            start_us += FRAME_US
            yield self._finished(start_us)

    def advance(self, time_us: int) -> Iterator[Frames]:
        """Each frame that is complete, given that all events before `time_us` have come."""
        if not isinstance(time_us, int | np.integer):
            raise InputError(f"the time is {time_us!r}; give whole microseconds")
        time_us = int(time_us)  # A camera's 32-bit time would overflow below.
        start_us = self._move(time_us, time_us)
        for end_us in range(start_us + FRAME_US, time_us + 1, FRAME_US):
            yield self._finished(end_us)

    def _move(self, first_us: int, last_us: int) -> int:
        start_us = first_us if self._start_us is None else self._start_us
        if self._start_us is not None and first_us < self._now_us:
            raise InputError(
                f"the time goes back from {self._now_us:,} to {first_us:,} µs; push events in "
                "order, and take a new watcher when the camera's clock restarts"
            )
        if last_us - start_us > MAX_EMPTY_WINDOWS * FRAME_US:
            raise InputError(
                f"the time jumps by {(last_us - start_us) / 1e6:,.0f} s, over the limit of "
                f"{MAX_EMPTY_WINDOWS:,} frames at once; look for a damaged time"
            )
        self._start_us, self._now_us = start_us, last_us
        return start_us

    def _finished(self, end_us: int) -> Frames:
        frame, self._frame, self._start_us = self._frame, np.zeros_like(self._frame), end_us
        return frame
