"""How well each detector finds each corruption, and how much of it there is to find."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.benchmark.analyses.auroc import (
    Contest,
    Scores,
    auroc,
    draw_resamples,
    mean,
    ratio,
)
from gen1c_mdd.benchmark.outcomes import Outcome, trials
from gen1c_mdd.benchmark.store import Arrays
from gen1c_mdd.corruptions import FAMILIES, SEVERITIES
from gen1c_mdd.detectors.windows import threshold, window_means

WINDOWS = (1, 8, 16, 32, 64, 128, 256)
PERCENTILES = (85, 90, 95, 99)


def detection(
    outcomes: Sequence[Outcome], detector: str, window: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Cells by family, severity and window (Tables 1 and 10). All share the same resamples."""
    counts, key = draw_resamples(len(outcomes), rng), f"score/{detector}"
    cells: dict[str, Any] = {each: {str(level): {} for level in SEVERITIES} for each in FAMILIES}
    for length in [*sorted({*WINDOWS, window}), None]:
        clean = [window_means(each.clean[key], length) for each in outcomes]
        for family, severity in outcomes[0].damaged:
            tried = trials(outcomes, family, severity)
            damaged = [window_means(trial[key], length) for trial in tried]
            touched = [touched_windows(trial["changed"], length) for trial in tried]
            cell = _cell(clean, damaged, touched, counts)
            cells[family][str(severity)][str(length or "whole")] = cell
    return cells


def touched_windows(changed: NDArray[np.bool_], window: int | None) -> NDArray[np.bool_]:
    return window_means(changed.astype(float), window) > 0


def ceiling(touched: Sequence[NDArray[np.bool_]]) -> float:
    """The AUROC of flagging exactly the touched windows: they win, and all others tie."""
    return 0.5 + ratio(sum(map(np.count_nonzero, touched)), sum(map(len, touched))) / 2


def _cell(
    clean: Sequence[Scores],
    damaged: Sequence[Scores],
    touched: Sequence[NDArray[np.bool_]],
    counts: NDArray[np.float64],
) -> dict[str, Any]:
    contest = Contest.of(clean, damaged)
    only_touched = [scores[rows] for scores, rows in zip(damaged, touched, strict=True)]
    return {
        "auroc": contest.auroc,
        "interval": contest.interval(counts),
        "mean_within_recordings": contest.mean_within_recordings,
        "ceiling": ceiling(touched),
        "on_changed_windows": auroc(clean, only_touched),
        "windows": sum(map(len, damaged)),
    }


def changes(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """By family and severity, the shares of frames, recordings and non-zero cells that changed."""

    def shares(tried: Sequence[Arrays]) -> dict[str, float]:
        found = {
            "frames": mean(np.concatenate([trial["changed"] for trial in tried])),
            "recordings": mean([float(trial["changed"].any()) for trial in tried]),
        }
        if "cells" in tried[0]:
            found["nonzero_cells"] = ratio(*np.vstack([each["cells"] for each in tried]).sum(0))
        return found

    return {
        family: {str(level): shares(trials(outcomes, family, level)) for level in SEVERITIES}
        for family in FAMILIES
    }


def operating_points(outcomes: Sequence[Outcome], detector: str, window: int) -> dict[str, Any]:
    """By calibration percentile, the share of windows above their fold's threshold (Table 4)."""
    key = f"score/{detector}"
    calibrations = [
        np.split(each.reference[key], np.cumsum(each.reference["lengths"])[:-1])
        for each in outcomes
    ]
    tried = {"clean": [each.clean for each in outcomes]}
    tried |= {family: trials(outcomes, family) for family in FAMILIES}
    points: dict[str, Any] = {}
    for percentile in PERCENTILES:
        limits = [threshold(scores, window, percentile) for scores in calibrations]
        points[str(percentile)] = shares = {}
        for name, group in tried.items():
            pairs = zip(group, limits, strict=True)
            alarms = [window_means(trial[key], window) > limit for trial, limit in pairs]
            shares[name] = mean(np.concatenate(alarms))
    return points
