"""`Panel`: all branches on one scale, with the thresholds of their sequential alarms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.alarms.branches import BRANCHES, GAUGE_BRANCHES, raw_values
from gen1c_mdd.alarms.cusum import Sums, Whole
from gen1c_mdd.alarms.gain import Histograms
from gen1c_mdd.alarms.limits import calibrate
from gen1c_mdd.alarms.support import FRAMES_PER_HOUR, Support, alarms_raised, check_rate
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import MIN_FITTING_FRAMES, Doubles, require_frames
from gen1c_mdd.detectors.scaling import Scaler
from gen1c_mdd.detectors.stored import StoredArrays, refuse
from gen1c_mdd.gauges import COLUMNS, named
from gen1c_mdd.gauges.tally import LEVELS
from snncore.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """Scores frames by their readings, and by MDD's branches if it was fitted with them.

    Attributes:
        scaler: Takes each branch's usual clean level to 0, and its allowance to 1.
        thresholds: Of each branch's cumulative sum.
        holds: The frames for which each branch's alarm stands after its last evidence.
    """

    histograms: Histograms
    scaler: Scaler
    thresholds: Doubles
    holds: Whole
    support: Support

    @classmethod
    def fit(
        cls,
        readings: Sequence[Floats],
        mdd: Sequence[Doubles] | None = None,
        *,
        false_alarms_per_hour: float = 1,
    ) -> "Panel":
        """Fit on clean recordings. The branches share the rate of false alarms equally.

        Args:
            readings: For each recording, `[N, COLUMNS]` from `Gauges`.
            mdd: For each recording, `MDD.branches` `[N, 3]`; or None for the gauges alone.
        """
        check_rate(false_alarms_per_hour)
        frames = sum(map(len, readings))
        require_frames(frames, "fitting", MIN_FITTING_FRAMES)
        pairs = list(zip(readings, [None] * len(readings) if mdd is None else mdd, strict=True))
        for pair in pairs:
            _check(*pair, with_mdd=mdd is not None)
        histograms = Histograms.fit(np.concatenate([named(each)["levels"] for each in readings]))
        values = [raw_values(histograms, *pair) for pair in pairs]
        branches = list((GAUGE_BRANCHES if mdd is None else BRANCHES).values())
        alarms = false_alarms_per_hour * frames / FRAMES_PER_HOUR / len(branches)
        columns = zip(np.concatenate(values).T, branches, strict=True)
        usual, allowances, thresholds = np.array([calibrate(*c, alarms) for c in columns]).T.copy()
        holds = np.array([branch.hold for branch in branches], np.int64)
        support = Support(float(false_alarms_per_hour), frames, 0)
        panel = cls(histograms, Scaler(usual, allowances - usual), thresholds, holds, support)
        raised = alarms_raised(panel.alarms(panel.scaler(each)) for each in values)
        return replace(panel, support=replace(support, clean_alarms=raised))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(BRANCHES)[: len(self.thresholds)]

    def branches(self, readings: Floats, mdd: Doubles | None = None) -> Doubles:
        """`[N, B]`, in the order of `names`. A frame's score is the largest of its row."""
        _check(readings, mdd, with_mdd=len(self.names) > len(GAUGE_BRANCHES))
        return self.scaler(raw_values(self.histograms, readings, mdd))

    def alarms(self, branches: Doubles) -> NDArray[np.bool_]:
        """`[N, B]`: whether each branch's alarm stands, from the `branches` of one recording."""
        if np.shape(branches)[1:] != self.thresholds.shape:
            raise InputError(
                f"the branches have the shape {list(np.shape(branches))}; pass what `branches` gave"
            )
        return Sums.blank(len(self.names)).advance(branches, self.thresholds, self.holds)[0] > 0

    def allowance(self, name: str) -> float:
        """The level, in the branch's own unit, that clean frames stay below on average."""
        index = self.names.index(name)
        return float(self.scaler.mean[index] + self.scaler.scale[index])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that `from_arrays` needs, as plain numeric arrays."""
        return {
            "histograms": self.histograms.shapes,
            "branch.mean": self.scaler.mean,
            "branch.scale": self.scaler.scale,
            "thresholds": self.thresholds,
            "holds": self.holds,
            **self.support.to_arrays(),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Panel":
        """The panel that gave `arrays`. They are checked, since they may come from a file."""
        stored = StoredArrays(arrays)
        holds = stored.counts("holds", least=1)
        if len(holds) not in (len(GAUGE_BRANCHES), len(BRANCHES)):
            refuse("holds", "is not for these branches")
        shapes = stored.floats("histograms", None, LEVELS)
        if not shapes.size or shapes.min() < 0 or not np.allclose(shapes.sum(1), 1):
            refuse("histograms", "does not hold shares")
        thresholds = stored.floats("thresholds", len(holds))
        if thresholds.min() <= 0:
            refuse("thresholds", "has an entry that is zero or negative")
        scaler, support = stored.scaler("branch", len(holds)), Support.from_stored(stored)
        return cls(Histograms(shapes), scaler, thresholds, np.array(holds, np.int64), support)


def _check(readings: Floats, mdd: Doubles | None, *, with_mdd: bool) -> None:
    found = np.shape(readings), None if mdd is None else np.shape(mdd)
    wanted = (len(readings), COLUMNS), (len(readings), 3) if with_mdd else None
    if found != wanted:
        raise InputError(
            f"the readings and MDD's branches have the shapes {found}, and this panel takes "
            f"{wanted}; pass what Gauges.read and MDD.branches gave"
        )
    if not np.isfinite(readings).all() or (mdd is not None and not np.isfinite(mdd).all()):
        raise InputError("the readings or MDD's branches hold NaN or infinity; read them again")
