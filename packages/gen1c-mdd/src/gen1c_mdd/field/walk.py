"""One pass of the host over a clean recording, which serves its trials and its false alarms."""

import numpy as np

from gen1c_mdd.benchmark.store import Arrays
from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.history import History
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.faults.excerpt import Excerpt
from gen1c_mdd.field.watching import Bench, Watchers
from gen1c_mdd.monitor import Monitor
from gen1c_mdd.recordings import Frames, Recording


class Walk:
    """Goes only forward: ask for benches in the order of their onsets, and then `finish`.

    It moves by whole chunks, so that no result depends on where else it has stopped.
    """

    def __init__(self, monitor: Monitor, recording: Recording) -> None:
        self.monitor, self.recording = monitor, recording
        self._chunks = recording.chunks()
        self._chunk, self._position = next(self._chunks, None), 0
        self._ahead: Features | None = None  # from `_position` on, as far as the host has come
        self._watchers, self._history = Watchers(monitor), History()
        self._mdd: list[Doubles] = []

    def bench(self, excerpt: Excerpt) -> Bench:
        assert excerpt.first >= self._position
        while self._chunk is not None and self._position + len(self._chunk) <= excerpt.first:
            self._watchers.judge(self._chunk, self._features(self._chunk))
            self._step(self._chunk)
        watchers, lead = self._watchers.copy(), excerpt.first - self._position
        if self._chunk is not None and lead:
            watchers.judge(self._chunk[:lead], self._features(self._chunk[:lead]))
        clean = [self._features(each.frames, lead + each.rows.start) for each in excerpt.chunks([])]
        return Bench(excerpt, Features.join(clean), watchers)

    def finish(self) -> Arrays:
        """MDD's `branches` and organization `ranks` for the whole recording."""
        while self._chunk is not None:
            self._step(self._chunk)
        rows = np.concatenate(self._mdd)
        return {"branches": rows[:, :-1], "ranks": rows[:, -1]}

    def _step(self, chunk: Frames) -> None:
        described, mdd = self._history.describe(self._features(chunk)), self.monitor.detector
        self._mdd += [np.column_stack([mdd.branches(described), mdd.organization_ranks(described)])]
        self._ahead = self._ahead and self._ahead[len(chunk) :]
        self._chunk, self._position = next(self._chunks, None), self._position + len(chunk)

    def _features(self, frames: Frames, start: int = 0) -> Features:
        """Of frames that begin `start` after the position. All before them have been asked for."""
        parts = [self._ahead] if self._ahead else []
        if len(unseen := frames[sum(map(len, parts)) - start :]):
            parts.append(self.monitor.host.features(unseen))
        self._ahead = Features.join(parts)
        return self._ahead[start : start + len(frames)]
