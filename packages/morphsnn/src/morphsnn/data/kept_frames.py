"""Frames made while recordings are checked, so that those recordings are decoded only once."""

import math
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from morphsnn.data.frame_file import narrowed
from morphsnn.data.recordings import placed
from morphsnn.data.samples import Sample, events_of
from morphsnn.framing import AnyFraming, Framing
from snncore.events import Events

MOST_BYTES = 256 << 20
ENTRY_BYTES = 300
# Nothing has yet judged the sensor's size or the settings, and either may be absurd.
MOST_VALUES = 1 << 23


class KeptFrames:
    """Holds frames up to `MOST_BYTES`. What it lacks is decoded again, with the same result.

    `plan(width, height)` is the likely framing, if no recording is larger than that.
    """

    def __init__(self, plan: Callable[[int, int], AnyFraming]) -> None:
        self._plan, self._lock = plan, threading.Lock()
        self._sensor, self._bytes = (0, 0), 0
        self._framing: AnyFraming | None = None
        self._frames: dict[tuple[Path, tuple[int, int] | None], NDArray[Any]] = {}

    def keep(self, inside: Sequence[Sample], events: Events, is_stated: bool) -> None:
        """Frame the samples that share these events. Several threads may call it at once."""
        framing = self._framing_with(events)
        if self._bytes >= MOST_BYTES or not isinstance(framing, Framing):
            return
        events = placed(events, is_stated, framing)
        values = max(math.prod(framing.shape), framing.bins * framing.width * framing.height)
        if values > MOST_VALUES or not framing.fits(events):
            return
        for sample in inside:
            frames = narrowed(framing.frames(events_of(sample, events)))
            with self._lock:
                if self._bytes >= MOST_BYTES or framing != self._framing:
                    return
                self._frames[sample.path, sample.span_us] = frames
                self._bytes += frames.nbytes + ENTRY_BYTES

    def take(self, sample: Sample, framing: AnyFraming) -> NDArray[Any] | None:
        """Give up the sample's frames, which may be of a narrower type than the framing's."""
        if framing != self._framing:
            self._frames.clear()
        return self._frames.pop((sample.path, sample.span_us), None)

    def _framing_with(self, events: Events) -> AnyFraming | None:
        with self._lock:
            sensor = max(self._sensor[0], events.width), max(self._sensor[1], events.height)
            if sensor != self._sensor and (framing := self._plan(*sensor)) != self._framing:
                self._framing, self._frames, self._bytes = framing, {}, 0
            self._sensor = sensor
            return self._framing
