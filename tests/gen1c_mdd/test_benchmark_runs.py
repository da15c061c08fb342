"""Whole benchmark runs on tiny recordings: their figures, their files, and resuming them."""

import json
import shutil
from functools import cache

import filelock
import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from gen1c_mdd.alarms import Panel
from gen1c_mdd.benchmark import run_benchmark
from gen1c_mdd.benchmark.dataset import Dataset
from gen1c_mdd.benchmark.passes import corrupted_pieces
from gen1c_mdd.corruptions import FAMILIES, SEVERITIES, corrupt, draw_corruption
from gen1c_mdd.descriptors.history import Descriptors
from gen1c_mdd.detectors.mdd import MDD
from gen1c_mdd.drives import simulate_drive, write_drives
from gen1c_mdd.efficient import PRECISIONS, EfficientMDD
from gen1c_mdd.extraction import extract
from gen1c_mdd.gauges import read_gauges
from gen1c_mdd.hosts.front_end import FrontEnd
from gen1c_mdd.hosts.taps import Tap
from gen1c_mdd.recordings import find_recordings, open_recording
from snncore import PLIF
from snncore.errors import InputError

SETTINGS = {"host_width": 2, "window": 8, "protocol": "split"}
pytestmark = pytest.mark.usefixtures("brief_flow")


def noise(seed, frames=24):
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.uniform(0.1, 0.5, (frames, 1, 1, 1)), (frames, 20, 24, 32)).astype("u1")


@cache
def small_host():
    return FrontEnd(2).calibrate(noise(99))


@cache
def membranes_of(counts):
    return small_host().membranes(np.frombuffer(counts, "u1").reshape(20, 24, 32))


class Counting:
    """A host that counts the frames which it is given, and stops the run at a `limit`."""

    def __init__(self, limit=np.inf):
        self.inner, self.frames, self.limit = small_host(), 0, limit
        self.fingerprint = self.inner.fingerprint

    def membranes(self, frame):
        return membranes_of(frame.tobytes())

    def features(self, frames):
        if self.frames + len(frames) > self.limit:
            raise KeyboardInterrupt
        self.frames += len(frames)
        return self.inner.features(frames)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    for index, name in enumerate(["b&", "c", "d", "e", "f", "g"]):
        np.save(folder / f"{name}.npy", noise(index))
    shutil.copy(folder / "c.npy", folder / "c2.npy")
    return folder


@pytest.fixture(scope="module")
def finished(folder, tmp_path_factory):
    return run_benchmark(folder, tmp_path_factory.mktemp("report"), **SETTINGS)


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished.page.parent, tmp_path / "out")


@pytest.mark.parametrize("family", FAMILIES)
def test_shortcuts_give_the_descriptors_of_a_plain_pass_and_run_each_frame_once(family):
    frames, host = noise(0, 70), Counting()  # Two chunks.
    corruptions = [draw_corruption(family, level, frames.shape) for level in SEVERITIES]
    clean = host.inner.features(frames)
    chunks = list(corrupted_pieces(host, open_recording(frames), clean, corruptions))
    different = set()
    for level, pieces in zip(SEVERITIES, zip(*chunks, strict=True), strict=True):
        damaged = corrupt(frames, family, level)
        changed = (damaged != frames).any((1, 2, 3))
        different |= {(row, damaged[row].tobytes()) for row in np.flatnonzero(changed)}
        np.testing.assert_array_equal(np.concatenate([each.changed for each in pieces]), changed)
        found = Descriptors.join([each.descriptors for each in pieces])
        np.testing.assert_equal(vars(found), vars(extract(host.inner, damaged)))
    assert host.frames == len(different)


def test_the_figures_are_those_of_a_plain_fit_that_sees_nothing_held_out(folder, finished):
    report = finished.to_dict()
    (fold,) = report["folds"]
    frames = [np.load(path) for path in sorted(folder.iterdir())]
    host = FrontEnd(2).calibrate([frames[index] for index in fold["fitting"]])
    mdd = MDD.fit(
        *([extract(host, frames[i]) for i in fold[r]] for r in ("fitting", "calibration"))
    )

    def windows(recordings):
        return np.ravel([mdd.score(extract(host, x)).reshape(-1, 8).mean(1) for x in recordings])

    clean = windows(frames[index] for index in fold["held_out"])
    for family in FAMILIES:
        for level in SEVERITIES:
            damaged = windows(corrupt(frames[i], family, level, 42, i) for i in fold["held_out"])
            expected = roc_auc_score(np.repeat([0, 1], len(clean)), np.r_[clean, damaged])
            cell = report["detection"]["MDD"][family][str(level)]["8"]
            assert cell["auroc"] == pytest.approx(expected)
        for other in report["branches"]["all"], report["fusion"]["Maximum"]:
            assert other[family] == pytest.approx(expected)
    pairs = [
        (frames[i], corrupt(frames[i], "event_rate_shift", 2, 42, i)) for i in fold["held_out"]
    ]
    before, after = np.swapaxes(pairs, 0, 1)
    share = report["changes"]["event_rate_shift"]["2"]["nonzero_cells"]
    assert share == pytest.approx((before != after)[before > 0].mean())


def test_efficient_mdd_s_figures_are_those_of_a_plain_fit_and_stream(folder, finished):
    report = finished.to_dict()
    (fold,) = report["folds"]
    frames = [np.load(path) for path in sorted(folder.iterdir())]
    fitting, calibration = ([frames[i] for i in fold[r]] for r in ("fitting", "calibration"))
    host = FrontEnd(2).calibrate(fitting)
    model = EfficientMDD.fit(host, fitting, calibration, window=8)

    def windows(recording, precision):
        samples, stream = model.sample(host, recording), model.stream(precision)
        results = map(stream.push, model.quantise(samples) if precision == "int16" else samples)
        return [each.window_mean for each in results if each.window_complete]

    for precision in PRECISIONS:
        cells = report["detection"][f"Efficient MDD {precision}"]
        clean = [windows(frames[i], precision) for i in fold["held_out"]]
        for family in FAMILIES:
            damaged = [
                windows(corrupt(frames[i], family, 3, 42, i), precision) for i in fold["held_out"]
            ]
            expected = roc_auc_score(np.repeat([0, 1], np.size(clean)), np.ravel(clean + damaged))
            assert cells[family]["3"]["8"]["auroc"] == pytest.approx(expected)
    exact, quantised = (
        [cell["1"]["auroc"] for levels in cells.values() for cell in levels.values()]
        for cells in (report["detection"][f"Efficient MDD {each}"] for each in PRECISIONS)
    )
    losses, found = np.subtract(exact, quantised), report["int16_loss"]["1"]
    assert [found["mean"], found["worst"]] == pytest.approx([losses.mean(), losses.max()])
    assert "0.926" in finished.page.read_text("utf-8")  # The paper's, for dropout at S5.


@pytest.mark.parametrize("name", ["Monitor", "Input only"])
def test_the_gauges_figures_are_those_of_a_plain_fit(folder, finished, name):
    report = finished.to_dict()
    (fold,) = report["folds"]
    frames = [np.load(path) for path in sorted(folder.iterdir())]
    fitting, calibration = ([frames[i] for i in fold[r]] for r in ("fitting", "calibration"))
    host = FrontEnd(2).calibrate(fitting)
    mdd = MDD.fit(*([extract(host, x) for x in group] for group in (fitting, calibration)))

    def read(x):
        return [read_gauges(x), mdd.branches(extract(host, x))][: 2 if name == "Monitor" else 1]

    def windows(recordings):
        return np.ravel(
            [panel.branches(*read(x)).max(1).reshape(-1, 8).mean(1) for x in recordings]
        )

    panel = Panel.fit(*zip(*map(read, fitting + calibration), strict=True))
    clean = windows(frames[index] for index in fold["held_out"])
    for family in FAMILIES:
        damaged = windows(corrupt(frames[i], family, 2, 42, i) for i in fold["held_out"])
        expected = roc_auc_score(np.repeat([0, 1], len(clean)), np.r_[clean, damaged])
        assert report["detection"][name][family]["2"]["8"]["auroc"] == pytest.approx(expected)


@pytest.mark.usefixtures("without_pages")
def test_a_folder_from_before_the_gauges_gains_them(folder, finished, out):
    for path in [*out.glob("units/*-gauges.*"), next(out.glob("units/*-panels.*"))]:
        path.unlink()
    assert run_benchmark(folder, out, **SETTINGS).to_dict() == finished.to_dict()


def test_the_files(folder, finished):
    text, page = finished.json.read_text(), finished.page.read_text("utf-8")
    report = json.loads(text, parse_constant=pytest.fail)
    assert report == finished.to_dict()
    assert report["detection"]["MDD"]["hot_pixel"]["5"]["256"]["auroc"] is None
    assert report["pca_width"]["recordings"] == "sensitivity"
    assert len(report["baselines"]["1"]) == 11
    assert folder.parent.name not in text + page
    assert "b&amp;" in page
    assert "untrained" in page
    assert "Simulated" not in page
    assert [row[0] for row in finished.headline().rows][:2] == ["Hot pixels", "Event flood"]
    assert not list(finished.page.parent.glob("units/*descriptors*"))


def test_a_copy_is_left_out_and_the_others_keep_their_index(finished):
    data = finished.to_dict()["data"]
    assert list(data["copies"].items()) == [("c2.npy", "c.npy")]
    assert [each["index"] for each in data["recordings"]] == [0, 1, 3, 4, 5, 6]


def test_recordings_that_differ_in_one_cell_are_not_copies():
    first, second = noise(0), noise(0)
    second[1, 0, 0, 0] += 1
    assert not Dataset.of([first, second], find_recordings([first, second]), 8).copies


@pytest.mark.usefixtures("without_plots")
def test_a_stopped_run_repeats_at_most_one_unit_and_gives_the_same_report(tmp_path, request):
    request.addfinalizer(membranes_of.cache_clear)
    data, whole = [noise(seed, 16) for seed in range(3)], Counting()
    expected = run_benchmark(data, tmp_path / "whole", host=whole, window=8)
    assert "no separate sensitivity split" in expected.page.read_text("utf-8")
    first, second, third = Counting(whole.frames // 2), Counting(), Counting(0)
    with pytest.raises(KeyboardInterrupt):
        run_benchmark(data, tmp_path / "stopped", host=first, window=8)
    for host in second, third:
        found = run_benchmark(data, tmp_path / "stopped", host=host, window=8)
        assert found.to_dict() == expected.to_dict()
    assert first.frames + second.frames - whole.frames < len(SEVERITIES) * 16


@pytest.mark.usefixtures("without_pages")
def test_each_fold_calibrates_its_own_host_on_its_fitting_recordings(tmp_path, monkeypatch):
    seen, calibrate = [], FrontEnd.calibrate

    def watched(host, recordings):
        seen.append([each.name for each in recordings])
        return calibrate(host, recordings)

    monkeypatch.setattr(FrontEnd, "calibrate", watched)
    data = [noise(seed, 16) for seed in range(3)]
    report = run_benchmark(data, tmp_path, host_width=2, window=8).to_dict()
    names = [each["name"] for each in report["data"]["recordings"]]
    assert seen == [[names[index] for index in fold["fitting"]] for fold in report["folds"]]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed"),
        ({"window": 4}, "window"),
        ({"host_width": 3}, "host"),
        ({"time": "recurrent"}, "host"),
        ({"downsample": 2}, "data"),
        ({"protocol": "auto"}, "protocol"),
    ],
)
def test_other_settings_are_refused(folder, finished, out, change, named):
    with pytest.raises(InputError, match=f"differs in its {named}; .*--overwrite"):
        run_benchmark(folder, out, **SETTINGS | change)
    assert (out / "report.json").read_text() == finished.json.read_text()


def test_overwrite_removes_only_our_own_files(out):
    mine = [out / "notes.txt", out / "units" / "weights.safetensors"]
    for path in mine:
        path.write_text("keep")
    (half_written := out / ".0123abcd.report.json").write_text("{")
    data = [noise(seed, 16) for seed in range(4)]
    report = run_benchmark(data, out, **SETTINGS, overwrite=True).to_dict()
    assert report["detection"]["MDD"]["hot_pixel"]["5"]["8"]["interval"] == [None, None]
    assert [path.read_text() for path in mine] == ["keep", "keep"]
    assert not half_written.exists()
    assert not list(out.glob("units/recording-[456]-*"))


def test_a_folder_that_cannot_be_used(folder, out, tmp_path):
    with filelock.FileLock(out / "units" / ".lock"), pytest.raises(InputError, match="another run"):
        run_benchmark(folder, out, **SETTINGS, overwrite=True)
    with pytest.raises(InputError, match="give --out a folder"):
        run_benchmark(folder, out / "report.json", **SETTINGS)
    next(out.glob("units/*reference*")).write_bytes(b"cut")
    with pytest.raises(InputError, match=r"is damaged.*delete it"):
        run_benchmark(folder, out, **SETTINGS)
    (tmp_path / "report.html").write_text("someone's")
    with pytest.raises(InputError, match="holds a report"):
        run_benchmark(folder, tmp_path, **SETTINGS)


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        ([noise(0), noise(1)], {}, "needs 3 different recordings"),
        ([noise(0), noise(1), noise(1)], {}, "needs 3 different recordings"),
        ([noise(0), noise(1), noise(2)[..., :16]], {}, "is 16×24.* is 32×24"),
        ([noise(0), noise(1), noise(2, 7)], {}, "has 7 frames, fewer than one window of 8"),
        ([noise(0)], {"window": 0}, "choose 1 or more"),
        ([noise(0)], {"seed": -1}, "the seed is -1"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, data, settings, message):
    with pytest.raises(InputError, match=message):
        run_benchmark(data, tmp_path / "out", **{"host_width": 2, "window": 8} | settings)
    assert not (tmp_path / "out").exists()


def test_simulated_data_is_labelled_however_it_is_given(tmp_path):
    drives = write_drives(tmp_path / "drives", recordings=2, frames=4, width=38, height=30)
    lazy = simulate_drive(0, 4, width=38, height=30)
    for data in tmp_path, tmp_path / "drives", drives[0], drives, [lazy]:
        assert Dataset.of(data, find_recordings(data, downsample=2), 1).simulated


@pytest.mark.usefixtures("without_plots")
def test_a_tapped_host_with_two_steps_and_one_layer(tmp_path):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = torch.nn.ModuleList([torch.nn.Conv2d(2, 3, 3, 2), PLIF()])

    def run(network, frame):
        steps = frame.unflatten(0, (2, 2, 5)).sum(2).transpose(0, 1)
        network[1](network[0](steps)[:, None])

    data = [noise(seed, 16) for seed in range(6)]
    host = Tap(network, run=run)
    report = run_benchmark(data, tmp_path, host=host, window=8, protocol="split").to_dict()
    assert report["detection"]["MDD"]["hot_pixel"]["5"]["8"]["auroc"] == 1
    assert len(report["pooling"]["polarity_flip"]["rho_mean"]) == 1
    assert None not in report["representations"]["kurtosis"]["mean"].values()
