"""Trials and clean recordings, summed up for each detector. An undefined figure is NaN."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from gen1c_mdd.alarms.support import FRAMES_PER_HOUR
from gen1c_mdd.benchmark.analyses.auroc import mean, median, ratio
from gen1c_mdd.field.judging import ANSWERS
from gen1c_mdd.field.scenarios import DETECTORS, STRONG

Trial = Mapping[str, Any]


def false_alarms(clean: Sequence[Mapping[str, Any]], frames: int) -> dict[str, Any]:
    """`clean` holds each recording's `name`, and its `alarms` by detector."""
    hours, found = frames / FRAMES_PER_HOUR, {}
    for name in DETECTORS:
        alarms = [[each["name"], *run] for each in clean for run in each["alarms"][name]]
        count = len(alarms)
        ends = [gammaincinv(count, 0.025) if count else 0, gammaincinv(count + 1, 0.975)]
        found[name] = {
            "count": count,
            "per_hour": count / hours,
            "interval": [float(end) / hours for end in ends],
            "share_of_time": sum(end - first for _, first, end in alarms) / frames,
            "alarms": alarms,
        }
    return found


def by_group(trials: Sequence[Trial]) -> dict[str, Any]:
    """By group, kind, severities and detector. Kinds and severities also come pooled."""
    cells: dict[str, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for trial in trials:
        (level, *other), levels = trial["severities"], ["all"]
        if not other and level != "ramp":
            levels += [f"S{level}", "S3-S5" if level in STRONG else "S1-S2"]
        for kind in "+".join(trial["kinds"]), "all":
            for each in levels:
                cells[trial["group"]][kind][each].append(trial)
    return {
        group: {
            kind: {
                level: {name: measures(chosen, name) for name in DETECTORS}
                for level, chosen in sorted(levels.items())
            }
            for kind, levels in kinds.items()
        }
        for group, kinds in cells.items()
    }


def measures(trials: Sequence[Trial], detector: str) -> dict[str, Any]:
    results = [trial["results"][detector] for trial in trials if trial["results"]]
    found = [each for each in results if each["delay_s"] is not None]

    def column(rows: Sequence[Trial], key: str, missing: float) -> Any:
        return np.array([missing if each[key] is None else each[key] for each in rows], float)

    def share(key: str, value: str) -> float:
        return ratio(sum(each[key] == value for each in results), len(results))

    return {
        "trials": len(results),
        "unchanged": len(trials) - len(results),
        "found": ratio(len(found), len(results)),
        "median_delay_s": median(column(results, "delay_s", np.inf)),
        "recovered": mean(np.isfinite(column(found, "recovery_s", np.inf)).astype(float)),
        "median_recovery_s": median(column(found, "recovery_s", np.inf)),
        "median_onset_error_s": median(np.abs(column(found, "onset_error_s", np.nan))),
        "mean_iou": mean(column(results, "iou", np.nan)),
        "answers": {each: share("answer", each) for each in ANSWERS},
        "right_in_every_frame": share("answer_in_any_frame", "right"),
        "named": dict(Counter(kind for each in found for kind in each["named"]).most_common()),
    }


def size_errors(trials: Sequence[Trial], detector: str) -> dict[str, Any]:
    """By `KIND.UNIT`, over the single, steady faults that were named at their last frame."""
    pairs = defaultdict(list)
    for trial in trials:
        if trial["results"] and trial["group"] in ("midway", "events"):
            for unit, pair in trial["results"][detector]["sizes"].items():
                pairs[unit].append(pair)
    errors = {}
    for unit, rows in pairs.items():
        given, true = np.array(rows, float).T
        error, true = np.abs(given - true), np.abs(true)
        errors[unit] = {
            "trials": len(rows),
            "median_size": median(true),
            "median_error": median(error),
            "median_relative_error": median(error[true > 0] / true[true > 0]),
            "worst_error": float(error.max()),
        }
    return errors
