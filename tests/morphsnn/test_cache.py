import os
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import morphsnn
from morphsnn import Framing
from morphsnn.data import cache, kept_frames, parallel, recordings, samples, survey
from morphsnn.data.frame_file import FrameFile
from morphsnn.data.framing_plan import plan_for_events
from morphsnn.data.layout import find_samples
from snncore.errors import InputError
from snncore.events import read_events, to_frames

NAMES = ["left/1.bin", "left/2.bin", "right/1.bin"]


@pytest.fixture
def folder(tmp_path, fill):
    return fill(tmp_path / "data", NAMES)


def cached(folder, bins=4):
    found, place = find_samples(folder), folder.parent / "cache"
    return cache.cached_frames(
        found, cache.cached_survey(found, place), Framing(16, 16, bins), place
    )


def assert_current(folder, bins=4):
    expected = [to_frames(read_events(folder / NAMES[row], 16, 16), bins) for row in (2, 0, 1)]
    np.testing.assert_array_equal(cached(folder, bins).read([2, 0, 1]), expected)


def test_a_second_use_reads_no_recording(folder, monkeypatch):
    assert_current(folder)
    monkeypatch.delattr(recordings, "read_with_stated_size")
    assert_current(folder)


@pytest.fixture
def reads(monkeypatch):
    """How often each file is decoded."""
    counts, read = Counter(), recordings.read_with_stated_size

    def counted(path, **options):
        counts[path] += 1
        return read(path, **options)

    monkeypatch.setattr(recordings, "read_with_stated_size", counted)
    return counts


def test_each_workflow_decodes_a_recording_once(sweeps, folder, quick, tmp_path, reads):
    for work in (
        partial(morphsnn.train, sweeps, tmp_path / "run", quick()),
        partial(morphsnn.train, sweeps, tmp_path / "tuned", quick(), start_from=tmp_path / "run"),
        partial(morphsnn.calibrate, tmp_path / "run", sweeps),
        partial(morphsnn.compare_detectors, tmp_path / "run", sweeps, folder),
    ):
        reads.clear()
        work()
        assert [reads[path] for path in sweeps.rglob("*.bin")] == [1] * 72


@pytest.mark.parametrize("counts", ["raw", "log", "binary"])
@pytest.mark.parametrize(
    ("most_bytes", "decoded_again"), [(1 << 20, "ad"), (1, "acde"), (0, "abcde")]
)
def test_kept_frames_are_those_of_a_second_decoding(
    tmp_path, sweep, write, monkeypatch, reads, counts, most_bytes, decoded_again
):
    """The sensor grows at b. Of the small ones after it, c states no size, and d is scaled."""
    monkeypatch.setattr(kept_frames, "MOST_BYTES", most_bytes)
    for name, side in {"a.bin": 12, "b.bin": 16, "c.bin": 12, "d.npz": 12, "e.npz": 16}.items():
        write(tmp_path / "left" / name, sweep("left", ord(name[0]), side, side))
    plan, found = partial(plan_for_events, morphsnn.Settings(counts=counts)), find_samples(tmp_path)
    survey.survey_files(found, kept := kept_frames.KeptFrames(plan))
    reads.clear()
    frames = np.stack([*samples.framed(found, plan(16, 16), scaled := set(), kept)])
    assert ("".join(path.stem for path in reads), scaled) == (decoded_again, {"left/d.npz"})
    np.testing.assert_array_equal(frames, [*samples.framed(found, plan(16, 16))], strict=True)


def test_frames_kept_for_another_framing_are_not_served(folder):
    found, kept = find_samples(folder), kept_frames.KeptFrames(Framing)
    survey.survey_files(found, kept)
    assert kept.take(found[0], Framing(16, 16)) is not None
    assert kept.take(found[1], Framing(16, 16, by="time")) is None


def test_a_cache_made_at_four_steps_is_not_served_at_eight(folder):
    assert_current(folder, bins=4)
    assert_current(folder, bins=8)


@pytest.mark.parametrize("suffix", [".frames", ".survey"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cache_that_was_cut_off_is_rebuilt(folder, suffix, kept):
    (path,) = cached(folder).path.parent.glob(f"*{suffix}")
    os.truncate(path, int(kept * path.stat().st_size))
    assert_current(folder)


def test_an_interruption_mid_write_leaves_no_frames(folder, monkeypatch):
    def interrupted(found, framing, kept):
        yield next(samples.framed(found, framing))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(cache, "framed", interrupted)
        with pytest.raises(KeyboardInterrupt):
            cached(folder)
    assert not [path for path in (folder.parent / "cache").iterdir() if "frames" in path.name]
    assert_current(folder)


def test_a_changed_file_of_the_same_size_is_noticed(folder, sweep, write):
    assert_current(folder)
    write(folder / NAMES[0], sweep("down"))
    os.utime(folder / NAMES[0], (0, 0))
    assert_current(folder)


def test_an_empty_labelled_span_is_found_though_the_recording_is_unchanged(folder):
    labels, header = folder / "right/1_labels.csv", "class,startTime_usec,endTime_usec\n"
    labels.write_text(header + "right,0,50000\n")
    cached(folder)
    labels.write_text(header + "right,60000,70000\n")
    with pytest.raises(InputError, match=r"no events from 60000 to 70000 µs.*1_labels\.csv"):
        cache.cached_survey(find_samples(folder), folder.parent / "cache")


def test_a_full_disk_is_refused_before_framing(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(InputError, match="no room"):
        cached(folder)


def test_each_sample_takes_the_least_room_that_keeps_it_exact(tmp_path):
    file = FrameFile(tmp_path / "frames", Framing(10, 10, bins=1))
    peaks = [255, 256, 65_535, 65_536, 0.5]
    frames = np.ones((len(peaks), *file.framing.shape), np.float32)
    frames[:, 0, 1, 2, 3] = peaks
    file.write(frames)
    assert file.path.stat().st_size == 200 * (1 + 2 + 2 + 4 + 4) + 6 * 8
    assert [file.holds(count) for count in (4, 5, 6)] == [False, True, False]
    orders = [np.random.default_rng(seed).integers(0, 5, 50) for seed in range(20)]
    with ThreadPoolExecutor(4) as pool:
        batches = list(pool.map(file.read, orders))
    np.testing.assert_array_equal(torch.stack(batches), frames[np.array(orders)])


def test_threads_give_the_same_frames_and_errors(folder, monkeypatch):
    monkeypatch.setattr(parallel, "LEAST_BYTES_FOR_THREADS", 0)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert_current(folder)
    (folder / NAMES[1]).write_bytes(b"")
    with pytest.raises(InputError, match=r"2\.bin: holds no events"):
        cached(folder)


@given(st.sampled_from([0, 1, 4096, 9000]), st.text(max_size=3))
def test_a_digest_of_rows_is_that_of_their_list(count, text):
    rows = [(text, row) for row in range(count)]
    assert survey.digest_of_rows(rows) == survey.digest(rows)
