import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snncore.errors import InputError
from snncore.events import Events


def make(**changes):
    fields = {"t": [1, 2, 3], "x": [0, 1, 2], "y": [1, 0, 1], "p": [0, 1, 1]}
    return Events(**fields | {"width": 3, "height": 2} | changes)


@pytest.mark.parametrize("dtype", ["u1", "i2", ">i2", "u2", "i4", "u8", "f4", "f8"])
def test_any_numbers_become_the_same_types(dtype):
    events = make(t=np.array([1, 2, 3], dtype), x=np.array([0, 1, 2], dtype))
    assert events == make()
    assert [c.dtype for c in (events.t, events.x, events.y, events.p)] == ["i8", "i2", "i2", "?"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"x": [0, 1, 3]}, "x = 3 is outside a sensor of width 3"),
        ({"x": [0, -1, 2]}, "x = -1 is outside"),
        ({"x": np.array([0, -1, 2], np.int16)}, "x = -1 is outside"),
        ({"x": [0, 2**16, 2]}, "x = 65536 is outside"),
        ({"y": [0, 2, 0]}, "y = 2 is outside a sensor of height 2"),
        ({"x": [0, 5000, 2], "width": None}, "outside any sensor"),
        ({"x": [0, 0.5, 2]}, "whole pixels"),
        ({"x": [0, np.inf, 2]}, "x = inf"),
        ({"p": [0, 1, 2]}, "polarities .* include 0, 1, 2"),
        ({"p": [-1, 0, 1]}, "polarities"),
        ({"t": [0.001, 0.002, 0.003]}, "seconds"),
        ({"t": [0, np.nan, 1]}, "nan"),
        ({"t": np.array([0, 1, 2**63], np.uint64)}, "too large"),
        ({"t": [16 * 10**17] * 3}, "too large"),
        ({"t": [0, 1, 10**14]}, "1,157 days"),
        ({"t": [1, 2]}, "equally long"),
        ({"t": [[1, 2, 3]]}, "flat"),
        ({"t": ["1", "2", "3"]}, "numbers"),
        ({"width": 10**6}, "width is 1000000"),
        ({"height": 2.0}, "whole number"),
        ({"t": [], "x": [], "y": [], "p": [], "width": None}, "give width and height"),
    ],
)
def test_bad_events_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        make(**changes)


def test_a_missing_size_is_the_least_that_fits():
    assert make(width=None, height=None) == make()


@given(st.lists(st.integers(-5, 5), max_size=50))
def test_sorting_loses_nothing_and_keeps_ties_in_order(times):
    count = len(times)
    events = Events(times, range(count), [0] * count, [1] * count, 50, 1)
    assert events.t.tolist() == sorted(times)
    assert events.x.tolist() == sorted(range(count), key=times.__getitem__)


def test_cutting(rows):
    events = make()
    assert rows(events.between(2, 3)) == [(2, 1, 0, True)]
    assert events.between(None, 3) == events[:2]
    assert events.between(2, None) == events[events.p]
    assert events[::2].t.tolist() == [1, 3]
    assert events[::-1] == events
    assert (len(events.between(3, 1)), events.between(7, 9).width) == (0, 3)
    assert (events.duration_us, events[:0].duration_us) == (2, 0)
    with pytest.raises(TypeError, match="slice or a mask"):
        events[0]


def test_joining_sorts_and_takes_the_larger_sensor():
    assert Events.join([make()[1:], make(width=9)[:1]]) == make(width=9)


def test_events_cannot_be_changed_but_the_callers_arrays_can():
    t = np.array([1, 2, 3])
    events = make(t=t)
    with pytest.raises(AttributeError):
        events.width = 1
    with pytest.raises(ValueError, match="read-only"):
        events.x[0] = 9
    assert t.flags.writeable


def test_copies_are_equal():
    assert pickle.loads(pickle.dumps(make())) == copy.deepcopy(make()) == make() != make(width=4)


def test_importing_loads_nothing_heavy():
    program = "import sys, snncore.events; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "numba", "faery", "h5py", "scipy"} & set(loaded)
