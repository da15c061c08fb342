"""Spells, ramps and faults made of events, against hand-worked values."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gen1c_mdd.corruptions import FAMILIES
from gen1c_mdd.drives import simulate_drive
from gen1c_mdd.faults import EVENT_KINDS, draw_fault
from gen1c_mdd.faults.excerpt import MARGIN, Excerpt, event_source, events_of, frames_of
from gen1c_mdd.recordings import open_recording
from snncore.errors import InputError
from snncore.events import Events

SHAPE = (20, 20, 24, 32)  # one second
NONE = Events([], [], [], [], 32, 24)


def drawn(kind, severity, shape=SHAPE, seed=0):
    return draw_fault(kind, severity, shape, np.random.default_rng(seed))


def one_pixel(t, p=1):
    return Events(t, np.full(len(t), 3), np.full(len(t), 2), np.resize(p, len(t)), 32, 24)


def noise(frames):
    return np.random.default_rng(1).poisson(0.3, (frames, *SHAPE[1:])).astype(np.uint8)


def whole(excerpt, faults):
    _, frames, changed = zip(*excerpt.chunks(faults), strict=True)
    return np.concatenate(frames), np.hstack(changed)


def test_timestamp_jitter_is_gaussian_and_loses_nothing():
    damaged = drawn("timestamp_jitter", 4).apply(one_pixel(np.full(20_000, 502_500)))
    assert len(damaged) == 20_000
    assert damaged.t.std() == pytest.approx(5_000, rel=0.02)
    bins = frames_of(damaged[::100], 9, 11, cap=255)[:, 10:, 2, 3].ravel()
    # Within half a deviation of the middle of a bin lie 38%, and 31% fall into the frame before.
    assert (bins[10], bins[:10].sum()) == pytest.approx((0.383 * 200, 0.309 * 200), abs=4)


def test_background_noise_has_its_rate_in_time_space_and_polarity():
    added = drawn("background_noise", 5).apply(NONE, 70_000)
    assert len(added) == pytest.approx(10 * 32 * 24, rel=0.04)
    assert (added.t.mean(), added.p.mean()) == pytest.approx((570_000, 0.5), rel=0.04)
    counts = np.bincount(added.y * 32 + added.x, minlength=32 * 24)
    assert counts.var() == pytest.approx(10, rel=0.15)  # as for a Poisson count


@pytest.mark.parametrize("seed", range(4))
def test_flicker_fires_its_disc_twice_in_each_cycle_of_the_mains(seed):
    fault = drawn("flicker", 5, seed=seed)
    lamp, lit = fault.apply(NONE), fault.pixels(0)
    assert min(abs(fault.hertz - 100), abs(fault.hertz - 120)) <= 0.24
    assert lit.sum() == 31  # 4% of 768
    assert {*zip(lamp.y, lamp.x, strict=True)} == {*zip(*lit.nonzero(), strict=True)}
    # The swing is ln(1.9 / 0.3) = 1.85, or 6.2 thresholds of 0.3; about one is lost at a turn.
    assert len(lamp) / lit.sum() / fault.hertz / 2 == pytest.approx(5.2, abs=0.4)
    own = lamp[(lamp.x == lamp.x[0]) & (lamp.y == lamp.y[0])]
    assert np.count_nonzero(np.diff(own.p)) == pytest.approx(2 * fault.hertz, abs=2)


def test_dead_lines_take_their_own_events_and_no_others():
    fault, frames = drawn("dead_line", 4), np.ones(SHAPE, np.uint8)
    left = frames_of(fault.apply(events_of(frames, np.random.default_rng(0))), 0, 20)
    dead, size = fault.pixels(0), fault.size(0)
    assert (left == ~dead).all()
    assert (size["rows"], size["columns"]) == (dead.all(1).sum(), dead.all(0).sum())
    assert size["rows"] + size["columns"] == 5


def test_dropped_packets_leave_holes_of_ten_milliseconds():
    fault = drawn("dropped_packets", 5, (400, *SHAPE[1:]))
    left = fault.apply(one_pixel(np.arange(0, 20_000_000, 1_000)))
    assert len(left) == pytest.approx(15_000, rel=0.04)
    assert {*((np.diff(left.t) - 1_000) % 10_000).tolist()} == {0}


def test_a_rising_threshold_thins_each_polarity_by_its_inverse():
    fault = drawn("threshold_drift", 5)
    left = fault.apply(one_pixel(np.arange(0, 1_000_000, 500), [0, 1]))
    # The factor goes from 1 to 3, so 1,000 events become 1,000 · ln(3) / 2, and ln(2) / 2 by half.
    assert (left.p.sum(), (~left.p).sum()) == pytest.approx((549.3, 549.3), abs=1.5)
    assert left.between(None, 500_000).p.sum() == pytest.approx(346.6, abs=1.5)
    assert (fault.size(9), fault.size(19)) == ({"factor": 2}, {"factor": 3})


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.integers(1, 5), st.integers(1, 5))
def test_counts_become_events_and_the_same_counts_again(seed, height, width):
    rng = np.random.default_rng(seed)
    frames = rng.integers(0, 11, (3, 20, height, width), np.uint8)
    np.testing.assert_array_equal(frames_of(events_of(frames, rng), 0, 3), frames)


@pytest.mark.parametrize(
    ("kind", "severity"),
    [*((x, 5) for x in (*FAMILIES, *EVENT_KINDS)), *((x, "ramp") for x in FAMILIES)],
)
def test_a_fault_keeps_to_its_time_and_its_pixels(kind, severity):
    excerpt = Excerpt(open_recording(noise(50)), 7, 20, np.random.default_rng(0))
    fault = drawn(kind, severity)
    damaged, (changed,) = whole(excerpt, [fault])
    differs = (damaged != noise(50)[7 - MARGIN : 47]).any(1)
    np.testing.assert_array_equal(changed, differs.any((1, 2)))
    np.testing.assert_array_equal(whole(excerpt, [fault])[0], damaged)
    first, last = np.flatnonzero(changed)[[0, -1]] - MARGIN
    spill = kind == "timestamp_jitter"
    assert -spill <= first <= last < 20 + spill
    for frame in range(20):
        if (pixels := fault.pixels(frame)) is not None:
            assert not (differs[MARGIN + frame] & ~pixels).any()
            assert differs[MARGIN + frame].sum() >= 0.9 * pixels.sum()


def test_ramps_grow_evenly_to_the_worst_severity():
    hot = drawn("hot_pixel", "ramp", (20, 20, 1000, 1000))
    assert [hot.size(frame)["pixels"] for frame in (0, 9, 19)] == [15, 150, 300]
    assert not (hot.pixels(9) & ~hot.pixels(10)).any()
    shift = drawn("event_rate_shift", "ramp")
    counts = shift.apply(np.full(SHAPE, 100, np.uint8))[:, 0, 0, 0]
    assert counts[::4].tolist() in ([80, 65, 50, 35, 20], [120, 140, 165, 200, 250])
    assert [100 * shift.size(frame)["factor"] for frame in range(20)] == pytest.approx(counts)


def test_the_true_sizes_of_a_spell():
    assert drawn("hot_pixel", 1).size(0) == {"pixels": 10, "events_per_s": 8_000}
    assert drawn("spatial_dropout", 2).size(0) == {"area_px": 2 * 3}
    lag, frames = drawn("temporal_jitter", 3), np.zeros(SHAPE, np.uint8)
    frames[:, [5, 15]] = 1
    off, on = (np.flatnonzero(lag.apply(frames)[0, :, 0, 0]) - [5, 15]) * 5
    assert lag.size(0) == {"off_lag_ms": off, "on_lag_ms": on}


def test_each_fault_of_a_pair_has_its_own_changed_frames():
    excerpt = Excerpt(open_recording(noise(50)), 2, 20, np.random.default_rng(0))
    hot, flips = drawn("hot_pixel", 3), drawn("polarity_flip", 5)
    damaged, changed = whole(excerpt, [hot, flips])
    np.testing.assert_array_equal(damaged[2:22], flips.apply(hot.apply(noise(50)[2:22])))
    np.testing.assert_array_equal(changed[:, 2:22], [[True] * 20, flips.steps[0].frames])


@pytest.mark.parametrize("downsample", [1, 2])
def test_a_recording_s_own_events_are_used_where_it_has_them(downsample):
    drive = simulate_drive(0, 16, width=38, height=30)
    real = Events.join(list(drive.events()))
    late = Events(real.t + 123_456, real.x, real.y, real.p, 38, 30)
    for source in drive, late:
        recording = open_recording(source, downsample=downsample)
        excerpt = Excerpt(recording, 5, 4, np.random.default_rng(0))
        np.testing.assert_array_equal(frames_of(excerpt.events, 0, 8), excerpt.frames[:8])
        start_us = 150_000 + (real.t[0] if source is late else 0)
        assert np.isin(excerpt.events.t + start_us, real.t).all()
    assert event_source(open_recording(noise(1))) is None


@pytest.mark.parametrize(
    ("kind", "severity", "message"),
    [("rain", 1, "no fault is called"), ("flicker", "ramp", "no ramp"), ("flicker", 0, "1 to 5")],
)
def test_a_fault_that_does_not_exist(kind, severity, message):
    with pytest.raises(InputError, match=message):
        drawn(kind, severity)


def test_events_of_another_sensor_are_refused():
    with pytest.raises(InputError, match="drawn for 32×24"):
        drawn("threshold_drift", 1).apply(Events([0], [99], [0], [1], 100, 24))
