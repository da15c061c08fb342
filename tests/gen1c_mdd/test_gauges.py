"""The gauges, against plain NumPy and SciPy and against values worked by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from gen1c_mdd import FrontEnd, corrupt, extract, simulate_drive
from gen1c_mdd.diagnosis.places import within_squares
from gen1c_mdd.efficient.sampling import grids_of, sample
from gen1c_mdd.gauges import Gauges, dead, named, read_gauges
from gen1c_mdd.gauges.membranes import Readout
from gen1c_mdd.gauges.tally import Tally
from snncore import InputError

sides, seeds = st.integers(1, 40), st.integers(0, 2**16)


def poisson(rate, count, height=48, width=64, seed=0):
    return np.random.default_rng(seed).poisson(rate, (count, 20, height, width)).astype(np.uint8)


@pytest.fixture(scope="module")
def drive():
    return simulate_drive(3, 24, width=96, height=72).take(range(24))


@given(sides, sides, seeds, st.sampled_from([0.02, 0.5, 3]))
@settings(max_examples=40, deadline=None)
def test_a_tally_is_what_numpy_counts(height, width, seed, rate):
    frame = poisson(rate, 1, height, width, seed)[0]
    frame[3, 0, 0], frame[12, -1, -1] = 250, 40
    tally = Tally.blank(height, width)
    tally.fill(255 - frame)  # Nothing of an earlier frame may stay.
    tally.fill(frame)
    saturated = ((frame > 0).sum(0) >= 18) | (frame.sum(0) > 200)
    rest = frame * ~saturated
    halves = (rest > 0).reshape(2, 2, 5, height, width).sum(2)
    assert_array_equal(tally.cells, (frame > 0).sum(0))
    assert_array_equal(tally.saturated, saturated)
    assert_array_equal(tally.signed, halves[1] - halves[0])
    assert_array_equal(tally.channels, (rest > 0).sum((1, 2)))
    assert_array_equal(tally.levels, np.bincount(rest.clip(max=32).ravel(), minlength=33)[1:])


@given(sides, sides, seeds)
@settings(max_examples=30, deadline=None)
def test_silent_squares_are_those_of_a_search_at_any_size(height, width, seed):
    frames, gauges = poisson(0.001, 12, height, width, seed), Gauges(height, width)
    assert np.isfinite(gauges.read(frames, keep_maps=True)).all()
    fired = frames.any(1)[::-1]
    ages = np.where(fired.any(0), fired.argmax(0), 12)
    expected = [
        sliding_window_view(ages, (n, n)).min((2, 3)).max() if n <= min(height, width) else 0
        for n in dead.SIDES
    ]
    assert_array_equal(gauges.maps(11).ages[:, :-1], ages)
    assert_array_equal(gauges.maps(11).longest, expected)


@given(sides, sides, seeds, st.integers(1, 5))
@settings(max_examples=60, deadline=None)
def test_the_pixels_within_squares_are_scipy_s_opening(height, width, seed, side):
    mask = np.random.default_rng(seed).random((height, width)) < 0.9
    expected = ndimage.binary_opening(mask, np.ones((side, side)))
    assert_array_equal(within_squares(mask, side), expected)


def test_chunks_do_not_matter(drive):
    gauges = Gauges(*drive.shape[2:])
    parts = [gauges.read(part) for part in np.split(drive, [1, 2, 9])]
    assert_array_equal(np.concatenate(parts), read_gauges(drive))
    with pytest.raises(InputError, match="made for 72 rows and 96 columns"):
        gauges.read(drive.swapaxes(2, 3))


def test_an_empty_bin_is_owed_the_mean_of_its_polarity():
    frames = np.zeros((4, 20, 8, 40), np.uint8)
    frames[:, :10, 0, :30] = frames[:, 10:, 5, :10] = 1
    frames[:3, 9] = 0
    assert named(read_gauges(frames))["timing"].tolist() == [27, 54, 81, 0]


def test_an_empty_polarity_is_owed_a_fifth_of_the_other_s_mean_beyond_leak_events():
    frames = np.zeros((4, 20, 25, 40), np.uint8)
    frames[:, 10:, 0, :6] = frames[3, :10, 1, 1] = 1
    assert named(read_gauges(frames))["timing"].tolist() == [1, 2, 3, 0]
    frames[..., 1:] = 0  # 10 cells are left, in 1,000 pixels.
    assert not named(read_gauges(frames))["timing"].any()


def test_a_hot_pixel_heats_up_and_a_busy_line_does_not():
    frames = np.zeros((4, 20, 16, 16), np.uint8)
    frames[:, :8, 8:10] = frames[:3, 10:16, 2, 2] = 1
    assert named(read_gauges(frames))["hot"].tolist() == [6, 12, 18, 0]


def test_a_dead_row_is_owed_what_its_quieter_side_has():
    frames = np.zeros((3, 20, 7, 30), np.uint8)
    frames[:, 0, :3] = frames[:, 0, 4:, :12] = 1
    assert named(read_gauges(frames))["line"].tolist() == [12, 24, 36]


def test_each_row_of_a_dead_band_is_owed_its_quieter_side_less_one():
    frames, gauges = np.zeros((2, 20, 12, 16), np.uint8), Gauges(12, 16)
    frames[:, 0, :3, :9] = frames[:, 0, 8:, :5] = 1
    gauges.read(frames, keep_maps=True)
    assert gauges.maps(1).rows.tolist() == [0, 0, 0, 8, 8, 8, 8, 8, 0, 0, 0, 0]


def test_the_noise_floor_is_found_beside_a_busy_scene():
    frames = poisson(0.0005, 100, 96, 128)
    frames[..., :64] += poisson(0.05, 100, 96, 64, seed=1)
    assert named(read_gauges(frames))["floor"][1:].mean() == pytest.approx(0.01, rel=0.15)


def test_jittered_timestamps_read_as_blur():
    rows, columns = np.mgrid[:200, :100]
    shifts = np.random.default_rng(0).integers(0, 2, rows.shape)
    frames = np.zeros((2, 20, 200, 100), np.uint8)
    frames[0, columns // 10, rows, columns] = 1  # An upright edge crosses ten columns a bin.
    frames[1, (columns // 10 + shifts) % 10, rows, columns] = 1
    # Half of the pairs stay together, and half are a bin apart, in either order.
    assert_allclose(named(read_gauges(frames))["blur"], [0, 0.5], atol=0.03)


def test_a_flipped_frame_negates_both_of_its_seams(drive):
    flipped = drive.copy()
    flipped[10] = np.roll(drive[10], 10, axis=0)
    clean, faulty = (named(read_gauges(each))["seam"] for each in (drive, flipped))
    assert (clean[10:12] < -10).all()
    assert_allclose(faulty, clean * np.where(np.isin(range(24), [10, 11]), -1, 1))


@pytest.mark.parametrize("time", ["independent", "recurrent"])
def test_the_readout_sees_the_events_that_reach_its_neurons(drive, time):
    host = FrontEnd(4, time=time).calibrate(drive)
    layer = grids_of(host, drive[0])[0]
    readout = Readout.fit(host, layer, drive)
    assert readout.decay == pytest.approx(0.5 * (time == "recurrent"), abs=0.01)
    frames = readout.frames(sample(host, drive, [layer]))
    reached = ndimage.maximum_filter(drive[:, :10] | drive[:, 10:], (1, 1, 3, 3), mode="constant")
    step = 2 * layer.stride
    truth, seen = reached[..., ::step, ::step] > 0, (frames[:, :10] | frames[:, 10:]) > 0
    assert (truth & seen).sum() / (truth | seen).sum() > 0.9
    only_on = np.concatenate([0 * drive[:, :10], drive[:, 10:]], axis=1)
    for events, right in ((only_on, 1), (np.roll(only_on, 10, axis=1), 0)):
        read = readout.frames(sample(host, events, [layer])).reshape(24, 2, -1)
        assert np.count_nonzero(read[:, right]) > 0.8 * np.count_nonzero(read)
    shifted = readout.frames(sample(host, corrupt(drive, "temporal_jitter", 5), [layer]))
    assert shifted.any(axis=(0, 2, 3)).sum() < 20


def test_appendix_f_s_input_collides_under_mdd_and_not_under_the_gauges(drive):
    """Five bins and then their swapped copies: a flip only exchanges the frame's halves."""
    frames, (off, on) = drive[:12].copy(), drive[8].reshape(2, 10, 72, 96)[:, :5]
    frames[8] = np.concatenate([off, on, on, off])
    flipped = frames.copy()
    flipped[8] = np.roll(frames[8], 10, axis=0)
    host = FrontEnd(8).calibrate(drive)

    for one, other in zip(host.membranes(frames[8]), host.membranes(flipped[8]), strict=True):
        assert (one - other).norm() > 0.1 * one.norm()
    first, second = extract(host, frames), extract(host, flipped)
    for name in ("phi", "phi_spatial"):
        one, other = getattr(first, name), getattr(second, name)
        assert np.linalg.norm(one[8] - other[8]) < 1e-5 * np.linalg.norm(one[8])
        assert_allclose(one, other, rtol=1e-3, atol=1e-4)

    layer = grids_of(host, drive[0])[0]
    readout = Readout.fit(host, layer, drive)
    for view in (lambda each: each, lambda each: readout.frames(sample(host, each, [layer]))):
        one, other = (named(read_gauges(view(each)))["seam"] for each in (frames, flipped))
        assert_array_equal(one[:8], other[:8])
        assert one[8] * other[8] < 0
        assert abs(one[8] - other[8]) > 1
