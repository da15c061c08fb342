import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snncore.separation import Separation


def test_hand_worked_values():
    # Of the usual 0 to 19, 9.5 is above ten and 18.5 above nineteen.
    found = Separation.of(np.arange(20), [9.5, 18.5, 30, 40])
    assert found.auroc == pytest.approx((10 + 19 + 20 + 20) / 80)
    assert found.aupr_out == pytest.approx((1 + 1 + 3 / 4 + 4 / 14) / 4)
    assert (found.false_alarms_at_95, found.misses_at_95) == (0.5, 0.25)


def test_equal_scores_separate_nothing():
    assert Separation.of([1, 1, 1], [1]) == Separation(0.5, 0.25, 1, 1)


@given(*[st.lists(st.integers(0, 9), min_size=1, max_size=45)] * 2)
def test_the_two_error_rates_mirror_each_other(usual, unusual):
    one, other = Separation.of(usual, unusual), Separation.of(-np.array(unusual), -np.array(usual))
    assert one.auroc == pytest.approx(other.auroc)
    assert one.false_alarms_at_95 == pytest.approx(other.misses_at_95)
