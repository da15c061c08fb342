"""The `morphsnn` command in processes of its own."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from snncore.events import moving_image, write_events

COMMAND = [sys.executable, "-m", "morphsnn"]


def run(*arguments):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return done


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    return imported


@pytest.mark.parametrize("command", [[], ["train"], ["calibrate"]])
def test_help_imports_nothing_heavy(command):
    heavy = {"torch", "numpy", "numba", "sklearn", "matplotlib", "pydantic", "rich", "PIL"}
    assert not imported_by(*command, "--help") & heavy


def test_download_does_not_wait_for_torch(tmp_path):
    for part in ("train", "test"):
        (tmp_path / "DVS-Lip" / part / "allow").mkdir(parents=True)
        (tmp_path / "DVS-Lip" / part / "allow" / "0.npy").touch()
    assert not imported_by("download", "dvs-lip", "--out", tmp_path) & {"torch", "numba", "sklearn"}


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(tmp_path):
    rng = np.random.default_rng(0)
    for name, image in (("cross", np.eye(5) + np.eye(5)[::-1]), ("stroke", np.eye(5))):
        (tmp_path / "data" / name).mkdir(parents=True)
        for index in range(24):
            events = moving_image(image, width=16, height=16, duration_us=10_000, rng=rng)
            write_events(tmp_path / "data" / name / f"{index}.npz", events)
    train = ["train", tmp_path / "data", "--json", "--device", "cpu", "--epochs", "20"]
    train += ["--channels", "8", "--batch-size", "4", "--out"]

    with subprocess.Popen([*COMMAND, *train, tmp_path / "killed"], stderr=subprocess.PIPE) as child:
        assert any(line.startswith(b"Epoch  2/") for line in child.stderr)
        child.kill()
    assert not (tmp_path / "killed/model.safetensors").exists()
    resumed, unbroken = run(*train, tmp_path / "killed"), run(*train, tmp_path / "unbroken")

    assert int(re.search(r"Resuming at epoch (\d+)", resumed.stderr)[1]) >= 3
    losses = [
        [(epoch["training_loss"], epoch["validation_loss"]) for epoch in report["history"]]
        for report in (json.loads(resumed.stdout), json.loads(unbroken.stdout))
    ]
    assert losses[0] == losses[1]
    weights = [load_file(tmp_path / name / "model.safetensors") for name in ("killed", "unbroken")]
    torch.testing.assert_close(*weights, rtol=0, atol=0)
