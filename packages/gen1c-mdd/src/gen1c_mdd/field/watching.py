"""A monitor's own watchers on many variants of one excerpt. The host sees only new frames."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from gen1c_mdd.benchmark.passes import chunks_with_rows, updated
from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.faults import Fault
from gen1c_mdd.faults.base import Mask
from gen1c_mdd.faults.excerpt import Excerpt
from gen1c_mdd.field.scenarios import DETECTORS
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.monitor import Monitor, Verdict
from gen1c_mdd.recordings import Frames


@dataclass
class _SharedHost:
    """Answers each watcher with the features that were last put in."""

    host: Host
    latest: Features

    def features(self, frames: Frames) -> Features:
        return self.latest

    def membranes(self, frame: Frames) -> list[Tensor]:
        return self.host.membranes(frame)

    def fingerprint(self) -> str:
        return self.host.fingerprint()


class Bench:
    """Watchers that have seen the recording up to the excerpt. Each trial goes on from copies."""

    def __init__(self, monitor: Monitor, excerpt: Excerpt) -> None:
        self.excerpt, host = excerpt, monitor.host
        self._clean = Features.join([host.features(each.frames) for each in excerpt.chunks([])])
        self._shared = _SharedHost(host, self._clean)
        sharing = replace(monitor, host=self._shared)
        self._fitted = {id(each): each for each in (sharing, *sharing.panels.values())}
        self._watchers = {name: sharing.watcher(key) for name, key in DETECTORS.items()}
        for rows, chunk in chunks_with_rows(excerpt.recording):
            if rows.start >= excerpt.first:
                break
            frames = chunk[: excerpt.first - rows.start]
            self._shared.latest = host.features(frames)
            for watcher in self._watchers.values():
                watcher.judge(frames)

    def watch(self, faults: Sequence[Fault]) -> tuple[Mask, dict[str, list[Verdict]]]:
        """The frames that each fault changed, `[faults, n]`, and each detector's verdicts."""
        watchers, shared = copy.deepcopy(self._watchers, dict(self._fitted)), self._shared
        verdicts: dict[str, list[Verdict]] = {name: [] for name in watchers}
        changes = []
        for rows, frames, changed in self.excerpt.chunks(faults):
            changes.append(changed)
            stale = np.asarray(changed.any(0))
            shared.latest = updated(shared.host, self._clean[rows], frames, stale)
            for name, watcher in watchers.items():
                verdicts[name] += watcher.judge(frames)
        return np.hstack(changes), verdicts
