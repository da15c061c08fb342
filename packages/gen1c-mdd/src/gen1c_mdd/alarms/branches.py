"""The branches, and each one's value in its own unit."""

from typing import NamedTuple

import numpy as np

from gen1c_mdd.alarms.gain import Histograms
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.gauges import named


class Branch(NamedTuple):
    """How one branch is calibrated.

    Attributes:
        least: Its allowance is at least this far above its usual level.
        least_sum: The least evidence, above the allowance, that raises an alarm. Both floors are
            in the branch's own unit, for clean data that is too short to show its tail.
        power: Clean peaks have an exponential tail after this Box–Cox transform; 0 is the log.
        margin: Multiplies the limits of a branch that is fitted on the same frames, or that
            differs more between sensors than within a recording.
        hold: The frames for which its alarm stands after the last evidence.
    """

    least: float
    least_sum: float
    power: float = 1
    margin: float = 1
    hold: int = 20


GAUGE_BRANCHES = {
    "timing": Branch(4, 30),
    "seam": Branch(0.5, 80, hold=60),  # Flips come and go.
    "gain": Branch(0.3, 5, margin=1.5),
    "hot": Branch(25, 200),
    "saturated": Branch(1, 4),
    "dead": Branch(12, 6),
    "silence": Branch(100, 1000, power=0.5, margin=2),
    "line": Branch(20, 150),
    "background": Branch(0.03, 0.4, power=0.5),
    "blur": Branch(0.1, 2, power=5),  # It is bounded, so its tail is light.
}
MDD_BRANCHES = dict.fromkeys(("residual", "deep", "spatial"), Branch(2, 20, power=0, margin=2.5))
BRANCHES = GAUGE_BRANCHES | MDD_BRANCHES


def raw_values(histograms: Histograms, readings: Floats, mdd: Doubles | None) -> Doubles:
    """`[n, B]`, from 0 up: the gauges' branches, and then MDD's `[n, 3]` if they are given."""
    fields = named(readings)
    values = np.empty((len(fields), len(GAUGE_BRANCHES if mdd is None else BRANCHES)))
    for column, name in enumerate(GAUGE_BRANCHES):
        values[:, column] = (
            histograms.evidence(fields["levels"]) if name == "gain" else fields[name]
        )
    if mdd is not None:
        values[:, len(GAUGE_BRANCHES) :] = mdd
    return np.maximum(values, 0, out=values)
