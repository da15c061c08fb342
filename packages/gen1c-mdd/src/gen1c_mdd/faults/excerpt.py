"""A stretch of one recording, in memory, with a place for a fault and time to recover."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from gen1c_mdd.corruptions import changed_frames
from gen1c_mdd.drives import Drive
from gen1c_mdd.faults.base import EventFault, Fault, FrameFault, Mask
from gen1c_mdd.recordings import BINS, FRAME_US, MAX_COUNT, Frames, Recording
from gen1c_mdd.recordings.downsampling import Downsampled
from gen1c_mdd.recordings.frames import BIN_US
from gen1c_mdd.recordings.raw import EventRecording, places_in_frame
from snncore.events import Events

MARGIN = 2  # frames on either side of a fault, for the events that jitter moves out of it


class Chunk(NamedTuple):
    """`changed` is `[faults, n]`: the frames that each fault really changed."""

    rows: slice
    frames: Frames
    changed: Mask


class Excerpt:
    """From `MARGIN` frames before `onset`, until as long after a fault as the fault lasts."""

    def __init__(
        self, recording: Recording, onset: int, fault_frames: int, rng: np.random.Generator
    ) -> None:
        self.recording, self.first, self._rng = recording, onset - MARGIN, rng
        self.shape = (fault_frames, *recording.frame_shape)
        self.frames = recording.take(range(self.first, onset + 2 * fault_frames))
        end, step = MARGIN + fault_frames, recording.chunk_length()
        self._reach = end + MARGIN
        self._edges = [0, *range(MARGIN, end, step), end]
        self._edges += [*range(self._reach, len(self.frames), step), len(self.frames)]

    @cached_property
    def events(self) -> Events:
        """Those within a fault's reach, on the frames' pixels. Time starts with the excerpt."""
        if (source := event_source(self.recording)) is None:
            return events_of(self.frames[: self._reach], self._rng)
        start_us, end_us = self.first * FRAME_US, (self.first + self._reach) * FRAME_US
        _, height, width = self.recording.frame_shape
        columns, rows = (places_in_frame(n, self.recording.downsample) for n in source.sensor_size)
        parts = [Events([], [], [], [], width, height)]
        for chunk in takewhile(lambda each: each.t[0] < end_us, filter(len, source.events())):
            part = chunk.between(start_us, end_us)
            x, y = columns[part.x], rows[part.y]
            kept = (x >= 0) & (y >= 0)
            parts += [
                Events(part.t[kept] - start_us, x[kept], y[kept], part.p[kept], width, height)
            ]
        return Events.join(parts)

    def chunks(self, faults: Sequence[Fault]) -> Iterator[Chunk]:
        """The excerpt with these faults, one on top of the other. One of events must be first."""
        made = [
            x.apply(self.events, MARGIN * FRAME_US) for x in faults if isinstance(x, EventFault)
        ]
        for start, stop in pairwise(self._edges):
            frames = self.frames[start:stop]
            changed = np.zeros((len(faults), len(frames)), np.bool_)
            for index, fault in enumerate(faults):
                before = frames
                if isinstance(fault, EventFault) and start < self._reach:
                    frames = frames_of(made[index], start, stop, self._cap)
                elif isinstance(fault, FrameFault) and MARGIN <= start < self._reach - MARGIN:
                    frames = fault.apply(before, start - MARGIN)
                if frames is not before:
                    changed[index] = changed_frames(before, frames)
            yield Chunk(slice(start, stop), frames, changed)

    @cached_property
    def _cap(self) -> int:
        return max(MAX_COUNT, int(self.frames.max()))


def event_source(recording: Recording) -> EventRecording | Drive | None:
    """What holds the recording's own events, or None if it exists only as frames."""
    whole = recording.whole if isinstance(recording, Downsampled) else recording
    return whole if isinstance(whole, EventRecording | Drive) else None


def events_of(frames: Frames, rng: np.random.Generator) -> Events:
    """Each count as an event at a random time of its bin. `frames_of` gives the frames back."""
    height, width = frames.shape[2:]
    parts = []
    for index, frame in enumerate(frames):
        cells = np.flatnonzero(frame != 0)
        cells = cells.repeat(frame.take(cells))
        channel, y, x = np.unravel_index(cells, frame.shape)
        t = (channel % BINS * BIN_US + rng.integers(BIN_US, size=len(cells))).astype(np.uint16)
        order = t.argsort(kind="stable")  # 16 bits hold a frame's microseconds, and sort fastest
        t_us = index * FRAME_US + t[order].astype(np.int64)
        parts.append(Events(t_us, x[order], y[order], channel[order] >= BINS, width, height))
    return Events.join(parts)


def frames_of(events: Events, start: int, stop: int, cap: int = MAX_COUNT) -> Frames:
    """These frames of events whose time 0 begins frame 0."""
    from gen1c_mdd.recordings.kernels import count_into_bins

    frames = np.zeros((stop - start, 2 * BINS, events.height, events.width), np.uint8)
    edges = events.t.searchsorted(BIN_US * np.arange(start * BINS, stop * BINS + 1))
    places = np.arange(events.width), np.arange(events.height)
    count_into_bins(frames, events.x, events.y, events.p, edges, *places, cap)
    return frames
