"""`gen1c export-c`, from a monitor of a small sensor to the core's results."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest

import core_replay
from core_builds import CORE, HOST, run
from gen1c_mdd import Monitor, load_host, simulate_drive, write_drives
from gen1c_mdd.cli import main
from gen1c_mdd.export import export_c, limits, model_sources, read_vectors, writing
from snncore.errors import InputError

FILES = ["emdd_model.c", "emdd_model.h", "golden_float32.bin", "golden_int16.bin"]
SIZE = {"width": 90, "height": 50}
OWN_HOST = """
import torch
from torch import nn
from gen1c_mdd import Tap
from snncore import LIF

def run(network, frame):
    steps = frame.view(2, 5, 2, *frame.shape[1:]).sum(2).transpose(0, 1)
    for convolution, neuron in network:
        steps = neuron(8 * convolution(steps)[:, None])[:, 0]

def build():
    torch.manual_seed(0)
    blocks = [nn.ModuleList([nn.Conv2d(*each, 3, 2), LIF()]) for each in ((2, 3), (3, 8))]
    return Tap(nn.ModuleList(blocks), run=run)
"""


@pytest.fixture(scope="module")
def monitor():
    drives = [simulate_drive(seed, 24, **SIZE) for seed in range(2)]
    return Monitor.fit(drives, host_width=8, time="recurrent", window=8, downsample=2)


@pytest.fixture(scope="module")
def saved(monitor, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "small monitor"
    monitor.save(path)
    return path


@pytest.fixture
def export(saved, capsys):
    def call(out, *options):
        with pytest.raises(SystemExit) as stop:
            main(["export-c", str(saved), "--out", str(out), *map(str, options)])
        return stop.value.code, *capsys.readouterr()

    return call


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def test_another_sensor_runs_with_no_c_edited(export, saved, tmp_path):
    status, printed, _ = export(tmp_path / "new" / "model")
    assert status == 0
    assert "is not part of the Python package. It is the folder firmware/core" in printed
    assert "a simulated drive" in printed
    assert sorted(contents(tmp_path / "new" / "model")) == FILES
    assert core_replay.main(saved, tmp_path / "new" / "model", ["host", "m3"], None)


def test_a_tapped_network_of_other_layers_and_steps_runs_too(tmp_path):
    (tmp_path / "own.py").write_text(OWN_HOST)
    host, saved = f"{tmp_path / 'own.py'}:build", tmp_path / "monitor"
    monitor = Monitor.fit([simulate_drive(0, 40, **SIZE)], host=load_host(host), window=8)
    monitor.save(saved)
    assert [each.steps for each in monitor.efficient.layers] == [5, 5]
    with pytest.raises(SystemExit, match="0"):
        main(["export-c", str(saved), "--out", str(tmp_path / "model"), "--host", host])
    assert core_replay.main(saved, tmp_path / "model", ["m4f"], host)


def test_the_replay_refuses_an_export_of_another_monitor(monitor, saved, tmp_path):
    export_c(replace(monitor, _efficient=replace(monitor.efficient, window=5)), tmp_path, frames=1)
    with pytest.raises(InputError, match=r"golden_float32\.bin: is of another model"):
        core_replay.main(saved, tmp_path, ["host"], None)


def test_vectors_can_be_made_of_a_recording(export, monitor, tmp_path):
    [drive] = write_drives(tmp_path / "drives", recordings=1, frames=5, seed=7, **SIZE)
    status, printed, _ = export(tmp_path / "model", "--recording", drive, "--frames", 2, "--json")
    summary, vectors = json.loads(printed), read_vectors(tmp_path / "model" / FILES[2])
    assert (status, summary["simulated"]) == (0, False)
    assert (summary["identity"], summary["golden_frames"]) == (
        monitor.efficient.identity,
        len(vectors),
    )
    frames = monitor.open(drive).take(np.arange(2))
    np.testing.assert_array_equal(
        vectors.samples[-2:], monitor.efficient.sample(monitor.host, frames)
    )


def test_an_export_is_replaced_only_when_asked_and_comes_out_alike(export, tmp_path):
    (tmp_path / "main.c").write_text("mine")
    export(tmp_path)
    before = contents(tmp_path)
    status, _, error = export(tmp_path)
    assert status == 1
    assert error.endswith("already exists; choose another --out, or pass --overwrite\n")
    assert export(tmp_path, "--overwrite", "--device", "cpu")[0] == 0
    assert contents(tmp_path) == before


def test_a_users_file_is_never_replaced(export, tmp_path):
    (tmp_path / "emdd_model.c").write_text("mine")
    status, _, error = export(tmp_path, "--overwrite")
    assert (status, contents(tmp_path)) == (1, {"emdd_model.c": b"mine"})
    assert "was not written by export-c" in error


@pytest.mark.parametrize(
    ("out", "options", "cause"),
    [
        ("file/model", [], "is not a folder"),
        ("model", ["--frames", 0], "frames"),
        ("model", ["--device", "abacus"], "'abacus' is not available"),
        ("model", ["--recording", "absent.raw"], "absent.raw"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(export, tmp_path, out, options, cause):
    (tmp_path / "file").touch()
    status, _, error = export(tmp_path / out, *options)
    assert (status, error.count("\n"), list(contents(tmp_path))) == (1, 1, ["file"])
    assert cause in error


def test_a_read_only_folder_is_refused_before_any_work(export, tmp_path, monkeypatch):
    # Permissions would not stop root.
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    status, _, error = export(tmp_path / "model")
    assert (status, contents(tmp_path)) == (1, {})
    assert f"{tmp_path} is not a folder that can be written" in error


def test_a_full_disk_leaves_the_old_export(monitor, tmp_path, monkeypatch):
    def fail(path, *_):
        path.write_bytes(b"half")
        raise OSError("no space")

    export_c(monitor, tmp_path, frames=1)
    before = contents(tmp_path)
    monkeypatch.setattr(writing, "write_vectors", fail)
    with pytest.raises(OSError, match="no space"):
        export_c(monitor, tmp_path, name="new", overwrite=True)
    assert contents(tmp_path) == before


def test_files_of_two_models_do_not_compile_together(monitor, tmp_path):
    models = monitor.efficient, replace(monitor.efficient, window=5)
    for name, model in zip(FILES[:2], models, strict=True):
        (tmp_path / name).write_text(model_sources(model)[name])
    with pytest.raises(RuntimeError, match="are of different models"):
        run(HOST.compiler, "-fsyntax-only", f"-I{CORE / 'include'}", tmp_path / FILES[0])


def test_a_model_beyond_the_core_is_refused(monitor):
    model = monitor.efficient
    header = (CORE / "include" / "emdd.h").read_text()
    for name in ("MAX_LAYERS", "MAX_STEPS", "MAX_CELLS"):
        assert f"#define EMDD_{name} {getattr(limits, name)}" in header
    with pytest.raises(InputError, match="257 time steps in a frame, and the C core takes 256"):
        model_sources(replace(model, layers=(replace(model.layers[0], steps=257),)))
    with pytest.raises(InputError, match="too small or too large"):
        model_sources(replace(model, scales=model.scales / 2**30))
    overflowing = replace(model.int16, factors=model.int16.factors * 1e15)
    with pytest.raises(InputError, match="mine: cannot score the built-in vector"):
        model_sources(replace(model, int16=overflowing), "mine")


@pytest.mark.parametrize("length", [0, 20, 1000, -1])
def test_vectors_that_are_cut_short_are_refused(monitor, tmp_path, length):
    path = export_c(monitor, tmp_path, frames=1).files[-1]
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match="not a whole file of golden vectors"):
        read_vectors(path)
