"""One detector's verdicts in one trial, held against the truth. Frames count from the excerpt's."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from gen1c_mdd.corruptions.base import runs
from gen1c_mdd.diagnosis import KINDS, UNRECOGNISED, Diagnosis
from gen1c_mdd.faults import Fault
from gen1c_mdd.faults.base import Mask
from gen1c_mdd.faults.excerpt import MARGIN
from gen1c_mdd.monitor import Log, Verdict
from gen1c_mdd.recordings import FRAME_S

ANSWERS = ("right", "partly", "wrong", "unrecognised", "missed")


def judged(
    verdicts: Sequence[Verdict],
    false_alarms: Mask,
    faults: Sequence[Fault],
    changed: Mask,
    grace_frames: int,
) -> dict[str, Any]:
    """The measures of a trial in which some frame `changed`.

    Args:
        false_alarms: Where this detector's alarm stands with no fault. It gets no credit there.
        grace_frames: How long after the last changed frame an alarm still counts as finding it.
    """
    first, last = np.flatnonzero(changed)[[0, -1]].tolist()
    alarms = np.array([each.alarm for each in verdicts])
    caused = np.flatnonzero(alarms & ~false_alarms).tolist()
    raised = next((frame for frame in caused if first <= frame <= last + grace_frames), None)
    named, shown = _kinds(verdicts[first:])
    kinds = {fault.kind for fault in faults}
    final = verdicts[last].diagnosis
    at = min(max(last - MARGIN, 0), faults[0].shape[0] - 1)
    found = {
        "alarms": runs(alarms),
        "delay_s": None,
        "recovery_s": None,
        "onset_error_s": None,
        "named": sorted(named),
        "answer": "missed",
        "answer_in_any_frame": "missed",
        "iou": _overlap(final, [fault.pixels(at) for fault in faults]),
        "sizes": _sizes(final, faults, at),
    }
    if raised is None:
        return found
    found |= {"answer": answer(named, kinds), "answer_in_any_frame": answer(shown, kinds)}
    found["delay_s"] = _seconds(raised + 1 - first)
    if caused[-1] < len(verdicts) - 1:
        found["recovery_s"] = _seconds(max(caused[-1] + 1 - last, 0))
    if diagnosis := verdicts[raised].diagnosis:
        found["onset_error_s"] = _seconds(diagnosis.onset - verdicts[first].frame)
    return found


def answer(named: Collection[str], kinds: Collection[str]) -> str:
    """For a fault that was found. Of a kind that has no name, "unrecognised" is what is right."""
    given, wanted = set(named) - {UNRECOGNISED}, set(kinds) & KINDS.keys()
    if given - wanted:
        return "wrong"
    if named and given == wanted:
        return "right"
    return "partly" if given else "unrecognised"


def _kinds(verdicts: Sequence[Verdict]) -> tuple[set[str], set[str]]:
    """Those in the log of alarms, and those that any single frame shows."""
    log = Log()
    for verdict in verdicts:
        log.add(verdict)
    logged = {finding.kind for episode in log.episodes for finding in episode.findings}
    return logged, {kind for each in verdicts if each.diagnosis for kind in each.diagnosis.kinds}


def _overlap(diagnosis: Diagnosis | None, masks: Sequence[Mask | None]) -> float | None:
    if not (local := [mask for mask in masks if mask is not None]):
        return None
    if diagnosis is None or (found := diagnosis.pixels) is None:
        return 0.0
    truth = np.logical_or.reduce(local)
    return float((found & truth).sum() / max((found | truth).sum(), 1))


def _sizes(diagnosis: Diagnosis | None, faults: Sequence[Fault], at: int) -> dict[str, list[float]]:
    """By `KIND.UNIT`, the size that was given and the true one."""
    sizes = {}
    for finding in diagnosis.findings if diagnosis else ():
        for truth in (fault.size(at) for fault in faults if fault.kind == finding.kind):
            for unit in filter(finding.size.__contains__, truth):
                area = finding.pitch**2 if unit == "area_px" else 1
                sizes[f"{finding.kind}.{unit}"] = [float(finding.size[unit]), truth[unit] * area]
    return sizes


def _seconds(frames: int) -> float:
    return round(frames * FRAME_S, 3)
