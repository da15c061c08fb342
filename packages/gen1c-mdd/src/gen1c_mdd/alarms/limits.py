"""A cumulative sum's allowance and threshold, from clean frames and a rate of false alarms.

The sum raises an alarm when, for some n, the last n values add up to more than
n · allowance + threshold. So each of several n gets a limit that clean sums pass at the rate
asked for, and the line is laid above all of them. Frames are never taken as independent.
"""

import math

import numpy as np
from scipy.special import boxcox1p, inv_boxcox1p

from gen1c_mdd.alarms.branches import Branch
from gen1c_mdd.detectors.clean import Doubles

SPANS = (1, 2, 4, 8, 16, 32, 64)  # frames
FEWEST_BLOCKS, LONGEST_BLOCK = 32, 1200  # A minute's peaks are taken as one.
FEWEST_PEAKS = 10
USUAL_PERCENTILE = 75


def calibrate(values: Doubles, branch: Branch, alarms: float) -> tuple[float, float, float]:
    """The usual level and the allowance in the branch's unit, and the threshold on their scale.

    Args:
        values: `[N]`: the branch in clean frames, one recording after another.
        alarms: How many false alarms it may raise in so many frames; mostly far below 1.
    """
    usual = float(np.percentile(values, USUAL_PERCENTILE))
    spans = np.array([span for span in SPANS if span == 1 or 4 * span <= len(values)])
    sums = np.r_[0, values.cumsum()]
    means = np.array([_limit((sums[n:] - sums[:-n]) / n, branch, alarms) for n in spans])
    allowance = max(float(means.min()), usual + branch.least)
    threshold = max(float((spans * (means - allowance)).max()), branch.least_sum)
    return usual, allowance, threshold / (allowance - usual)


def _limit(means: Doubles, branch: Branch, alarms: float) -> float:
    """The level that the blocks' peaks pass `alarms` times, by an exponential fit to their tail."""
    count = min(max(FEWEST_BLOCKS, len(means) // LONGEST_BLOCK), len(means))
    peaks = np.maximum.reduceat(means, np.arange(count) * len(means) // count)
    peaks = boxcox1p(np.sort(peaks)[::-1] / branch.least, branch.power)
    tail = min(max(FEWEST_PEAKS, math.ceil(2 * alarms)), count - 1)
    spread = peaks[:tail].mean() - peaks[tail]
    level = max(peaks[tail] + spread * math.log(tail / alarms), peaks[min(int(alarms), tail)])
    return float(inv_boxcox1p(level, branch.power)) * branch.least * branch.margin
