"""Cumulative sums, their thresholds, and what clean data supports."""

import math

import numpy as np
import pytest
from scipy.signal import lfilter

from gen1c_mdd.alarms import Panel, Sums, Support
from gen1c_mdd.alarms.branches import Branch
from gen1c_mdd.alarms.gain import Histograms
from gen1c_mdd.alarms.limits import calibrate
from gen1c_mdd.gauges import COLUMNS
from snncore import InputError


def advance(values, threshold, hold):
    left, runs = Sums.blank(1).advance(np.c_[values], np.array([threshold]), np.array([hold]))
    return left[:, 0], runs[:, 0]


def test_a_sum_worked_by_hand():
    # The totals are 0, 2, 1, 3, then 4 in place of 5 and 103, then 3, 2, 1 and 0.
    left, runs = advance([0.5, 3, 0, 3, 3, 100, 0, 0, 0, 0], 4.0, 3)
    assert left.tolist() == [0, 0, 0, 0, 3, 3, 2, 1, 0, 0]
    assert runs.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 8, 0]


@pytest.mark.parametrize("per_hour", [1, 10])
def test_the_rate_holds_on_correlated_frames_from_a_quarter_of_an_hour(per_hour):
    rng, rates = np.random.default_rng(0), []

    def frames(hours):
        return np.square(lfilter([0.3], [1, -0.95], rng.standard_normal(int(hours * 72_000))))

    for _ in range(12):
        usual, allowance, threshold = calibrate(frames(0.25), Branch(0.1, 0.1), per_hour / 4)
        left, _ = advance((frames(5) - usual) / (allowance - usual), threshold, 20)
        rates.append((np.diff(left > 0, prepend=0) > 0).sum() / 5)
    assert per_hour / 20 < np.mean(rates) < 1.5 * per_hour


def test_short_clean_data_says_what_it_supports():
    short, long = Support(1, 7_200, 0), Support(1, 720_000, 4)
    assert short.supported_per_hour == pytest.approx(-math.log(0.05) / 0.1)
    assert long.supported_per_hour == pytest.approx(0.9154, abs=1e-4)  # from a χ² table
    assert (short.extrapolated, long.extrapolated) == (True, False)
    assert "6 minutes" in str(short)
    assert "30.0 an hour" in str(short)
    assert "takes 3.0 hours" in str(short)


@pytest.mark.parametrize("factor", [0.35, 0.5, 0.65, 1.4, 2, 2.5])
def test_a_factor_is_read_from_the_histogram_of_counts(factor):
    rng = np.random.default_rng(0)
    counts = rng.zipf(2, (200, 3000)).clip(max=10)

    def levels(cells):
        return np.array([np.bincount(row, minlength=33)[1:] for row in cells], np.float32)

    histograms = Histograms.fit(levels(counts[:160]))
    scaled = levels(np.rint(counts[160:] * factor).astype(int))
    assert histograms.evidence(levels(counts[160:])).max() < 0
    assert histograms.evidence(scaled).min() > 1
    assert histograms.factor(scaled.sum(0))[0] == pytest.approx(factor, abs=0.051)


def test_mistakes():
    readings, mdd = np.zeros((40, COLUMNS), np.float32), np.zeros((40, 3))
    for rate in (0, -1, math.nan, 1000, "1"):
        with pytest.raises(InputError, match="false alarms an hour"):
            Panel.fit([readings], false_alarms_per_hour=rate)
    with pytest.raises(InputError, match="too few"):
        Panel.fit([readings[:3]])
    with pytest.raises(InputError, match="NaN"):
        Panel.fit([readings], [mdd + math.nan])
    with pytest.raises(InputError, match="this panel takes"):
        Panel.fit([readings], [mdd]).branches(readings)
    with pytest.raises(InputError, match="have the shape"):
        Panel.fit([readings]).alarms(mdd)
