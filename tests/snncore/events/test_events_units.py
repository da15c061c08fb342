"""Times in s, ms, µs and ns, in files that do not say which."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snncore.errors import InputError
from snncore.events import Events, iter_events, read_events, write_events

UNITS_US = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3}
UNIX_US = 1_700_000_000 * 10**6
CURE = "name the unit.*SNN_TIME_UNIT"


def recording(count, side, duration_us, start_us=0):
    rng = np.random.default_rng(count)
    t = start_us + np.sort(rng.integers(0, duration_us, count))
    return Events(t, *rng.integers(0, [[side], [side], [2]], (3, count)), None, None)


def save(path, events, t):
    if path.suffix == ".npz":
        np.savez(path, t=t, x=events.x, y=events.y, p=events.p)
    else:
        np.savetxt(path, np.column_stack([t, events.x, events.y, events.p]), "%.17g")
    return path


def in_unit(events, unit, whole):
    t = events.t * 1000 if unit == "ns" else events.t / UNITS_US[unit]
    return t.astype(np.int64) if whole else t


@given(
    side=st.integers(34, 128),
    pixel_hz=st.floats(1, 15),
    duration_us=st.integers(100_000, 2_000_000),
    start_us=st.sampled_from([0, 80 * 10**6, UNIX_US]),
)
def test_only_the_usual_units_pass_unnamed(tmp_path_factory, side, pixel_hz, duration_us, start_us):
    events = recording(
        min(int(side**2 * pixel_hz * duration_us / 1e6), 20_000), side, duration_us, start_us
    )
    path = tmp_path_factory.getbasetemp() / "units.npz"
    for unit, whole in ("s", False), ("us", True):
        assert read_events(save(path, events, in_unit(events, unit, whole))) == events
    for unit, whole in ("s", True), ("ms", True), ("ms", False), ("ns", True):
        with pytest.raises(InputError, match=CURE):
            read_events(save(path, events, in_unit(events, unit, whole)))


@pytest.mark.parametrize("name", ["a.npz", "a.txt"])
@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_the_caller_or_the_environment_can_give_the_unit(name, unit, tmp_path, monkeypatch):
    events = recording(4000, 34, 300_000)
    path = save(tmp_path / name, events, in_unit(events, unit, whole=False))
    with pytest.raises(InputError, match=f"{name}: its times state no unit.*4,000 events would"):
        list(iter_events(path))
    assert read_events(path, time_unit=unit) == events
    monkeypatch.setenv("SNN_TIME_UNIT", unit)
    assert list(iter_events(path)) == [events]
    monkeypatch.setenv("SNN_TIME_UNIT", "ticks")
    assert read_events(path, time_unit=unit) == events
    with pytest.raises(InputError, match="SNN_TIME_UNIT is 'ticks'"):
        read_events(path)


@pytest.mark.parametrize(
    ("events", "convert"),
    [
        (recording(200_000, 128, 30 * 10**6), lambda t: t // 1000),
        (recording(200_000, 128, 100_000), lambda t: t * 1000),
        (recording(5000, 34, 300_000), lambda t: t * 1000 + t % 997),
        (recording(700_000, 1000, 11 * 10**6), lambda t: t // 1000),
        (recording(20, 34, 300), lambda t: t + 0.5),
        (recording(20, 34, 5 * 10**6), lambda t: (UNIX_US + t) // 10**6),
    ],
    ids=["long, in ms", "busy, in ns", "true ns", "wide, in ms", "few, in us", "few, in Unix s"],
)
def test_each_sign_of_another_unit(events, convert, tmp_path):
    assert read_events(save(tmp_path / "a.npz", events, events.t)) == events
    with pytest.raises(InputError, match=CURE):
        read_events(save(tmp_path / "a.npz", events, convert(events.t)))


@pytest.mark.parametrize("name", ["evt2_sparklers.raw", "evt3_driving.raw", "gen4.dat"])
@pytest.mark.parametrize("count", [2000, 20_000, None])
def test_no_clip_of_a_real_recording_is_read_in_another_unit(data, name, count, tmp_path):
    events = read_events(data / "events" / "formats" / name)[:count]
    for t in (events.t // 10**6, events.t // 1000, events.t / 1e3, events.t + 0.5, events.t * 1000):
        with pytest.raises(InputError, match=CURE):
            read_events(save(tmp_path / "a.npz", events, t))


@pytest.mark.parametrize(
    ("side", "t"),
    [
        (346, np.arange(200) * 1000),
        (300, np.arange(1000).repeat(10) * 1000),
        (550, np.arange(50).repeat(2000) * 40_000),
        (34, recording(300, 34, 500).t * 1000),
    ],
    ids=["even steps", "a simulator's ticks", "video frames", "a clock of milliseconds"],
)
def test_coarse_times_are_read_as_they_are(side, t, tmp_path):
    for times in (t, t / 1e6):
        found = read_events(save(tmp_path / "a.npz", recording(len(t), side, 1), times))
        np.testing.assert_array_equal(found.t, t)


@pytest.mark.parametrize("duration_us", [500, 600 * 10**6])
def test_a_file_that_states_its_unit_is_never_doubted(duration_us, tmp_path, monkeypatch):
    events = recording(200, 8, duration_us)
    monkeypatch.setenv("SNN_TIME_UNIT", "s")
    write_events(tmp_path / "own.npz", events)
    np.savez(tmp_path / "named.npz", t_us=events.t, x=events.x, y=events.y, p=events.p)
    assert read_events(tmp_path / "own.npz") == read_events(tmp_path / "named.npz") == events
