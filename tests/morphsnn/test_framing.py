import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphsnn import Framing, Settings
from morphsnn.training.plan import plan_epochs, plan_framing, plan_model
from snncore.errors import InputError
from snncore.events import Events

sides = st.integers(1, 40)


def every_pixel(width, height):
    y, x = np.divmod(np.arange(width * height), width)
    return Events(np.arange(len(x)), x, y, np.ones(len(x), bool), width, height)


@given(sides, sides, st.integers(1, 6), st.integers(1, 4), st.sampled_from(["count", "time"]))
def test_every_event_is_counted_where_it_fell(sweep, width, height, bins, downsample, by):
    events = sweep("left", width=width, height=height)
    framing = Framing(width, height, bins, by, downsample, min_side=8)
    expected = np.zeros(framing.shape[1:])
    np.add.at(expected, (events.p * 1, events.y // downsample, events.x // downsample), 1)
    np.testing.assert_array_equal(framing.frames(events).sum(0), expected)


def test_raw_counts_are_untouched_and_logarithms_are_close():
    hot = Events(np.arange(70_001), *np.zeros((3, 70_001), int), 1, 1)
    assert Framing(1, 1, bins=1).frames(hot).max() == 70_001
    assert Framing(1, 1, bins=1, counts="log").frames(hot).max() == pytest.approx(11.156, abs=0.01)


@pytest.mark.parametrize("size", [(4, 2), (16, 8), (30, 15)])
def test_another_sensor_is_scaled_to_fit_with_its_counts_and_proportions(size):
    frame = Framing(8, 8, bins=1).frames(every_pixel(*size))[0, 1]
    np.testing.assert_array_equal(frame, np.repeat([[1] * 8, [0] * 8], 4, axis=0))


def test_a_small_sensor_keeps_its_detail_in_a_downsampled_framing():
    framing = Framing(346, 260, bins=1, downsample=5)
    events = every_pixel(34, 34)
    frame = framing.frames(events[events.x % 2 == 0])[0, 1]
    edges = np.arange(35) * 260 / 34
    lit = np.interp(np.arange(71) * 5, edges, np.r_[0, np.cumsum(np.tile([260 / 34, 0], 17))])
    np.testing.assert_allclose(frame, np.tile(5 * np.diff(lit), (52, 1)), atol=1e-4)


@given(sides, sides, st.integers(1, 4), st.integers(1, 300), st.integers(1, 300), st.data())
def test_every_event_of_another_sensor_adds_its_pixels_area(
    width, height, downsample, other_width, other_height, data
):
    x, y = (data.draw(st.integers(0, side - 1)) for side in (other_width, other_height))
    event = Events([0], [x], [y], [True], other_width, other_height)
    frame = Framing(width, height, 1, downsample=downsample).frames(event)[0, 1]
    scale = min(width / other_width, height / other_height)
    assert frame.sum() == pytest.approx(scale**2, rel=1e-5)
    assert frame[int((y + 0.5) * scale / downsample), int((x + 0.5) * scale / downsample)] > 0


def test_a_recording_of_unstated_size_keeps_its_pixels():
    framing = Framing(8, 8, bins=1)
    frame = framing.frames(framing.on_sensor(every_pixel(3, 2)))[0, 1]
    assert frame.sum() == frame[:2, :3].sum() == 6


def test_an_impossible_framing_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        Framing(0, 8)


@given(st.integers(1, 4096), st.integers(1, 4096))
def test_the_planned_model_fits_any_sensor(width, height):
    framing = plan_framing(width, height, Settings())
    config = plan_model(framing, 2, Settings())
    assert min(framing.shape[2:]) >= 4 * config.stride
    assert width * height <= 64 * 64 * framing.downsample**2


def test_too_many_stages_and_huge_frames_are_refused():
    with pytest.raises(InputError, match="lower --stages"):
        plan_model(Framing(16, 16), 2, Settings(stages=5))
    with pytest.raises(InputError, match="raise --downsample"):
        plan_framing(8000, 8000, Settings(downsample=1))


@given(st.integers(2, 10**6), st.integers(2, 10**6))
def test_more_data_never_gets_more_epochs(one, other):
    few, many = sorted((one, other))
    assert plan_epochs(few, Settings()) >= plan_epochs(many, Settings()) >= 1
