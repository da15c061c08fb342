"""A stream of verdicts as a list of alarms and a timeline, in memory that does not grow."""

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.diagnosis.findings import UNRECOGNISED, Diagnosis, Finding, Mask
from gen1c_mdd.monitor.verdict import Verdict
from gen1c_mdd.recordings import FRAME_S

Change = Literal["raised", "changed", "recovered"]

KEPT_ALARMS = 100
TIMELINE_POINTS = 2048
SETTLING_FRAMES = 8  # The last diagnoses of an alarm may mix in frames from after its fault.
NEAR_PEAK = 0.8
LASTING_SHARE, LASTING_FRAMES = 0.1, 20  # Either will do; the share is of the longest finding.


@dataclass
class Episode:
    """One alarm, with frames counted from 0.

    Attributes:
        onset: Where its fault seems to have begun.
        raised: Its first frame.
        last_evidence: Where its fault was last seen.
        recovered: The first frame without it, or None while it stands.
        diagnosis: From shortly before its last evidence.
        named_at: The frame at which each kind was first named.
    """

    onset: int
    raised: int
    last_evidence: int
    recovered: int | None = None
    diagnosis: Diagnosis | None = None
    named_at: dict[str, int] = field(default_factory=dict)
    _present: tuple[str, ...] = field(default=(), repr=False)
    _kept: dict[str, Finding] = field(default_factory=dict, repr=False)
    _peaks: dict[str, float] = field(default_factory=dict, repr=False)
    _spells: dict[str, tuple[int, int, int]] = field(default_factory=dict, repr=False)
    _frames: Counter[str] = field(default_factory=Counter, repr=False)
    _recent: deque[tuple[Diagnosis, dict[str, float]]] = field(
        default_factory=lambda: deque(maxlen=SETTLING_FRAMES), repr=False
    )

    @property
    def findings(self) -> list[Finding]:
        """One of each kind that lasted, or is still there. "Unrecognised" gives way to a name.

        Each is the latest; or, since maps shrink as a fault ends, the latest near its peak.
        """
        least = min(LASTING_SHARE * max(self._frames.values(), default=0), LASTING_FRAMES)
        kinds = {kind for kind, frames in self._frames.items() if frames >= least}
        if self.recovered is None:
            kinds.update(self._present)
        lasting = [each for kind, each in self._kept.items() if kind in kinds]
        return [each for each in lasting if each.kind != UNRECOGNISED] or lasting

    def add(self, verdict: Verdict) -> bool:
        """Take in a frame of the alarm. Returns whether it brings a new kind of fault."""
        if (diagnosis := verdict.diagnosis) is None:
            self.last_evidence = verdict.frame
            return False
        new = {each.kind: each for each in diagnosis.findings if each.kind not in self._kept}
        self._kept |= new
        self.named_at |= dict.fromkeys(new, verdict.frame)
        self._present = diagnosis.kinds
        self._frames.update(self._present)
        self.last_evidence = diagnosis.last_evidence
        if diagnosis.last_evidence == verdict.frame:
            self._recent.append((diagnosis, verdict.branches))
            self._settle(*self._recent[0])
        return bool(new.keys() - {UNRECOGNISED})

    def _settle(self, diagnosis: Diagnosis, branches: dict[str, float]) -> None:
        self.diagnosis = diagnosis
        # All branches, since a fading finding may pass to another whose alarm lasts longer.
        self._peaks = {name: max(self._peaks.get(name, 0), x) for name, x in branches.items()}
        for each in diagnosis.findings:
            near_peak = branches[each.branch] >= NEAR_PEAK * self._peaks[each.branch]
            if each.pixels is None or (self._steadiest(each.kind, each.pixels) and near_peak):
                self._kept[each.kind] = each

    def _steadiest(self, kind: str, pixels: Mask) -> bool:
        """Whether the map has never gone longer without shrinking. Parts of it may revive first."""
        area, (most, frames, longest) = np.count_nonzero(pixels), self._spells.get(kind, (0, 0, 0))
        if area < NEAR_PEAK * most:
            most = frames = 0
        self._spells[kind] = max(most, int(area)), frames + 1, max(longest, frames + 1)
        return frames + 1 >= longest


class Log:
    """Give `add` each verdict of one recording.

    Attributes:
        frames, alarm_frames, alarms: How many there have been.
        episodes: The latest 100 alarms.
        names: Of the branches.
        step: The frames in each point of `timeline`. It doubles whenever the points run out.
    """

    def __init__(self) -> None:
        self.frames = self.alarm_frames = self.alarms = 0
        self.episodes: deque[Episode] = deque(maxlen=KEPT_ALARMS)
        self.names: tuple[str, ...] = ()
        self.step = 1
        self._peaks = np.empty((0, 1))

    @property
    def standing(self) -> Episode | None:
        return self.episodes[-1] if self.episodes and self.episodes[-1].recovered is None else None

    @property
    def timeline(self) -> Doubles:
        """`[points, B + 1]`: each branch's peak, and 1 if there was an alarm."""
        return self._peaks[: -(-self.frames // self.step)]

    def add(self, verdict: Verdict) -> Change | None:
        """Returns what this frame changes, if anything."""
        self._plot(verdict)
        self.frames += 1
        self.alarm_frames += verdict.alarm
        if episode := self.standing:
            if verdict.alarm:
                return "changed" if episode.add(verdict) else None
            episode.recovered = verdict.frame
            return "recovered"
        if not verdict.alarm:
            return None
        onset = verdict.diagnosis.onset if verdict.diagnosis else verdict.frame
        self.episodes.append(Episode(onset, verdict.frame, verdict.frame))
        self.episodes[-1].add(verdict)
        self.alarms += 1
        return "raised"

    def summary(self) -> str:
        count = {0: "no alarm", 1: "1 alarm"}.get(self.alarms, f"{self.alarms:,} alarms")
        lasting = f", standing for {self.alarm_frames * FRAME_S:,.2f} s" if self.alarms else ""
        return f"{count} in {self.frames * FRAME_S:,.2f} s{lasting}"

    def _plot(self, verdict: Verdict) -> None:
        if not self.frames:
            self.names = tuple(verdict.branches)
            self._peaks = np.full((TIMELINE_POINTS, len(self.names) + 1), -np.inf)
        if self.frames == self.step * TIMELINE_POINTS:
            halved = np.maximum(self._peaks[::2], self._peaks[1::2])
            self._peaks = np.vstack([halved, np.full_like(halved, -np.inf)])
            self.step *= 2
        point = self._peaks[self.frames // self.step]
        np.maximum(point, [*verdict.branches.values(), verdict.alarm], out=point)
