"""The units of work: one recording with no fault, or with its part of a round of scenarios."""

from typing import Any

import numpy as np

from gen1c_mdd.benchmark.outcomes import INPUT_ONLY, MAIN_DETECTOR, MONITOR
from gen1c_mdd.benchmark.store import Arrays
from gen1c_mdd.corruptions.base import runs
from gen1c_mdd.detectors.windows import window_means
from gen1c_mdd.faults.excerpt import MARGIN, Excerpt
from gen1c_mdd.field.judging import judged
from gen1c_mdd.field.scenarios import PARTS, SCENARIOS
from gen1c_mdd.field.walk import Walk
from gen1c_mdd.gauges import read_gauges
from gen1c_mdd.monitor import Monitor
from gen1c_mdd.recordings import Recording


def frames_needed(fault_frames: int) -> int:
    """The fault, half as long before it, and as long again after it."""
    return _lead(fault_frames) + 2 * fault_frames


def clean_alarms(monitor: Monitor, recording: Recording, mdd: Arrays) -> dict[str, Any]:
    """Each detector's alarms as `watch` raises them, as `[first, end)` frames."""
    rule, readings, frames = monitor.rule, read_gauges(recording), len(mdd["ranks"])
    decisions = window_means(mdd["branches"].max(1), rule.window) > rule.threshold
    decisions |= window_means(mdd["ranks"], rule.window) > rule.rank_threshold
    ends = np.minimum(rule.window * np.arange(1, len(decisions) + 1), frames) - 1
    alarms = {MAIN_DETECTOR: np.r_[False, decisions][ends.searchsorted(range(frames), "right")]}
    for name, key, branches in (MONITOR, "monitor", mdd["branches"]), (INPUT_ONLY, "input", None):
        panel = monitor.panels[key]
        alarms[name] = panel.alarms(panel.branches(readings, branches)).any(1)
    return {name: runs(standing) for name, standing in alarms.items()}


def draw_onset(
    recording: Recording, fault_frames: int, part: int, seed: int
) -> tuple[int, np.random.Generator]:
    """Where this part's faults begin, and the generator that its excerpt goes on with."""
    rng = np.random.default_rng([seed, part])
    return int(rng.integers(_lead(fault_frames), len(recording) - 2 * fault_frames + 1)), rng


def fault_trials(walk: Walk, fault_frames: int, part: int, seed: int) -> dict[str, Any]:
    """One in every `PARTS` of the scenarios, all from one onset."""
    monitor, recording = walk.monitor, walk.recording
    onset, rng = draw_onset(recording, fault_frames, part, seed)
    bench = walk.bench(Excerpt(recording, onset, fault_frames, rng))
    _, clean = bench.watch([])
    false_alarms = {name: np.array([v.alarm for v in each]) for name, each in clean.items()}
    trials = []
    for number in range(part % PARTS, len(SCENARIOS), PARTS):
        scenario = SCENARIOS[number]
        rng = np.random.default_rng([seed, part, number + 1])
        faults, severities = scenario.draw(bench.excerpt.shape, rng)
        changes, verdicts = bench.watch(faults)
        changed = np.asarray(changes.any(0))
        results = {
            name: judged(each, false_alarms[name], faults, changed, monitor.rule.window)
            for name, each in verdicts.items()
            if changes.any(1).all()
        }
        setting = {"group": scenario.group, "kinds": scenario.kinds, "severities": severities}
        place = {"recording": recording.name, "first_frame": bench.excerpt.first}
        trials.append({**setting, **place, "changed": runs(changed), "results": results})
    return {"trials": trials}


def _lead(fault_frames: int) -> int:
    return max(fault_frames // 2, MARGIN)
