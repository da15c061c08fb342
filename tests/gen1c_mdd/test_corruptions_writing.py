"""Writing a corrupted data set."""

import errno
import json
import shutil
import subprocess
import sys

import filelock
import h5py
import hdf5plugin
import numpy as np
import pytest

import direct_gen1c
from gen1c_mdd.corruptions import write_corrupted
from gen1c_mdd.recordings import find_recordings, open_recording
from snncore.errors import InputError

INSIDE = "event_representations_v2/stacked_histogram_dt=50_nbins=10"
GEN4_FILE = f"{INSIDE}/event_representations_ds2_nearest.h5"
SIDE_FILES = [f"{INSIDE}/objframe_idx_2_repr_idx.npy", "labels_v2/labels.npz", "extra/note"]
NUMBERS = {"test/a": 0, "test/b": 1, "val/a": 0}
CLEAN = dict(
    zip(NUMBERS, np.random.default_rng(0).integers(0, 3, (3, 14, 20, 8, 10), np.uint8), strict=True)
)
FEW = {"families": ["hot_pixel", "polarity_flip"], "severities": [5]}


@pytest.fixture
def gen4(tmp_path):
    for name, frames in CLEAN.items():
        folder = tmp_path / "gen4" / name
        for side in SIDE_FILES:
            (folder / side).parent.mkdir(parents=True, exist_ok=True)
            (folder / side).write_text(name + side)
        np.save(folder / INSIDE / "timestamps_us.npy", 49_999 * np.arange(14))
        with h5py.File(folder / GEN4_FILE, "w") as file:
            file.create_dataset("data", data=frames, chunks=(1, 20, 8, 10), **hdf5plugin.Blosc())
    return tmp_path / "gen4"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def contents(folder):
    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def frames_in(path):
    with h5py.File(path) as file:
        return file["data"][:]


def test_every_cell_mirrors_the_input(gen4, out):
    before = contents(gen4)
    result = write_corrupted(gen4, out)
    assert (len(result.folders), result.recordings, result.written) == (30, 3, 90)
    assert contents(gen4) == before
    for cell in result.folders:
        family, severity = cell.name.rsplit("_", 1)
        after = contents(cell)
        assert set(after) == {*before, *(f"{name}/corruption.json" for name in CLEAN)}
        assert all(after[file] == before[file] for file in before if not file.endswith(".h5"))
        for name, clean in CLEAN.items():
            expected = direct_gen1c.corrupt(clean, family, int(severity), 42, NUMBERS[name])
            assert np.array_equal(frames_in(cell / name / GEN4_FILE), expected)
            record = json.loads(after[f"{name}/corruption.json"])
            differs = (expected != clean).any(axis=1)
            changed = differs.any(axis=(1, 2))
            assert record["changed_share"] == changed.mean()
            listed = [frame for run in record["changed_frames"] for frame in range(*run)]
            assert listed == np.flatnonzero(changed).tolist()
            for first, end, top, bottom, left, right in record["touched_regions"]:
                differs[first:end, top:bottom, left:right] = False
            assert not differs.any()


def test_one_recording_keeps_its_split_and_its_draws(gen4, out):
    write_corrupted(gen4 / "test" / "b", out, families="hot_pixel", severities=2)
    expected = direct_gen1c.corrupt(CLEAN["test/b"], "hot_pixel", 2, 42, 1)
    assert np.array_equal(frames_in(out / "hot_pixel_2/test/b" / GEN4_FILE), expected)


def test_event_files_and_arrays_become_rvt_recordings(tmp_path, out):
    np.savez(clip := tmp_path / "clip.npz", t=[7, 120_000], x=[0, 3], y=[0, 2], p=[0, 1])
    awkward = open_recording(CLEAN["val/a"])
    awkward.name = "../drive: 1"
    write_corrupted([clip, awkward], out, width=10, height=8, downsample=2, **FEW)
    found = {one.name: one for one in find_recordings(out / "hot_pixel_5")}
    assert list(found) == ["__/drive_ 1", "clip"]
    assert found["clip"].timestamps_us().tolist() == [50_007, 100_007]
    assert {one.frame_shape for one in found.values()} == {(20, 4, 5)}


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
@pytest.mark.parametrize("room", [100, 3000, 9000])
def test_a_full_disk_is_one_line_and_the_run_resumes(out, room):
    import resource

    frames = CLEAN["test/a"]
    write_corrupted(frames, out, families="hot_pixel", severities=5)
    kept, limits = contents(out), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(
            OSError, match=r"large: '[^\n]*out.(gen1c.json|polarity_flip_5)"
        ) as stop:
            write_corrupted(frames, out, **FEW)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (stop.value.errno, contents(out)) == (errno.EFBIG, kept)
    assert write_corrupted(frames, out, **FEW).written == 1


def test_a_killed_run_resumes(gen4, out, tmp_path):
    killed_at_second_recording = f"""
import os, sys
from gen1c_mdd.corruptions import write_corrupted, writing
copy = writing.write_side_files
writing.write_side_files = lambda to, one: os._exit(9) if one.name == "test/b" else copy(to, one)
write_corrupted(*sys.argv[1:], **{FEW})
"""
    command = [sys.executable, "-c", killed_at_second_recording, gen4, out]
    assert subprocess.run(command, check=False).returncode == 9
    assert [path.name for path in (out / "hot_pixel_5" / "test").iterdir()] == ["a"]
    result = write_corrupted(gen4, out, **FEW)
    assert (result.written, result.skipped) == (4, 2)
    write_corrupted(gen4, tmp_path / "unbroken", **FEW)
    assert contents(out) == contents(tmp_path / "unbroken")
    assert write_corrupted(gen4, out, families="hot_pixel", severities=[1, 5]).written == 3


def test_output_is_never_mixed(gen4, out):
    write_corrupted(gen4, out, **FEW)
    before = contents(out)
    for data, options, cause in [
        (gen4, {"seed": 1}, "with seed 42"),
        (gen4, {"downsample": 2}, "from other data"),
        (gen4 / "val", {}, "from other data"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_corrupted(data, out, **options)
    with filelock.FileLock(out / ".gen1c.lock"), pytest.raises(InputError, match="another run"):
        write_corrupted(gen4, out)
    assert contents(out) == before


def test_overwrite_removes_only_what_was_written(gen4, out):
    write_corrupted(gen4, out, **FEW)
    assert (
        write_corrupted(gen4, out, families="hot_pixel", severities=5, overwrite=True).written == 3
    )
    (mine := out / "hot_pixel_5" / "val" / "a" / "boxes.csv").write_text("mine")
    before = contents(out)
    again = {"families": "event_flood", "severities": 1, "seed": 1, "overwrite": True}
    with pytest.raises(InputError, match=r"boxes\.csv: was added since"):
        write_corrupted(gen4, out, **again)
    assert contents(out) == before
    mine.rename(out / "hot_pixel_5" / "boxes.csv")
    write_corrupted(gen4, out, **again)
    assert contents(out / "hot_pixel_5") == {"boxes.csv": b"mine"}
    assert not (out / "polarity_flip_5").exists()


def test_the_input_and_strangers_folders_are_safe(gen4, out):
    shutil.copytree(gen4, out / "hot_pixel_5")
    before = contents(gen4)
    for data, target, cause in [
        (gen4, gen4, "overlaps the input"),
        (gen4, gen4 / "corrupted", "overlaps the input"),
        (gen4 / "val/a" / GEN4_FILE, gen4 / "val/a/corrupted", "overlaps the input"),
        (out / "hot_pixel_5" / "test", out, "overlaps the input"),
        (gen4, out, r"no gen1c\.json beside it"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_corrupted(data, target, overwrite=True)
    assert contents(gen4) == contents(out / "hot_pixel_5") == before
