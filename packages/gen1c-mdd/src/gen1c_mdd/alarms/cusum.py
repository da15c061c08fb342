"""Page's cumulative sum for each branch, with onset and recovery."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.detectors.clean import Doubles
from snncore.jit import kernel

Whole = NDArray[np.int64]
ALLOWANCE = 1.0  # Branches are scaled so that clean frames stay below it on average.


class Sums(NamedTuple):
    """The state of one recording, with an entry for each branch.

    Attributes:
        totals: The evidence so far, from 0 to the branch's threshold.
        runs: The frames since its total was last 0.
        left: The frames that its alarm still stands for; 0 if there is none.
    """

    totals: Doubles
    runs: Whole
    left: Whole

    @classmethod
    def blank(cls, branches: int) -> "Sums":
        return cls(np.zeros(branches), np.zeros(branches, np.int64), np.zeros(branches, np.int64))

    def advance(self, values: Doubles, thresholds: Doubles, holds: Whole) -> tuple[Whole, Whole]:
        """Take in the next frames' `values` `[n, B]`. Returns `left` and `runs` after each."""
        left, runs = np.empty((2, *values.shape), np.int64)
        _advance(np.ascontiguousarray(values, np.float64), thresholds, holds, *self, left, runs)
        return left, runs


@kernel
def _advance(
    values: Doubles,
    thresholds: Doubles,
    holds: Whole,
    totals: Doubles,
    runs: Whole,
    left: Whole,
    left_after: Whole,
    runs_after: Whole,
) -> None:
    for frame in range(len(values)):
        for branch in range(len(totals)):
            total = max(totals[branch] + values[frame, branch] - ALLOWANCE, 0.0)
            runs[branch] = runs[branch] + 1 if total > 0 else 0
            left[branch] = holds[branch] if total > thresholds[branch] else max(left[branch] - 1, 0)
            # Stopping at the threshold makes recovery as quick after a long fault as a short one.
            totals[branch] = min(total, thresholds[branch])
            left_after[frame, branch], runs_after[frame, branch] = left[branch], runs[branch]
