import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snncore.errors import InputError
from snncore.events import Camera, moving_image, simulate, to_frames

IDEAL = Camera(threshold=0.25, mismatch=0, noise_hz=0, dark_level=0.01)


def rng(seed=0):
    return np.random.default_rng(seed)


def lit(log_levels):
    return np.exp(log_levels) - IDEAL.dark_level


def test_one_pixel_crosses_its_thresholds_on_time(rows):
    images = np.ones((4, 2, 3))
    images[:, 1, 2] = lit([0, 0.8, 0.9, 0.1])
    events = simulate(images, [0, 800, 900, 1700], rng=rng(), camera=IDEAL)
    on, off = [250, 500, 750], [1300, 1550]
    assert rows(events) == [(t, 2, 1, t in on) for t in on + off]
    assert (events.width, events.height) == (3, 2)


@given(st.integers(0, 1000), st.integers(1, 8))
def test_events_add_up_to_the_change_within_one_threshold(seed, count):
    levels = rng(seed).uniform(-3, 1, (count, 4, 5))
    events = simulate(lit(levels), np.arange(count) * 1000, rng=rng(), camera=IDEAL)
    off, on = to_frames(events, bins=1)[0]
    assert (abs((on - off) * 0.25 - (levels[-1] - levels[0])) < 0.25).all()


def test_a_still_scene_gives_noise_at_the_stated_rate():
    events = simulate(np.ones((2, 50, 50)), [0, 2 * 10**6], rng=rng(), camera=Camera(noise_hz=2))
    assert len(events) == pytest.approx(10_000, rel=0.04)
    assert events.p.mean() == pytest.approx(0.5, abs=0.02)


def test_mismatch_spreads_the_thresholds():
    camera = Camera(threshold=0.02, mismatch=0.2, noise_hz=0, dark_level=0.01)
    images = lit(np.array([0.0, 4.0]))[:, None, None] * np.ones((40, 40))
    counts = to_frames(simulate(images, [0, 1000], rng=rng(), camera=camera), bins=1)[0, 1]
    assert np.log(counts).std() == pytest.approx(0.2, rel=0.1)


def test_a_moving_image_follows_its_seed_and_not_its_scale():
    def record(image, seed):
        return moving_image(image, width=32, height=24, duration_us=50_000, rng=rng(seed))

    image = np.eye(8)
    assert record(image, 1) == record(image * 16, 1) != record(image, 2)
    assert 0 <= record(image, 1).t[0] < 45_000 < record(image, 1).t[-1] <= 50_000


@pytest.mark.parametrize("side", [8, 400])
def test_events_appear_where_the_image_has_its_mark(side):
    image = np.zeros((side, side))
    image[side // 8 : side // 4, side * 3 // 4 : side * 7 // 8] = 1
    events = moving_image(image, width=64, height=64, duration_us=1000, rng=rng(), camera=IDEAL)
    # The image covers pixels 8 to 55, so the mark's centre is at 13/16 and 3/16 of those 48.
    assert (events.x.mean(), events.y.mean()) == pytest.approx((46.5, 16.5), abs=1)


def test_a_blank_image_gives_no_events():
    for level in (0, 5):
        image = np.full((4, 4), level)
        assert not moving_image(image, width=9, height=9, duration_us=1, rng=rng(), camera=IDEAL)


@pytest.mark.parametrize(
    ("images", "times", "cause"),
    [
        (np.ones((2, 2)), [0, 1], "shape"),
        (-np.ones((2, 2, 2)), [0, 1], "0 or more"),
        (np.full((2, 2, 2), np.nan), [0, 1], "finite"),
        (np.ones((2, 2, 2)), [1, 1], "rising"),
        (np.ones((2, 2, 2)), [0, 1, 2], "one for each image"),
        (np.ones((2, 2, 2)), [0, 0.5], "microseconds"),
    ],
)
def test_bad_input_is_refused(images, times, cause):
    with pytest.raises(InputError, match=cause):
        simulate(images, times, rng=rng())


@pytest.mark.parametrize("setting", [{"threshold": 0}, {"noise_hz": -1}, {"mismatch": np.nan}])
def test_bad_cameras_are_refused(setting):
    with pytest.raises(InputError, match="must be"):
        Camera(**setting)
