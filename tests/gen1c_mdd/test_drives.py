import json
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st

from gen1c_mdd.drives import (
    kernels,
    render,
    route,
    sensor,
    simulate_drive,
    simulated_settings,
    write_drives,
)
from gen1c_mdd.drives.props import MARK, PANEL
from gen1c_mdd.drives.textures import TEXELS
from gen1c_mdd.recordings import find_recordings, open_recording
from snncore.errors import InputError
from snncore.events import Camera, Events, simulate

SMALL = {"width": 76, "height": 60}
TINY_SET = {"recordings": 2, "frames": 5, **SMALL}


def whole(recording, chunk_frames=None):
    return np.concatenate(list(recording.chunks(chunk_frames)))


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.h5")}


@settings(max_examples=15)
@given(st.integers(0, 2**70), st.integers(1, 50), st.integers(1, 50), st.integers(1, 9))
def test_any_size_and_chunking_gives_a_prefix_of_the_longer_drive(seed, width, height, step):
    short, long = (simulate_drive(seed, n, width=width, height=height) for n in (7, 12))
    frames = whole(short, step)
    assert (frames.shape, frames.dtype) == ((7, 20, height, width), np.uint8)
    assert np.array_equal(frames, whole(long)[:7])
    assert short.identity() != long.identity()


def test_threads_do_not_change_a_drive_and_seeds_do():
    drive = simulate_drive(3, 40, **SMALL)
    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(frames, whole(drive)) for frames in pool.map(whole, [drive] * 3))
    assert not np.array_equal(whole(drive), whole(simulate_drive(4, 40, **SMALL)))
    assert drive.simulated


def test_events_count_to_the_frames():
    drive = simulate_drive(2, 20)
    chunks = list(drive.events())
    assert all((chunk.t // 50_000 == index).all() for index, chunk in enumerate(chunks))
    events = Events.join(chunks)
    counts = np.zeros((20, 2, 10, 240, 304), np.int16)
    frame, time_bin = np.divmod(events.t // 5000, 10)
    np.add.at(counts, (frame, events.p.astype(int), time_bin, events.y, events.x), 1)
    assert counts.max() > 10
    assert np.array_equal(counts.clip(0, 10).reshape(20, 20, 240, 304), whole(drive))
    assert len(np.unique(events.t % 5000)) == 5000


def test_crossings_agree_with_the_plain_camera():
    levels = np.random.default_rng(0).normal(0, 0.4, (11, 5, 19)).cumsum(0).astype(np.float32)
    references, thresholds = levels[0].copy(), np.full((2, 5, 19), 0.25, np.float32)
    found, size = np.zeros(levels.size, sensor.CROSSING), 0
    for i in range(10):
        size = kernels.find_crossings(*levels[i : i + 2], references, thresholds, i, found, size)
    found["copies"] = 1
    ours = sensor.as_events(found[:size], 0, 5, 19)
    plain = simulate(
        np.exp(levels.mT.astype(float)),
        5000 * np.arange(11),
        rng=np.random.default_rng(0),
        camera=Camera(threshold=0.25, mismatch=0, noise_hz=0, dark_level=1e-12),
    )
    ours, plain = (np.stack([e.t, e.p, e.x, e.y]) for e in (ours, plain))
    ours, plain = (table[:, np.lexsort(table)] for table in (ours, plain))
    assert np.array_equal(ours[1:], plain[1:])
    assert np.abs(ours[0] - plain[0]).max() <= 1


def test_a_panel_covers_the_pixels_that_perspective_gives():
    # At 100 pixels across and 9.5 m away, a metre is 10 pixels. The eye is 1.3 m up.
    panels, pose = np.zeros(1, PANEL), np.zeros(1, route.POSE)[0]
    fields = ["east", "north", "span_east", "tall", "shade", "lasts"]
    panels[fields] = (-1.05, 9.5, 3.05, 2.325, 1, 9)
    sums = np.zeros((1, TEXELS + 1, 2, TEXELS + 1), np.float32)
    sums[0, :9, 1, :9] = np.outer(np.arange(9), np.arange(9))
    image = np.zeros((100, 80), np.float32)
    render.draw_panels(image, panels, sums, np.array([[8, 8]]), pose, 0.0, 40.0)
    across, down = np.zeros(100), np.zeros(80)
    across[39], across[40:70], down[29], down[30:53] = 0.5, 1, 0.25, 1
    assert image == pytest.approx(np.outer(across, down), abs=1e-3)


def test_a_mark_covers_the_area_that_perspective_gives():
    marks, pose = np.zeros(1, MARK), np.zeros(1, route.POSE)[0]
    marks[["north", "long", "wide", "shade"]] = (6, 2, 1, 1)
    image = np.zeros((100, 80), np.float32)
    render.draw_marks(image, marks, pose, 0.0, 40.0)
    trapezium = (95 / 5 + 95 / 7) / 2 * (95 * 1.3 / 5 - 95 * 1.3 / 7)
    assert image.sum() == pytest.approx(trapezium, rel=0.02)


def test_the_frame_border_is_like_any_other_border_between_bins():
    frames = np.concatenate([whole(simulate_drive(seed, 120, **SMALL)) for seed in range(16)])
    off, on = (frames[:, part].reshape(-1, 15, 4, 19, 4) > 0 for part in (np.s_[:10], np.s_[10:]))
    signed = on.sum((2, 4)) - off.sum((2, 4))
    energy = (on | off).reshape(len(frames), 10, -1).sum((0, 2))
    likeness = (signed[:-1] * signed[1:]).sum((1, 2))[:-9].reshape(-1, 10).sum(0)
    assert energy == pytest.approx(energy.mean(), rel=0.02)
    assert likeness.min() > 0
    assert likeness == pytest.approx(likeness.mean(), rel=0.05)


def test_the_first_frame_is_as_busy_as_if_the_sensor_had_long_been_on():
    def crossings_after(seed, running_frames):
        rng = np.random.default_rng(seed)
        first_bin = 3000 - 10 * running_frames
        views = sensor.views(route.legs(rng.spawn(1)[0]), 76, 60, first_bin, rng)
        found = sensor.crossings(views, np.random.default_rng(seed))
        return len(next(islice(found, running_frames, None)))

    brief, long = (sum(crossings_after(seed, n) for seed in range(12)) for n in (10, 80))
    assert brief == pytest.approx(long, rel=0.05)


def test_motion_is_smooth_and_is_what_the_camera_sees():
    drive = simulate_drive(1, 2500, **SMALL)
    speed, turn = drive.motion()
    assert np.array_equal(simulate_drive(1, 9).motion().speed_m_s, speed[:9])
    assert np.abs(np.diff(speed)).max() < 5 * 0.05
    assert np.abs(np.diff(turn)).max() < 0.03
    active = np.concatenate([np.count_nonzero(chunk, axis=(1, 2, 3)) for chunk in drive.chunks()])
    stopped, moving, turning = speed == 0, speed > 4, np.abs(turn) > 0.2
    assert min(stopped.sum(), moving.sum(), turning.sum()) > 20
    lull = np.percentile(active[stopped], 25)  # traffic crosses during the rest of a stop
    assert 4 * lull < min(np.median(active[moving]), np.median(active[turning]))


def test_memory_does_not_grow_with_length():
    def peaks(frames):
        """Up to the first chunk, and after it: making the textures would hide any growth."""
        tracemalloc.start()
        chunks = simulate_drive(0, frames, width=16, height=12).chunks(10)
        next(chunks)
        at_first = tracemalloc.get_traced_memory()[1]
        tracemalloc.reset_peak()
        for _ in chunks:
            pass
        later = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([at_first, later])

    whole(simulate_drive(0, 1, width=16, height=12))
    assert (peaks(1500) - peaks(150)).max() < 1_000_000


def test_drives_are_near_the_real_street_and_differ(data):
    def shares(frames):
        cells = np.count_nonzero(frames)
        on = frames[:, 10:]
        return cells / frames.size, np.count_nonzero(on) / cells, on.sum() / frames.sum()

    real = shares(np.load(data / "golden" / "gen1_street_frames.npz")["frames"])
    ours = np.array([shares(simulate_drive(500 + i, 21).take([0, 10, 20])) for i in range(24)])
    assert ours[:, 0].mean() == pytest.approx(real[0], rel=0.25)
    assert ours[:, 1:].mean(0) == pytest.approx(real[1:], abs=0.04)
    assert ours[:, 0].max() > 3 * ours[:, 0].min()


@pytest.mark.parametrize(
    "wrong", [{"seed": -1}, {"seed": 0.5}, {"frames": 0}, {"width": 10**6}, {"height": 0}]
)
def test_wrong_settings_are_refused_before_anything_is_written(tmp_path, wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        write_drives(tmp_path / "out", **wrong)
    assert not list(tmp_path.iterdir())


def test_written_drives_read_back_and_are_labelled(tmp_path):
    assert simulated_settings(tmp_path) is None
    folders = write_drives(tmp_path, seed=3, downsample=2, **TINY_SET)
    assert [found.name for found in find_recordings(tmp_path)] == ["drive_300000", "drive_300001"]
    expected = open_recording(simulate_drive(300_001, 5, **SMALL), downsample=2)
    assert np.array_equal(whole(open_recording(folders[1])), whole(expected))
    assert simulated_settings(tmp_path).items() >= {"seed": 3, "downsample": 2, **TINY_SET}.items()
    assert json.loads((tmp_path / "simulated.json").read_text())["version"] == 1


def test_a_killed_run_resumes_and_a_set_can_grow(tmp_path):
    first, second = write_drives(tmp_path, **TINY_SET)
    kept = contents(first)
    shutil.move(second, tmp_path / ".0123abcd.partial")
    write_drives(tmp_path, **TINY_SET | {"recordings": 3})
    assert contents(first) == kept
    assert len(contents(tmp_path)) == len(find_recordings(tmp_path)) == 3
    assert len(write_drives(tmp_path, **TINY_SET)) == 2
    assert simulated_settings(tmp_path)["recordings"] == 3


def test_other_settings_need_overwrite_which_removes_only_drives(tmp_path):
    write_drives(tmp_path, **TINY_SET)
    (tmp_path / "mine.md").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="holds drives with seed 0, not 1"):
        write_drives(tmp_path, seed=1, **TINY_SET)
    assert contents(tmp_path) == before
    write_drives(tmp_path, seed=1, overwrite=True, **TINY_SET)
    assert [found.name for found in find_recordings(tmp_path)] == ["drive_100000", "drive_100001"]
    assert (tmp_path / "mine.md").read_text() == "mine"


def test_a_folder_in_other_use_is_refused(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="another run"):
        write_drives(tmp_path, **TINY_SET)
    (tmp_path / "drive_00000").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        write_drives(tmp_path, overwrite=True, **TINY_SET)
    with pytest.raises(InputError, match="is a file"):
        write_drives(tmp_path / "drive_00000", **TINY_SET)
