import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from morphsnn import Framing, Settings
from morphsnn.data.framing_plan import plan_framing
from morphsnn.data.survey import FileFacts
from morphsnn.framing import ImageFraming, framing_from_dict
from morphsnn.training.plan import plan_epochs, plan_model
from snncore.errors import InputError
from snncore.events import Events

sides = st.integers(1, 40)


def survey(*sizes, are_images=False):
    return {Path(str(n)): FileFacts(*size, "", True, are_images) for n, size in enumerate(sizes)}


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


@pytest.mark.parametrize(
    ("counts", "expected"), [("raw", [[1, 0], [0, 0.25]]), ("binary", [[1, 0], [0, 1]])]
)
def test_frames_are_resized_bilinearly_and_then_binarised(counts, expected):
    events = Events(range(5), [0, 0, 0, 1, 3], [0, 0, 0, 1, 2], [1] * 5, 4, 4)
    framing = Framing(4, 4, bins=1, counts=counts, size=2)
    frames = framing.frames(events)
    assert (frames.shape, frames.dtype) == (framing.shape, framing.dtype)
    np.testing.assert_array_equal(frames[0], [np.zeros((2, 2)), expected])


def test_inputs_put_time_first():
    frames = torch.arange(12, dtype=torch.uint8).reshape(3, 2, 2, 1, 1)
    inputs = Framing(1, 1, bins=2).inputs(frames)
    assert (inputs.dtype, inputs[:, :, 0].flatten().tolist()) == (
        torch.float32,
        [0, 4, 8, 2, 6, 10],
    )


def test_an_image_is_cropped_normalised_and_shown_at_every_step_without_a_copy():
    framing = ImageFraming(2, steps=3, margin=1, mean=(0, 0.5, 1), std=(1, 0.5, 0.25))
    stored = torch.zeros(1, *framing.shape, dtype=torch.uint8)
    stored[..., 1:3, 1:3] = 255
    inputs = framing.inputs(stored)
    assert (inputs.shape, inputs.stride(0)) == ((3, 1, 3, 2, 2), 0)
    assert inputs[2, 0].flatten(1).tolist() == [[1] * 4, [1] * 4, [0] * 4]
    assert torch.equal(framing.inputs(stored.float()), inputs)


@pytest.mark.parametrize(
    "framing", [Framing(9, 7, 3, "time", 2, "binary", 8, 16), ImageFraming(224, 1, 16)]
)
def test_a_framing_survives_json(framing):
    assert framing_from_dict(json.loads(json.dumps(asdict(framing)))) == framing


def test_a_framing_saved_without_a_size_opens():
    assert framing_from_dict({"width": 9, "height": 7, "bins": 2}).shape == (2, 2, 7, 9)


@pytest.mark.parametrize(
    ("sizes", "frame_size", "side", "stored"),
    [
        ([(32, 32), (40, 32), (500, 400)], None, 32, 32),
        ([(500, 375)], None, 64, 64),
        ([(3, 3)], None, 8, 8),
        ([(500, 375)], 224, 224, 256),
    ],
)
def test_the_side_of_images_is_the_typical_one_unless_given(sizes, frame_size, side, stored):
    framing = plan_framing(survey(*sizes, are_images=True), Settings(frame_size=frame_size, bins=2))
    assert (framing.input_shape, framing.shape) == ((2, 3, side, side), (1, 3, stored, stored))


def test_a_frame_size_keeps_the_detail_that_it_can_show():
    framing = plan_framing(survey((1280, 720)), Settings(frame_size=128))
    assert (framing.downsample, framing.shape[2:]) == (5, (128, 128))


def test_an_impossible_framing_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        Framing(0, 8)
    with pytest.raises(InputError, match="at least 1"):
        ImageFraming(0)


@given(st.integers(1, 4096), st.integers(1, 4096))
def test_the_planned_model_fits_any_sensor(width, height):
    framing = plan_framing(survey((width, height)), Settings())
    config = plan_model(framing, 2, Settings())
    assert min(framing.shape[2:]) >= 4 * config.stride
    assert width * height <= 64 * 64 * framing.downsample**2


def test_too_many_stages_and_huge_frames_are_refused():
    with pytest.raises(InputError, match="lower --stages"):
        plan_model(Framing(16, 16), 2, Settings(stages=5))
    with pytest.raises(InputError, match="raise --downsample"):
        plan_framing(survey((8000, 8000)), Settings(downsample=1))


@given(st.integers(2, 10**6), st.integers(2, 10**6))
def test_more_data_never_gets_more_epochs(one, other):
    few, many = sorted((one, other))
    assert plan_epochs(few, Settings()) >= plan_epochs(many, Settings()) >= 1
