"""Whole runs of the field benchmark on tiny drives, against a plain `watch`."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from gen1c_mdd import Monitor, open_recording, simulate_drive
from gen1c_mdd.cli import main
from gen1c_mdd.corruptions.base import runs
from gen1c_mdd.faults import draw_fault
from gen1c_mdd.faults.excerpt import Excerpt
from gen1c_mdd.field import run_field_benchmark, trials
from gen1c_mdd.field.scenarios import DETECTORS
from gen1c_mdd.field.walk import Walk
from snncore.app.team import Team
from snncore.errors import InputError
from snncore.launch import Launch

SETTINGS = {"rounds": 1, "fault_frames": 8}


def drive(seed, frames):
    return simulate_drive(seed, frames, width=38, height=30).take(range(frames))


@pytest.fixture(scope="module")
def monitor():
    return Monitor.fit([drive(seed, 64) for seed in range(3)], host_width=2, window=8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen")
    loud = drive(4, 45)
    loud[[10, 11, 42, 43], :, 5:15, 5:15] = 200  # Alarms, of which one is in a last half window.
    for name, frames in {"a&": drive(3, 40), "loud": loud, "short": drive(5, 19)}.items():
        np.save(folder / f"{name}.npy", frames)
    return folder


@pytest.fixture(scope="module")
def finished(monitor, folder, tmp_path_factory):
    return run_field_benchmark(monitor, folder, tmp_path_factory.mktemp("field"), **SETTINGS)


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished.page.parent, tmp_path / "out")


def test_trials_give_the_verdicts_of_a_plain_watch_from_the_recording_s_start(monitor):
    frames, rng = drive(6, 110), np.random.default_rng(0)
    walk = Walk(monitor, open_recording(frames))
    for onset in 10, 60, 66, 70:  # Earlier stops, and their faults, leave no trace.
        bench = walk.bench(Excerpt(walk.recording, onset, 16, rng))
        bench.watch([draw_fault("hot_pixel", 5, bench.excerpt.shape, rng)])
    for kind in "hot_pixel", "polarity_flip", "spatial_dropout":
        fault, damaged = draw_fault(kind, 5, bench.excerpt.shape, rng), frames.copy()
        damaged[70:86] = fault.apply(frames[70:86])
        for name, found in bench.watch([fault])[1].items():
            expected = list(monitor.watch(damaged, DETECTORS[name]))[68:102]
            for one, other in zip(found, expected, strict=True):
                assert one.branches == pytest.approx(other.branches, rel=1e-4, abs=1e-4)
                assert (one.frame, one.alarm) == (other.frame, other.alarm)
                assert not one.diagnosis or one.diagnosis.kinds == other.diagnosis.kinds


@pytest.mark.usefixtures("without_pages")
def test_the_host_sees_each_clean_frame_once(monitor, tmp_path, monkeypatch):
    frames, seen, features = drive(7, 150), [], monitor.host.features
    monkeypatch.setattr(monitor.host, "features", lambda x: seen.append(x) or features(x))
    monkeypatch.setattr(trials, "SCENARIOS", [])
    monkeypatch.setattr(Team, "lead", lambda self, work: {})
    run_field_benchmark(monitor, [frames], tmp_path, rounds=3, fault_frames=8)
    assert np.array_equal(np.concatenate(seen), frames)


def test_false_alarms_are_those_of_a_plain_watch(monitor, folder, finished):
    for name, found in finished.to_dict()["false_alarms"].items():
        expected = [
            [path.name, *run]
            for path in sorted(folder.iterdir())
            for run in runs(np.array([v.alarm for v in monitor.watch(path, DETECTORS[name])]))
        ]
        assert found["alarms"] == expected
        assert found["per_hour"] == pytest.approx(len(expected) * 72_000 / 104)
        assert expected


def test_the_files(finished):
    report = json.loads(finished.json.read_text(), parse_constant=pytest.fail)
    assert report == finished.to_dict()
    assert len({(*each["kinds"], *each["severities"]) for each in report["trials"]}) == 81
    assert {each["recording"] for each in report["trials"]} == {"a&.npy", "loud.npy"}
    assert {*report["faults"]["reserved"]} == {
        "flicker",
        "dropped_packets",
        "threshold_drift",
        "all",
    }
    assert not report["faults"]["reserved"].keys() & report["faults"]["events"].keys() - {"all"}
    page = finished.page.read_text("utf-8")
    assert page.count("<img") == 5
    assert "too short for a fault: 1" in page
    assert "only as frames: 2" in page


@pytest.mark.usefixtures("without_pages")
def test_a_stopped_run_does_only_what_is_missing(monitor, folder, finished, out, monkeypatch):
    parts, whole = [], trials.fault_trials
    monkeypatch.setattr(trials, "fault_trials", lambda *x: parts.append(x[2]) or whole(*x))
    for name in "faults-1", "mdd-0", "clean-0":
        (out / "units" / f"{name}.unit.safetensors").unlink()
    assert run_field_benchmark(monitor, folder, out, **SETTINGS).to_dict() == finished.to_dict()
    assert parts == [1]


@pytest.mark.usefixtures("without_pages")
def test_the_command_resumes_from_a_saved_monitor(monitor, folder, out, tmp_path, capsys):
    monitor.save(tmp_path / "m")
    command = ["field", tmp_path / "m", folder, "--out", out, "--rounds", 1, "--fault-frames", 8]
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, command)))
    assert "Faults kept out of all design work" in capsys.readouterr().out


def test_a_second_rank_does_its_share_and_leaves_the_report_to_the_first(
    monitor, folder, out, monkeypatch
):
    team = Team(Launch())
    team.leads, team.in_turn = False, lambda items: iter(items[1::2])
    monkeypatch.setattr("gen1c_mdd.field.run.whole_team", lambda: team)
    for path in [*out.glob("units/*.safetensors"), *out.glob("report.*")]:
        path.unlink()
    run_field_benchmark(monitor, folder, out, **SETTINGS)
    units = {path.name.partition(".")[0] for path in out.glob("units/*.safetensors")}
    assert units == {"mdd-0", "clean-0", "faults-2", "mdd-2", "clean-2"}
    assert not list(out.glob("report.*"))


def test_another_run_s_folder_is_refused(monitor, folder, out):
    stricter = replace(monitor, rule=replace(monitor.rule, threshold=1e6))
    with pytest.raises(InputError, match=r"differs in its monitor and seed; .*--overwrite"):
        run_field_benchmark(stricter, folder, out, **SETTINGS, seed=1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "has 45 frames, and a fault of 128 takes 320"),
        ({"fault_frames": 2}, "choose 8 to 4,096"),
        ({"rounds": 0}, "rounds"),
        ({"seed": -1}, "the seed is -1"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(
    monitor, folder, tmp_path, settings, message
):
    with pytest.raises(InputError, match=message):
        run_field_benchmark(monitor, folder, tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_a_monitor_that_does_not_suit(monitor, folder, tmp_path):
    with pytest.raises(InputError, match="38×30 is expected"):
        run_field_benchmark(monitor, np.zeros((30, 20, 8, 8), np.uint8), tmp_path)
    with pytest.raises(InputError, match="fit it again"):
        run_field_benchmark(replace(monitor, panels={}), folder, tmp_path)
