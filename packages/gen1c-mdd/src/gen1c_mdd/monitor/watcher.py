"""Verdicts on the frames of one recording, as they arrive."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from gen1c_mdd.alarms import MDD_BRANCHES
from gen1c_mdd.descriptors.history import History
from gen1c_mdd.detectors.blas import one_blas_thread
from gen1c_mdd.detectors.windows import window_means
from gen1c_mdd.monitor.framer import Framer
from gen1c_mdd.monitor.verdict import Verdict
from gen1c_mdd.recordings import Frames, Recording
from snncore.events import Events

if TYPE_CHECKING:
    from gen1c_mdd.monitor.monitor import Monitor


class Watcher(ABC):
    """The state of one recording or live stream. `Monitor.watcher` makes one."""

    def __init__(self, monitor: "Monitor") -> None:
        self._monitor, self._history = monitor, History()
        self._framer = Framer(monitor.width, monitor.height)
        self._window: list[Sequence[float]] = []
        self._latest: Verdict | None = None

    def push(self, chunk: Frames | Events) -> list[Verdict]:
        """Verdicts for a frame `[20, H, W]`, frames `[n, 20, H, W]`, or the next `Events`.

        Events give a verdict for each frame that they complete, which may be none.
        """
        if isinstance(chunk, Events):
            return self._push_each(self._framer.add(chunk))
        if np.ndim(chunk) == 4 and not len(chunk):
            return []
        recording = self._monitor.open(chunk[None] if np.ndim(chunk) == 3 else chunk)
        return [verdict for frames in recording.chunks() for verdict in self.judge(frames)]

    def advance(self, time_us: int) -> list[Verdict]:
        """Say that all events before this time were pushed, so that a silent camera is judged."""
        return self._push_each(self._framer.advance(time_us))

    @abstractmethod
    def judge(self, frames: Frames) -> list[Verdict]:
        """As `push`, for frames that `Monitor.open` has checked and downsampled."""

    def to_the_end(self, recording: Recording) -> Iterator[Verdict]:
        """The verdicts of a whole recording that `Monitor.open` gave."""
        verdicts = (verdict for chunk in recording.chunks() for verdict in self.judge(chunk))
        yield from (verdict for verdict, _ in pairwise(verdicts))
        if last := self.last_verdict():
            yield last

    def last_verdict(self) -> Verdict | None:
        """The latest verdict if the recording ends here, when half a window counts as one."""
        return self._latest and self._closed(self._latest)

    def _push_each(self, frames: Iterable[Frames]) -> list[Verdict]:
        return [verdict for frame in frames for verdict in self.push(frame)]

    def _position(self) -> int:
        return self._latest.frame + 1 if self._latest else 0

    def _windowed(self, verdict: Verdict, *averaged: float) -> Verdict:
        self._window.append(averaged)
        if len(self._window) == self._monitor.rule.window:
            verdict = self._closed(verdict)
            self._window.clear()
        self._latest = verdict
        return verdict

    def _closed(self, verdict: Verdict) -> Verdict:
        for means in window_means(self._window, self._monitor.rule.window).tolist():
            verdict = self._with_means(verdict, means)
        return verdict

    def _with_means(self, verdict: Verdict, means: Sequence[float]) -> Verdict:
        return replace(verdict, window_score=means[0])


class WindowWatcher(Watcher):
    """The paper's MDD, which decides at the end of each window."""

    def judge(self, frames: Frames) -> list[Verdict]:
        descriptors = self._history.describe(self._monitor.host.features(frames))
        with one_blas_thread():
            branches = self._monitor.detector.branches(descriptors)
        ranks = self._monitor.detector.organization_ranks(descriptors)
        return list(map(self._next, branches.tolist(), ranks.tolist()))

    def _next(self, branches: Sequence[float], rank: float) -> Verdict:
        alarm = bool(self._latest and self._latest.alarm)
        named = dict(zip(MDD_BRANCHES, branches, strict=True))
        verdict = Verdict(self._position(), max(branches), named, None, None, alarm)
        return self._windowed(verdict, verdict.score, rank)

    def _with_means(self, verdict: Verdict, means: Sequence[float]) -> Verdict:
        (score, rank), rule = means, self._monitor.rule
        alarm = score > rule.threshold or rank > rule.rank_threshold
        return replace(verdict, window_score=score, window_rank=rank, alarm=alarm)
