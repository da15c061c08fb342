"""Framing events."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen1c_mdd.recordings import open_recording, raw
from snncore.errors import InputError
from snncore.events import Events, read_events, to_frames, write_events


def joined(recording, chunk_frames=None):
    return np.concatenate(list(recording.chunks(chunk_frames)))


def at_times(times, width=3, height=2):
    zeros = np.zeros(len(times), int)
    return Events(np.array(times, int), zeros, zeros, zeros, width, height)


def noise(seed, count, duration_us, width=7, height=5):
    rng = np.random.default_rng(seed)
    t = np.r_[0, np.sort(rng.integers(0, duration_us, count)), duration_us] + 123_456
    x, y, p = (rng.integers(0, end, len(t)) for end in (width, height, 2))
    return Events(t, x, y, p, width, height)


def by_snncore(events):
    bins = to_frames(events, window_us=5000)
    whole = bins[: events.duration_us // 50_000 * 10].reshape(-1, 10, *bins.shape[1:])
    return whole.swapaxes(1, 2).reshape(-1, 20, *bins.shape[2:]).clip(max=10)


def test_street_events_give_the_golden_frames(data):
    golden = np.load(data / "golden" / "gen1_street_frames.npz")["frames"]
    for path in ("events/gen1_street.npz", "golden/gen1_street_frames.npz"):
        recording = open_recording(data / path)
        assert (len(recording), recording.frame_shape) == (24, (20, 240, 304))
        assert np.array_equal(joined(recording, 5), golden)


def test_a_real_file_is_framed_as_snncore_counts_it(data):
    path = data / "events" / "dvs128_indoor" / "scene1.aedat"
    assert np.array_equal(joined(open_recording(path)), by_snncore(read_events(path)))


def test_worked_example():
    t = [1000, 5999, 6000, *[51_000] * 300, 101_000]
    x, y, p = [2, 2, 0, *[1] * 301], [1, 1, 0, *[0] * 301], [0, 0, 1, *[1] * 301]
    recording = open_recording(Events(t, x, y, p, 3, 2))
    expected = np.zeros((2, 20, 2, 3), np.uint8)
    expected[0, 0, 1, 2], expected[0, 11, 0, 0], expected[1, 10, 0, 1] = 2, 1, 10
    assert np.array_equal(joined(recording), expected)
    assert recording.timestamps_us().tolist() == [51_000, 101_000]


@pytest.mark.parametrize("chunk_frames", [1, 2, 64])
@pytest.mark.parametrize(
    ("last_us", "count"), [(49_999, 1), (50_000, 1), (96_000, 1), (99_500, 2), (100_000, 2)]
)
def test_a_last_frame_counts_only_if_the_events_fill_it(last_us, count, chunk_frames):
    assert len(open_recording(at_times([0, last_us]))) == count
    assert len(joined(open_recording(at_times([0, last_us])), chunk_frames)) == count


@given(st.integers(0, 99), st.integers(0, 30_000), st.integers(1, 9), st.integers(1, 5))
def test_any_chunks_and_downsampling_agree_with_snncore(seed, count, chunk_frames, downsample):
    events = noise(seed, count, 50_000 * (seed % 7 + 1) + 20_000)
    expected = joined(open_recording(by_snncore(events), downsample=downsample))
    recording = open_recording(events, downsample=downsample)
    assert np.array_equal(joined(recording, chunk_frames), expected)
    assert np.array_equal(recording.take([len(expected) - 1, 0]), expected[[0, -1]])


def test_a_file_in_many_blocks_equals_the_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(raw, "_CHUNK_EVENTS", 777)
    events = noise(0, 20_000, 420_000)
    write_events(tmp_path / "a.npz", events)
    assert np.array_equal(joined(open_recording(tmp_path / "a.npz"), 3), by_snncore(events))


def test_memory_does_not_grow_with_length(tmp_path):
    peaks = []
    for seconds in (4, 4, 40):  # The first run also loads the kernel.
        write_events(
            path := tmp_path / f"{len(peaks)}.npz", noise(0, 1000, seconds * 10**6, 64, 64)
        )
        tracemalloc.start()
        assert sum(map(len, open_recording(path).chunks(8))) == seconds * 20
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_a_size_fills_in_for_a_missing_one_and_never_replaces_one(tmp_path):
    np.savez(bare := tmp_path / "bare.npz", t=[0, 60_000], x=[0, 4], y=[0, 2], p=[0, 1])
    write_events(stated := tmp_path / "stated.npz", read_events(bare, 8, 6))
    inferred = open_recording(bare)
    assert (inferred.sensor_size, inferred.size_inferred) == ((5, 3), True)
    assert not open_recording(stated).size_inferred
    for source in (bare, inferred, stated):
        recording = open_recording(source, width=8, height=6, downsample=2)
        assert (recording.sensor_size, recording.frame_shape) == ((8, 6), (20, 3, 4))
        assert recording.identity() != inferred.identity()
    with pytest.raises(InputError, match=r"stated\.npz: is 8×6, but 9×6 is expected"):
        open_recording(stated, width=9, height=6)
    with pytest.raises(InputError, match="is 5×3, but 4×3"):
        open_recording(inferred, width=4)
    with pytest.raises(InputError, match=r"bare\.npz: an event at x = 4 is outside"):
        joined(open_recording(bare, width=4, height=3))


@pytest.mark.parametrize("use", [len, joined])
@pytest.mark.parametrize(
    ("times", "cause"),
    [([], "holds no events"), ([0, 8000], "lasts 8 ms"), ([0, 10**12], "a silence of")],
)
def test_unusable_events_are_refused(times, cause, use):
    with pytest.raises(InputError, match=cause):
        use(open_recording(at_times(times)))


def test_a_huge_sensor_is_refused_unless_it_is_downsampled():
    events = Events([0, 50_000], [0, 0], [0, 0], [1, 1], 4096, 4096)
    with pytest.raises(InputError, match="4096×4096 are over the limit"):
        next(open_recording(events).chunks())
    assert next(open_recording(events, downsample=16).chunks()).shape == (1, 20, 256, 256)


def test_a_few_events_cannot_stand_for_millions_of_frames():
    hours = np.arange(60)
    with pytest.raises(InputError, match="4,248,000 frames, nearly all empty"):
        len(open_recording(Events(hours * 3600 * 10**6, hours, hours, hours > 0, 64, 64)))


def test_a_file_in_another_unit_of_time_is_another_recording(tmp_path, monkeypatch):
    write_events(tmp_path / "clip.npz", noise(0, 50, 100_000))
    identities = []
    for unit in ("", "us", "ms"):
        monkeypatch.setenv("SNN_TIME_UNIT", unit)
        identities.append(open_recording(tmp_path / "clip.npz").identity())
    assert identities[0] == identities[1] != identities[2]
