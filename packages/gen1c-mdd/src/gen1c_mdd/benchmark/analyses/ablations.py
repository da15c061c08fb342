"""MDD with a part changed, and the baselines beside it. All else stays as it was fitted."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gen1c_mdd.benchmark.analyses.auroc import Scores, auroc_by_family, mean
from gen1c_mdd.benchmark.outcomes import DETECTORS, Outcome
from gen1c_mdd.benchmark.store import Arrays
from gen1c_mdd.corruptions import SEVERITIES
from gen1c_mdd.detectors.baselines import BASELINES
from gen1c_mdd.detectors.fusion import fusion_rules

Score = Callable[[Outcome, Arrays], Scores]

COMPONENTS = 64
OTHER_COMPONENTS = (0, 16, 32, 128)
BRANCH_SETS = {
    "all": [0, 1, 2],
    "B1": [0],
    "B2": [1],
    "B3": [2],
    "without B1": [1, 2],
    "without B2": [0, 2],
    "without B3": [0, 1],
}


def branches(outcomes: Sequence[Outcome], window: int) -> dict[str, Any]:
    """Each branch alone, and each left out (Table 2)."""
    return {name: auroc_by_family(outcomes, _branches(name), window) for name in BRANCH_SETS}


def baselines(outcomes: Sequence[Outcome], window: int) -> dict[str, Any]:
    """By window and detector (Table 5)."""
    keys = {name: f"score/{name}" for name in DETECTORS}
    keys |= {name: f"baseline/{name}" for name in BASELINES}
    return {
        str(length): {
            name: auroc_by_family(outcomes, _stored(key), length) for name, key in keys.items()
        }
        for length in sorted({1, window})
    }


def pca_width(outcomes: Sequence[Outcome], window: int) -> dict[str, float]:
    """The mean AUROC of the 30 cells by components removed, and without B1 (Table 9)."""
    scores = {str(width): _with_width(width) for width in sorted([COMPONENTS, *OTHER_COMPONENTS])}
    scores["without B1"] = _branches("without B1")
    return {
        name: mean([auroc_by_family(outcomes, score, window, each)["mean"] for each in SEVERITIES])
        for name, score in scores.items()
    }


def fusion(outcomes: Sequence[Outcome], window: int) -> dict[str, Any]:
    """By the rule that joins the branches (Table 11; Appendices C.3 and C.4)."""
    calibrations = {id(each.reference): each.reference["branches"] for each in outcomes}
    rules = {fold: fusion_rules(scores) for fold, scores in calibrations.items()}

    def joined(name: str) -> Score:
        return lambda outcome, trial: rules[id(outcome.reference)][name](trial["branches"])

    names = rules[id(outcomes[0].reference)]
    return {name: auroc_by_family(outcomes, joined(name), window) for name in names}


def _stored(key: str) -> Score:
    return lambda _, trial: trial[key]


def _branches(name: str) -> Score:
    return lambda _, trial: trial["branches"][:, BRANCH_SETS[name]].max(1)


def _with_width(width: int) -> Score:
    if width == COMPONENTS:
        return _branches("all")
    return lambda _, trial: np.maximum(trial[f"residual/{width}"], trial["branches"][:, 1:].max(1))
