"""A monitor's own watchers on many variants of one excerpt. The host sees only new frames."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from torch import Tensor

from gen1c_mdd.benchmark.passes import updated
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
    latest: Features = field(init=False)

    def features(self, frames: Frames) -> Features:
        return self.latest

    def membranes(self, frame: Frames) -> list[Tensor]:
        return self.host.membranes(frame)

    def fingerprint(self) -> str:
        return self.host.fingerprint()


class Watchers:
    """One for each detector, which are given the host's features along with the frames."""

    def __init__(self, monitor: Monitor) -> None:
        self.host, self._shared = monitor.host, _SharedHost(monitor.host)
        sharing = replace(monitor, host=self._shared)
        self._fitted = {id(each): each for each in (sharing, *sharing.panels.values())}
        self._each = {name: sharing.watcher(key) for name, key in DETECTORS.items()}

    def judge(self, frames: Frames, features: Features) -> dict[str, list[Verdict]]:
        self._shared.latest = features
        return {name: watcher.judge(frames) for name, watcher in self._each.items()}

    def copy(self) -> "Watchers":
        """With a state of its own, and the same fitted parts."""
        twin = copy.copy(self)
        twin._each = copy.deepcopy(self._each, dict(self._fitted))
        return twin


class Bench:
    """Watchers that have seen the recording up to the excerpt. Each trial goes on from copies."""

    def __init__(self, excerpt: Excerpt, clean: Features, watchers: Watchers) -> None:
        self.excerpt, self._clean, self._watchers = excerpt, clean, watchers

    def watch(self, faults: Sequence[Fault]) -> tuple[Mask, dict[str, list[Verdict]]]:
        """The frames that each fault changed, `[faults, n]`, and each detector's verdicts."""
        watchers = self._watchers.copy()
        verdicts: dict[str, list[Verdict]] = {name: [] for name in DETECTORS}
        changes = []
        for rows, frames, changed in self.excerpt.chunks(faults):
            changes.append(changed)
            features = updated(watchers.host, self._clean[rows], frames, np.asarray(changed.any(0)))
            for name, found in watchers.judge(frames, features).items():
                verdicts[name] += found
        return np.hstack(changes), verdicts
