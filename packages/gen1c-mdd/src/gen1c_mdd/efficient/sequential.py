"""The specification of the sequential alarm: the monitor's cumulative sums, on three branches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.alarms.branches import GAUGE_BRANCHES, Branch
from gen1c_mdd.alarms.cusum import Sums, Whole
from gen1c_mdd.alarms.limits import calibrate
from gen1c_mdd.alarms.support import FRAMES_PER_HOUR, Support, alarms_raised
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.detectors.stored import LARGEST_WEIGHT, SMALLEST_SCALE, StoredArrays, refuse
from gen1c_mdd.efficient.decoder import Decoder, SampledGauges
from gen1c_mdd.efficient.descriptor import PRECISIONS, Descriptor, Precision
from gen1c_mdd.efficient.layout import SampledLayer

BRANCHES = {
    "score": Branch(2, 20, margin=1.5),
    "timing": GAUGE_BRANCHES["timing"],
    "seam": Branch(0.1, 4, hold=GAUGE_BRANCHES["seam"].hold),  # One scale of few cells gives less.
}
# Timing comes in tenths, so its sums could land exactly on a round limit, and rounding decide.
UNROUND = 1.000_731
LONGEST_HOLD = 65_535
_LIMITS = ("usual", "scales", "thresholds")


def layers_score(branches: Doubles) -> Doubles:
    """The score without persistence, which is high at length if a recording begins at a stop."""
    return np.asarray(branches[..., :-1].max(-1))


@dataclass(frozen=True)
class SequentialResult:
    """What the sequential alarm makes of one frame.

    Attributes:
        branches: By the names of `BRANCHES`. 0 is usual, and evidence gathers above 1.
        standing: The names of those whose alarm stands.
        alarm: Whether any does.
        onset: While one does, the frame where the evidence that raised it began. Frames count
            from 0, without those that could not be scored.
    """

    branches: dict[str, float]
    standing: tuple[str, ...]
    alarm: bool
    onset: int | None

    @classmethod
    def unpack(cls, branches: Sequence[float], bits: int, onset: int) -> "SequentialResult":
        """From the C core's form, which has a bit for each branch."""
        values = dict(zip(BRANCHES, map(float, branches), strict=True))
        standing = tuple(name for bit, name in enumerate(BRANCHES) if bits >> bit & 1)
        return cls(values, standing, bool(standing), int(onset) if standing else None)

    def pack(self) -> tuple[list[float], int, int]:
        bits = sum(1 << bit for bit, name in enumerate(BRANCHES) if name in self.standing)
        return list(self.branches.values()), bits, self.onset or 0


@dataclass(frozen=True, eq=False)
class SequentialRule:
    """A branch is (max(value, 0) − usual) / scale, and feeds a sum of `alarms.cusum`.

    Attributes:
        usual, scales, thresholds: `[2, 3]`, by precision and branch.
        holds: `[3]`: the frames for which an alarm stands after its last evidence.
        support: What the clean data shows of the rate of false alarms, in the worse precision.
    """

    decoder: Decoder
    usual: Floats
    scales: Floats
    thresholds: Floats
    holds: Whole
    support: Support

    @classmethod
    def fit(cls, decoder: Decoder, clean: Sequence[Doubles], per_hour: float) -> "SequentialRule":
        """From each clean recording's values `[N, 2, 3]`. The branches share the rate equally."""
        values = np.maximum(np.concatenate(clean), 0)
        alarms = per_hour * len(values) / FRAMES_PER_HOUR / len(BRANCHES)
        limits = [
            [calibrate(*each, alarms) for each in zip(columns, BRANCHES.values(), strict=True)]
            for columns in values.transpose(1, 2, 0)
        ]
        usual, allowances, thresholds = np.moveaxis(np.array(limits), 2, 0)
        usual, scales, thresholds = np.array(
            [usual, (allowances - usual) * UNROUND, thresholds], np.float32
        )
        holds = np.array([branch.hold for branch in BRANCHES.values()], np.int64)
        support = Support(float(per_hour), len(values), 0)
        rule = cls(decoder, usual, scales, thresholds, holds, support)
        raised = max(
            alarms_raised(rule.standing(each[:, index], precision) for each in clean)
            for index, precision in enumerate(PRECISIONS)
        )
        return replace(rule, support=replace(support, clean_alarms=raised))

    def branches(self, values: Doubles, precision: Precision) -> Doubles:
        """`[n, 3]`, from the frames' scores and gauges `[n, 3]`."""
        row = PRECISIONS.index(precision)
        return np.asarray((np.maximum(values, 0) - self.usual[row]) / self.scales[row])

    def advance(self, sums: Sums, branches: Doubles, precision: Precision) -> tuple[Whole, Whole]:
        thresholds = self.thresholds[PRECISIONS.index(precision)].astype(np.float64)
        return sums.advance(branches, thresholds, self.holds)

    def standing(self, values: Doubles, precision: Precision) -> NDArray[np.bool_]:
        """`[N, 3]`: whether each branch's alarm stands, from one whole recording's values."""
        branches = self.branches(values, precision)
        return self.advance(Sums.blank(len(BRANCHES)), branches, precision)[0] > 0

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            **self.decoder.to_arrays(),
            **{name: getattr(self, name) for name in (*_LIMITS, "holds")},
            **self.support.to_arrays(),
        }

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], layer: SampledLayer
    ) -> "SequentialRule":
        stored = StoredArrays(arrays)
        limits = {name: stored.floats(name, len(PRECISIONS), len(BRANCHES)) for name in _LIMITS}
        for name, each in limits.items():
            least = 0 if name == "usual" else SMALLEST_SCALE
            if each.min() < least or each.max() > LARGEST_WEIGHT**2:
                refuse(name, "has an entry that no fit gives")
        holds = stored.counts("holds", least=1)
        if len(holds) != len(BRANCHES) or max(holds) > LONGEST_HOLD:
            refuse("holds", "is not for these branches")
        usual, scales, thresholds = (each.astype(np.float32) for each in limits.values())
        decoder, support = Decoder.from_arrays(arrays, layer), Support.from_stored(stored)
        return cls(decoder, usual, scales, thresholds, np.array(holds, np.int64), support)


class SequentialAlarm:
    """The state of one recording."""

    def __init__(self, model: Descriptor, rule: SequentialRule, precision: Precision) -> None:
        self._rule, self._precision = rule, precision
        self.gauges, self._sums = SampledGauges(model, rule.decoder), Sums.blank(len(BRANCHES))
        self._onset = 0

    def add(self, samples: NDArray[Any], score: float, frames: int) -> SequentialResult:
        """Take in a sound frame and its `layers_score`. It makes `frames` in all."""
        values = np.array([[score, *self.gauges.read(samples[None])[0]]])
        branches, stood = self._rule.branches(values, self._precision), self._sums.left.any()
        (left,), (runs,) = self._rule.advance(self._sums, branches, self._precision)
        if left.any() and not stood:
            self._onset = frames - int(runs[left > 0].max())
        bits = sum(1 << bit for bit in np.flatnonzero(left).tolist())
        return SequentialResult.unpack(branches[0], bits, self._onset)
