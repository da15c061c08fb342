from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snncore.errors import InputError
from snncore.events import Events, iter_frames, read_events, to_frames

event_lists = st.lists(
    st.tuples(st.integers(-50, 200), st.integers(0, 6), st.integers(0, 4), st.integers(0, 1)),
    min_size=1,
    max_size=40,
).map(sorted)


def at(times, p=None):
    zeros = np.zeros(len(times), int)
    return Events(t=times, x=zeros, y=zeros, p=zeros if p is None else p, width=3, height=2)


def totals(frames):
    return frames.sum(axis=(1, 2, 3)).tolist()


def counted_one_by_one(rows, frame_of, count, k):
    frames = np.zeros((count, 2, 4 // k + 1, 6 // k + 1), int)
    for position, (t, x, y, p) in enumerate(rows):
        frames[frame_of(position, t), p, y // k, x // k] += 1
    return frames


@pytest.mark.parametrize(
    ("times", "bins", "by", "expected"),
    [
        (range(10), 2, "time", [5, 5]),
        ([7], 1, "time", [1]),
        ([7], 1, "count", [1]),
        ([0, 1, 98, 99], 4, "time", [2, 0, 0, 2]),
        ([5, 5, 5], 2, "time", [3, 0]),
        (range(11), 3, "count", [3, 3, 5]),
        ([1, 2], 3, "count", [0, 0, 2]),
        ([2**52, 2**52 + 1], 2, "time", [1, 1]),
    ],
)
def test_known_totals(times, bins, by, expected):
    assert totals(to_frames(at(times), bins=bins, by=by)) == expected


@pytest.mark.parametrize("by", ["count", "time"])
def test_no_events_give_zeros(by):
    np.testing.assert_array_equal(to_frames(at([]), bins=2, by=by), np.zeros((2, 2, 2, 3)))


def test_no_events_fill_no_window():
    assert to_frames(at([]), window_us=5).shape == (0, 2, 2, 3)
    assert list(iter_frames([at([])], 5)) == []


def test_channel_0_is_off():
    assert to_frames(at([0, 1, 2], p=[-1, -1, 1]), bins=1)[0, :, 0, 0].tolist() == [2, 1]


@pytest.mark.parametrize("count", [40_000, 70_000])
def test_counts_do_not_overflow(count):
    assert to_frames(at(range(count)), bins=1)[0, 0, 0, 0] == count


@given(event_lists, st.integers(1, 9), st.integers(1, 8))
def test_bins_match_a_plain_loop(rows, bins, k):
    events = Events(*zip(*rows, strict=True), 7, 5)
    first, span, share = rows[0][0], rows[-1][0] - rows[0][0] + 1, len(rows) // bins
    rules = {
        "count": lambda position, t: min(position // share, bins - 1) if share else bins - 1,
        "time": lambda position, t: (t - first) * bins // span,
    }
    for by, rule in rules.items():
        frames = to_frames(events, bins, by, downsample=k)
        np.testing.assert_array_equal(frames, counted_one_by_one(rows, rule, bins, k))


@given(
    event_lists,
    st.integers(1, 90),
    st.sampled_from([None, -50, -200]),
    st.integers(1, 3),
    st.lists(st.integers(0, 40)),
)
def test_windows_match_a_plain_loop_whole_or_streamed(rows, window, start, k, cuts):
    events = Events(*zip(*rows, strict=True), 7, 5)
    first = rows[0][0] if start is None else start
    count = (rows[-1][0] - first) // window + 1
    expected = counted_one_by_one(rows, lambda _, t: (t - first) // window, count, k)
    chunks = [events[a:b] for a, b in pairwise([0, *sorted(cuts), None])]
    options = {"window_us": window, "start_us": start, "downsample": k}
    np.testing.assert_array_equal(to_frames(events, **options), expected)
    np.testing.assert_array_equal(list(iter_frames(chunks, **options)), expected)


@pytest.mark.parametrize("k", [3, 7, 1000, 4095])
def test_downsampling_is_exact_on_the_widest_sensor(k):
    x = np.arange(4096)
    frames = to_frames(Events(x, x, x * 0, x * 0, 4096, 1), bins=1, downsample=k)
    np.testing.assert_array_equal(frames[0, 0, 0], np.bincount(x // k))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either bins"),
        ({"bins": 2, "window_us": 5}, "either bins"),
        ({"bins": 0}, "bins is 0"),
        ({"bins": 2, "by": "events"}, "'count' or 'time'"),
        ({"bins": 10**12}, "GiB"),
        ({"bins": 2, "downsample": 0}, "downsample is 0"),
        ({"window_us": 0.05}, "window_us is 0.05"),
        ({"window_us": 5, "start_us": 2}, "would lose the events"),
    ],
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        to_frames(at([1, 9]), **options)


def test_billions_of_frames_are_refused_with_the_files_name(saved):
    events = read_events(saved("leap.txt", "0 1 1 1\n2000000000000 1 1 0\n"))
    with pytest.raises(InputError, match=r"leap\.txt: 2,000,000,001 frames"):
        to_frames(events, window_us=1000)
    for chunks in ([events], [events[:1], events[1:]]):
        with pytest.raises(InputError, match=r"leap\.txt: .* 2,000,000,000 empty frames"):
            next(iter_frames(chunks, 1000))


def test_chunks_must_continue_one_another():
    with pytest.raises(InputError, match="in order of time"):
        list(iter_frames([at([5]), at([4])], 10))
    with pytest.raises(InputError, match="same size"):
        list(iter_frames([at([5]), Events([6], [0], [0], [0], 9, 9)], 10))


def test_an_array_changed_behind_the_events_cannot_write_outside_the_frames():
    x = np.zeros(1, np.int16)
    events = Events([0], x, [0], [0], 3, 2)
    x[0] = -1
    with pytest.raises(IndexError):
        to_frames(events, bins=1)
