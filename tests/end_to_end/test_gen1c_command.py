"""The `gen1c` command, from simulated drives to verdicts."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from gen1c_mdd import Monitor, corrupt, open_recording
from gen1c_mdd.cli import main

HOST_FILE = """
import torch
from snncore import LIF


class Network(torch.nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.conv, self.neuron = torch.nn.Conv2d(2, 6, 3), LIF()
        self.conv.weight.data = gain * torch.arange(108.0).sin().reshape(6, 2, 3, 3)
        self.conv.bias.data.zero_()

    def forward(self, counts):
        return self.neuron(self.conv(counts[:, 0])[:, None])


def build():
    return Network(1.0)


def other():
    return Network(2.0)


def broken():
    return Network(float("nan"))
"""


@pytest.fixture
def gen1c(capsys):
    """Runs the command, and gives its output; or its one line of error, if it `fails`."""

    def run(*arguments, fails=False, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([str(each) for each in arguments])
        out, err = capsys.readouterr()
        assert stopped.value.code in ((1, 2) if fails else (status,)), err
        if not fails:
            return out
        (line,) = (line for line in err.splitlines() if line.startswith("Error: "))
        return line

    return run


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gen1c") / "drives"
    size = ["--width", "76", "--height", "60"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["simulate", "--out", str(folder), "--recordings", "4", "--frames", "48", *size])
    return sorted(folder.glob("drive*"))


@pytest.fixture(scope="module")
def monitor(drives):
    path = drives[0].parents[1] / "monitor.safetensors"
    Monitor.fit(drives[:3], host_width=4, window=16).save(path)
    return path


def imported_by(*arguments, status=0):
    command = [sys.executable, "-X", "importtime", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr[-1000:]
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", [[], ["benchmark"]])
def test_help_imports_nothing_heavy(command):
    imported = imported_by("-m", "gen1c_mdd", *command, "--help")
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "numba", "sklearn", "matplotlib", "rich", "pydantic"}


def test_simulating_and_corrupting_import_no_torch(tmp_path):
    size = "--recordings", 1, "--frames", 4, "--width", 38, "--height", 30
    imported = imported_by("-m", "gen1c_mdd", "simulate", "--out", tmp_path / "d", *size)
    options = "--out", tmp_path / "c", "--severity", 5
    imported |= imported_by("-m", "gen1c_mdd", "corrupt", tmp_path / "d", *options)
    assert imported & {"torch", "h5py"} == {"h5py"}


def test_the_input_detector_imports_no_torch(drives, monitor):
    imported = imported_by("-m", "gen1c_mdd", "watch", monitor, drives[0], "--detector", "input")
    assert imported & {"torch", "numba"} == {"numba"}


def test_fit_corrupt_and_watch(gen1c, drives, monitor, tmp_path):
    options = ["--out", tmp_path / "m", "--host-width", 4, "--window", 16]
    fitted = json.loads(gen1c("fit", *drives[:3], *options, "--json"))
    assert fitted["threshold"] == Monitor.load(monitor).rule.threshold
    assert (fitted["fitting_frames"], fitted["calibration_frames"]) == (112, 32)
    assert "already exists" in gen1c("fit", *drives[:3], *options, fails=True)

    gen1c("corrupt", drives[3], "--out", tmp_path / "c", "--family", "hot_pixel", "--severity", 4)
    (damaged,) = (tmp_path / "c" / "hot_pixel_4").glob("drive*")
    lines = gen1c("watch", tmp_path / "m", damaged, "--detector", "mdd", status=3).splitlines()
    assert [line.split()[-1] for line in lines[:3]] == ["ALARM"] * 3
    assert lines[1].split()[:3] == ["0.80", "to", "1.60"]
    assert lines[3].startswith("3 of 3 windows")

    verdicts = [
        json.loads(line)
        for line in gen1c("watch", monitor, damaged, "--json", status=3).splitlines()
    ]
    frames = corrupt(open_recording(drives[3]).take(range(48)), "hot_pixel", 4)
    assert [v["score"] for v in verdicts] == [v.score for v in Monitor.load(monitor).watch(frames)]
    assert verdicts[-1]["time_s"] == 2.4
    assert verdicts[-1]["diagnosis"]["findings"][0]["kind"] == "hot_pixel"
    assert fitted["false_alarms"]["extrapolated"]


def test_watch_says_when_and_what_and_saves_a_report(gen1c, drives, monitor, tmp_path):
    assert gen1c("watch", monitor, drives[0]) == "No alarm in 2.40 s\n"
    frames = open_recording(drives[0]).take(range(48))
    frames[10:20, :, 7, 9] = frames[10:20, :, 30, 40] = frames[10:20, :, 50, 3] = 50
    np.save(file := tmp_path / "b&.npy", frames)
    command = ["watch", monitor, file, "--report", page := tmp_path / "new" / "page.html"]
    raised, *_, recovered, summary, _ = gen1c(*command, status=3).splitlines()
    assert "ALARM from 0.50 s: hot pixels: 3, each at 20,000 events/s" in raised
    assert "recovered; until 1.00 s" in recovered
    assert summary.startswith("1 alarm in 2.40 s")
    text = page.read_text("utf-8")
    assert text.count("<img") == 2
    assert "b&amp;.npy" in text
    assert "already exists" in gen1c(*command, fails=True)
    gen1c(*command, "--overwrite", status=3)
    assert "not a report" in gen1c(*command[:-1], file, "--overwrite", fails=True)


def test_benchmark_prints_the_table_and_writes_the_report(gen1c, drives, tmp_path, monkeypatch):
    monkeypatch.setattr("gen1c_mdd.detectors.baselines.flow.MAX_CHECKS", 1)
    command = ["benchmark", *drives[:3], "--out", tmp_path, "--downsample", 2]
    command += ["--host-width", 2, "--window", 16]
    text = gen1c(*command)
    assert "simulated" in text.lower()
    assert "Hot pixels" in text
    assert (tmp_path / "report.html").read_text("utf-8").count("<img") == 11
    monkeypatch.setattr("gen1c_mdd.benchmark.Report._sections", lambda _: [])
    assert json.loads(gen1c(*command, "--json")) == json.loads(
        (tmp_path / "report.json").read_text()
    )


def test_a_user_s_own_host(gen1c, drives, tmp_path):
    (tmp_path / "net.py").write_text(HOST_FILE)
    build, other, broken = (f"{tmp_path / 'net.py'}:{f}" for f in ("build", "other", "broken"))
    fit = ["fit", *drives[:2], "--window", 16, "--out"]
    gen1c(*fit, tmp_path / "m", "--host", build)
    assert "in 2.40 s" in gen1c("watch", tmp_path / "m", drives[0], "--host", build)
    assert "another host" in gen1c("watch", tmp_path / "m", drives[3], "--host", other, fails=True)
    assert "--host" in gen1c("watch", tmp_path / "m", drives[3], fails=True)
    assert "NaN" in gen1c(*fit, tmp_path / "n", "--host", broken, fails=True)
    assert "omit" in gen1c(*fit, tmp_path / "n", "--host", build, "--host-width", 8, fails=True)
    assert not (tmp_path / "n").exists()


def test_mistakes_name_the_file_and_the_cause(gen1c, drives, monitor, tmp_path):
    error = gen1c("fit", drives[0], "--out", tmp_path / "m", fails=True)
    assert drives[0].name in error
    assert "at least 128 frames (6.4 s) and has 48" in error

    np.save(tmp_path / "wide.npy", np.zeros((20, 20, 60, 80), np.uint8))
    assert "wide.npy: is 80×60" in gen1c("watch", monitor, tmp_path / "wide.npy", fails=True)
    np.save(tmp_path / "short.npy", np.zeros((3, 20, 60, 76), np.uint8))
    by_windows = ["watch", "--detector", "mdd", monitor]
    assert "short.npy: has 3 frames" in gen1c(*by_windows, tmp_path / "short.npy", fails=True)

    np.save(tmp_path / "tail.npy", np.zeros((20, 20, 60, 76), np.uint8))
    assert "last 0.20 s are too short" in gen1c(*by_windows, tmp_path / "tail.npy", status=3)

    (stored,) = shutil.copytree(drives[0], tmp_path / "cut").rglob("*.h5")
    stored.write_bytes(stored.read_bytes()[:-2000])
    error = gen1c("watch", monitor, tmp_path / "cut", fails=True)
    assert stored.name in error
    assert "cut off" in error
    assert "not a saved gen1c monitor" in gen1c("watch", stored, drives[0], fails=True)
