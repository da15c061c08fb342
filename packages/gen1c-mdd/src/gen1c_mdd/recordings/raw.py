"""Events, counted into frames as they are read."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.recordings.base import Recording, digest, file_digest
from gen1c_mdd.recordings.downsampling import kept, reduced_shape
from gen1c_mdd.recordings.frames import BIN_US, BINS, FRAME_US, MAX_COUNT, Frames
from snncore.errors import InputError
from snncore.events import Events, iter_events
from snncore.events.formats.clock import unit_setting
from snncore.events.frames import check_silences

# A last frame that the events do not fill has empty bins, as a faulty one has, and is dropped.
# It is whole if the last event is this near its end.
_END_SLACK_US = 500
_CHUNK_EVENTS = 2**18


class EventRecording(Recording):
    """An event file or `Events`, as 50 ms frames of ten bins from the first event on."""

    def __init__(
        self, source: Path | Events, size: tuple[int, int], downsample: int, size_inferred: bool
    ) -> None:
        self.source, self._size = source, size
        self.downsample, self.size_inferred = downsample, size_inferred
        self.path = source if isinstance(source, Path) else source.path
        self.name = self.path.name if self.path else "events"
        self.frame_shape = reduced_shape(size, downsample, self.name)

    def __len__(self) -> int:
        return self._whole_frames(*self._span_us)

    @property
    def sensor_size(self) -> tuple[int, int]:
        return self._size

    def chunks(self, chunk_frames: int | None = None) -> Iterator[Frames]:
        from gen1c_mdd.recordings.kernels import count_into_bins

        step = self.chunk_length(chunk_frames)
        places = [places_in_frame(side, self.downsample) for side in self._size]
        edges_us = BIN_US * np.arange(step * BINS + 1, dtype=np.int64)
        frames = np.zeros((step, *self.frame_shape), np.uint8)
        given = 0
        for first_us, events in self._events():
            while True:
                edges = events.t.searchsorted(first_us + given * FRAME_US + edges_us)
                count_into_bins(frames, events.x, events.y, events.p, edges, *places, MAX_COUNT)
                if edges[-1] == len(events):
                    break
                yield frames
                frames, given = np.zeros(frames.shape, np.uint8), given + step
        self._span_us = first_us, int(events.t[-1])
        if left := len(self) - given:
            yield frames[:left]

    def events(self) -> Iterator[Events]:
        """The whole sensor's events, in chunks. Time starts at 0, with the first frame."""
        for first_us, each in self._events():
            yield Events(each.t - first_us, each.x, each.y, each.p, *self._size)

    def identity(self) -> str:
        if isinstance(self.source, Path):
            return digest(file_digest(self.source), self._size, self.downsample, *unit_setting())
        content = hashlib.sha256()
        for column in (self.source.t, self.source.x, self.source.y, self.source.p):
            content.update(column.data)
        return digest(content.hexdigest(), self._size, self.downsample)

    def timestamps_us(self) -> NDArray[np.int64]:
        return self._span_us[0] + super().timestamps_us()

    @cached_property
    def _span_us(self) -> tuple[int, int]:
        """The times of the first and the last event."""
        return max((first_us, int(events.t[-1])) for first_us, events in self._events())

    def _events(self) -> Iterator[tuple[int, Events]]:
        """At least one chunk of events, each with the time of the recording's first."""
        if isinstance(self.source, Path):
            chunks = iter_events(self.source, _CHUNK_EVENTS, *self._size)
        else:
            chunks = iter([self.source])
        first_us = None
        for events in filter(len, chunks):
            if first_us is None:
                first_us = last_us = int(events.t[0])
            check_silences(events, last_us, FRAME_US)
            last_us = int(events.t[-1])
            yield first_us, events
        if first_us is None:
            raise no_events(self.path or self.name)

    def _whole_frames(self, first_us: int, last_us: int) -> int:
        if count := (last_us - first_us + _END_SLACK_US) // FRAME_US:
            return count
        raise InputError(
            f"{self.path or self.name}: lasts {(last_us - first_us) / 1000:g} ms, less than one "
            f"frame of {FRAME_US // 1000} ms; give a longer recording, with times in microseconds"
        )


def no_events(name: Path | str) -> InputError:
    return InputError(f"{name}: holds no events; record it again, or leave it out")


def places_in_frame(side: int, downsample: int) -> NDArray[np.int64]:
    """For each pixel along a side, its place after downsampling, or -1."""
    places = np.full(side, -1, np.int64)
    places[kept(side, downsample)] = np.arange(side // downsample)
    return places
