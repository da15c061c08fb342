import tracemalloc

import numpy as np
import pytest

from snncore.errors import InputError
from snncore.events import EVENT_SUFFIXES, Events, iter_events, iter_frames, read_events


def dat(t, x=0):
    words = np.stack(np.broadcast_arrays(t % 2**32, x), axis=1)
    return b"% Version 2\n\x00\x08" + words.astype("<u4").tobytes()


@pytest.mark.parametrize("chunk_events", [999, 2**16, 100_000, 10**7])
def test_chunks_equal_the_whole_despite_wraps_late_events_and_no_size(chunk_events, saved):
    rng, count = np.random.default_rng(1), 300_000
    t = np.arange(count) * 30_000 + rng.integers(0, 200_000, count)
    x = np.arange(count) // 1000
    path = saved("a.dat", dat(t, x))
    chunks = list(iter_events(path, chunk_events))
    order = np.argsort(t, kind="stable")
    np.testing.assert_array_equal(np.concatenate([chunk.t for chunk in chunks]), t[order])
    np.testing.assert_array_equal(np.concatenate([chunk.x for chunk in chunks]), x[order])
    assert Events.join(chunks) == read_events(path)
    assert {(chunk.width, chunk.height) for chunk in chunks} == {(300, 1)}
    assert all(len(chunk) == chunk_events for chunk in chunks[:-1])


def test_overflow_marks_carry_across_blocks(saved):
    content = bytes.fromhex("00f0000000") + bytes.fromhex("0101000005") * 70_000
    assert {t for chunk in iter_events(saved("a.bin", content), 5000) for t in chunk.t} == {8197}


def test_an_event_too_late_for_a_stream_is_refused_not_lost(saved):
    path = saved("a.dat", dat(np.append(np.arange(1, 300_000), 0)))
    assert read_events(path).t[0] == 0
    with pytest.raises(InputError, match=r"a\.dat: the event at t = 0 .* use read_events"):
        list(iter_events(path, 1000))


def test_memory_does_not_grow_with_the_recording(saved):
    def peak_bytes(count):
        path = saved("a.dat", dat(np.arange(count)))
        tracemalloc.start()
        total = sum(frame.sum() for frame in iter_frames(iter_events(path, 50_000), 10_000))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert total == count
        return peak

    peak_bytes(10)  # loads the kernels
    assert peak_bytes(4_000_000) < 1.3 * peak_bytes(400_000)


def test_the_callers_size_comes_first(saved):
    path = saved("a.txt", "20 10\n1 2 3 1\n")
    for events in (read_events(str(path), width=50), *iter_events(str(path), width=50)):
        assert (events.width, events.height) == (50, 10)
    with pytest.raises(InputError, match="y = 3 is outside"):
        read_events(path, height=3)
    assert len(read_events(saved("empty.bin", b""), 34, 34)) == 0


@pytest.mark.parametrize("suffix", sorted(EVENT_SUFFIXES))
def test_missing_and_foreign_files_are_input_errors(suffix, saved, tmp_path):
    foreign = saved(f"picture{suffix}", b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    for path in (tmp_path / f"missing{suffix}", foreign):
        with pytest.raises(InputError, match=path.name):
            read_events(path)
