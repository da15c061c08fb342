"""The watcher that decides at every frame, and diagnoses its alarms."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gen1c_mdd.alarms import Sums
from gen1c_mdd.descriptors.history import Descriptors
from gen1c_mdd.detectors.blas import one_blas_thread
from gen1c_mdd.diagnosis import Diagnoser
from gen1c_mdd.gauges import Gauges
from gen1c_mdd.monitor.verdict import Verdict
from gen1c_mdd.monitor.watcher import Watcher
from gen1c_mdd.recordings import Frames

if TYPE_CHECKING:
    from gen1c_mdd.monitor.monitor import Monitor


class SequentialWatcher(Watcher):
    """`detector` names one of the monitor's panels."""

    def __init__(self, monitor: "Monitor", detector: str) -> None:
        super().__init__(monitor)
        self._panel, self._runs_host = monitor.panels[detector], detector != "input"
        self._readout = monitor.readout if detector == "membranes" else None
        pitch = monitor.downsample
        size = monitor.height // pitch, monitor.width // pitch
        if self._readout is not None:
            size = self._readout.size
            pitch = -(-monitor.width // size[1])
        self._gauges, self._diagnoser = Gauges(*size), Diagnoser(self._panel, pitch)
        self._sums = Sums.blank(len(self._panel.names))

    def judge(self, frames: Frames) -> list[Verdict]:
        frames, descriptors = self._observe(frames)
        panel, readings = self._panel, self._gauges.read(frames, keep_maps=True)
        self._diagnoser.remember(readings)
        with one_blas_thread():
            mdd = None if descriptors is None else self._monitor.detector.branches(descriptors)
            branches = panel.branches(readings, mdd)
        left, runs = self._sums.advance(branches, panel.thresholds, panel.holds)
        verdicts = []
        for index, standing in enumerate(left.tolist()):
            alarm = any(standing)
            values = dict(zip(panel.names, branches[index].tolist(), strict=True))
            position, score, diagnosis = self._position(), max(values.values()), None
            if alarm:
                rows = zip(panel.names, standing, runs[index].tolist(), strict=True)
                state = {name: (stands, run) for name, stands, run in rows if stands}
                seen = frames[index], self._gauges.maps(index)
                layer = partial(self._most_moved_layer, descriptors, index)
                diagnosis = self._diagnoser.diagnose(position, *seen, values, state, layer)
            elif self._latest and self._latest.alarm:
                self._diagnoser.clear()
            verdict = Verdict(position, score, values, None, None, alarm, diagnosis)
            verdicts.append(self._windowed(verdict, score))
        return verdicts

    def _observe(self, frames: Frames) -> tuple[Frames, Descriptors | None]:
        """What the gauges read, and what MDD does."""
        host = self._monitor.host
        if self._readout is not None:
            from gen1c_mdd.efficient.sampling import sampled_features  # It imports torch.

            features, samples = sampled_features(host, frames, [self._readout.layer])
            return self._readout.frames(samples), self._history.describe(features)
        return frames, self._history.describe(host.features(frames)) if self._runs_host else None

    def _most_moved_layer(
        self, descriptors: Descriptors | None, index: int
    ) -> tuple[int, float] | tuple[None, None]:
        if descriptors is None:
            return None, None
        squares = np.square(self._monitor.detector.reference.pooled(descriptors.phi[index]))
        sizes = 3 * np.array(descriptors.channels)
        shifts = np.sqrt(np.add.reduceat(squares, sizes.cumsum() - sizes) / sizes)
        return int(shifts.argmax()) + 1, float(shifts.max())
