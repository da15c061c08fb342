"""How much of MDD's distance to the ceiling another detector makes up."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gen1c_mdd.benchmark.analyses.auroc import ratio
from gen1c_mdd.benchmark.outcomes import MAIN_DETECTOR
from gen1c_mdd.corruptions import FAMILIES, SEVERITIES

CELLS = [(family, level) for family in FAMILIES for level in SEVERITIES]


def beside_mdd(cells: Mapping[str, Any], detector: str, window: int) -> dict[str, Any]:
    """Over the 30 cells. One above its ceiling has no distance, and makes up for no other."""

    def column(name: str, measure: str) -> Any:
        rows = cells[name]
        return np.array([rows[family][str(n)][str(window)][measure] for family, n in CELLS], float)

    own, mdd = column(detector, "auroc"), column(MAIN_DETECTOR, "auroc")
    left, before = (np.maximum(column(detector, "ceiling") - x, 0).mean() for x in (own, mdd))
    family, severity = CELLS[int((mdd - own).argmax())]
    return {
        "distance": float(left),
        "mdd_distance": float(before),
        "share_left": ratio(left, before),
        "worst_loss": float((mdd - own).max()),
        "family": family,
        "severity": severity,
    }
