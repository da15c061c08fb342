"""A diagnosis for each frame of an alarm, in memory that does not grow."""

from collections.abc import Callable

import numpy as np

from gen1c_mdd.alarms import Panel
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.diagnosis import places, whole_sensor
from gen1c_mdd.diagnosis.evidence import Evidence
from gen1c_mdd.diagnosis.findings import KINDS, UNRECOGNISED, Diagnosis, Finding
from gen1c_mdd.gauges import COLUMNS, Maps, named
from gen1c_mdd.recordings import Frames

REMEMBERED_FRAMES = 128
REFRESH_FRAMES = 4  # fewer than a flood lasts
Layer = Callable[[], tuple[int, float] | tuple[None, None]]


class Diagnoser:
    """Follows one recording. Findings are made anew when a branch joins, and every few frames."""

    def __init__(self, panel: Panel, pitch: int) -> None:
        self._panel, self._pitch = panel, pitch
        self._holds: dict[str, int] = dict(zip(panel.names, panel.holds.tolist(), strict=True))
        self._readings, self._end = np.empty((0, COLUMNS), np.float32), 0
        self.clear()

    def clear(self) -> None:
        """The alarm has ended."""
        self._found: dict[str, tuple[Finding, int]] = {}  # each with the frame at which it lapses
        self._raised: set[str] = set()
        self._onset: int | None = None
        self._eager_until = 0

    def remember(self, readings: Floats) -> None:
        """Take in the readings of the recording's next frames."""
        self._readings = np.concatenate([self._readings[-REMEMBERED_FRAMES:], readings])
        self._end += len(readings)

    def diagnose(
        self,
        position: int,
        frame: Frames,
        maps: Maps,
        values: dict[str, float],
        state: dict[str, tuple[int, int]],
        layer: Layer,
    ) -> Diagnosis:
        """For one of the frames last remembered.

        Args:
            state: `left` and `runs` of `Sums`, for the branches whose alarms stand.
        """
        if self._onset is None:
            self._onset = position + 1 - _age(maps, state)
        if state.keys() - self._raised:
            self._eager_until = position + REFRESH_FRAMES
        self._raised = set(state)
        branches = tuple(sorted(state, key=values.__getitem__, reverse=True))
        if position < self._eager_until or position % REFRESH_FRAMES == 0:
            stop = len(self._readings) - (self._end - position - 1)
            readings = named(self._readings[max(stop - REMEMBERED_FRAMES, 0) : stop])
            runs = {name: run for name, (_, run) in state.items()}
            self._refresh(Evidence(self._panel, frame, maps, readings, runs, self._pitch), position)
            self._layer = layer()
        findings = tuple(each for each, _ in self._found.values()) or (
            Finding(UNRECOGNISED, branches[0], {"times_allowance": values[branches[0]]}),
        )
        quiet = min(self._holds[name] - left for name, (left, _) in state.items())
        return Diagnosis(findings, self._onset, position - quiet, branches, *self._layer)

    def _refresh(self, evidence: Evidence, position: int) -> None:
        thinned = whole_sensor.floor_is_gone(evidence)
        self._note(whole_sensor.rate_shift(evidence, thinned), position)
        shift = self._found.get("event_rate_shift")
        factor = shift[0].size["factor"] if shift else 1
        fresh = whole_sensor.order_faults(evidence) + whole_sensor.noise(evidence)
        fresh += whole_sensor.dead_polarity(evidence)
        fresh += places.loud_pixels(evidence, amplified=factor > 1)
        if thinned or factor <= 0.5:  # Every quiet region is then silent.
            self._found.pop("spatial_dropout", None)
        else:
            fresh += places.silent_pixels(evidence)
        self._note(fresh, position)

    def _note(self, fresh: list[Finding], position: int) -> None:
        """A finding stays for as long as its branch's alarm would without new evidence."""
        found = {kind: entry for kind, entry in self._found.items() if position < entry[1]}
        for each in fresh:
            found[each.kind] = each, position + self._holds[each.branch] + REFRESH_FRAMES
        self._found = {kind: found[kind] for kind in KINDS if kind in found}


def _age(maps: Maps, state: dict[str, tuple[int, int]]) -> int:
    """The frames from a fault's first to its alarm. Silence is old by the time that it counts."""
    ages = [run for _, run in state.values()]
    if state.keys() & {"dead", "silence"}:
        ages.append(places.silent_square(maps)[1])
    return max(ages)
