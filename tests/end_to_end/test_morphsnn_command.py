"""The `morphsnn` command in processes of its own."""

import json
import os
import re
import subprocess
import sys
from itertools import takewhile

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from morphsnn.cli import main
from snncore.events import moving_image, write_events

COMMAND = [sys.executable, "-X", "importtime", "-m", "morphsnn"]
EPOCHS = 9


def imported_by(*arguments):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=True)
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


def test_the_demo_starts_compiling_before_it_imports_anything_slow():
    script = "import sys, morphsnn; morphsnn.run_demo; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "morphsnn.demo.warm_up" in imported
    assert not {"torch", "sklearn", "matplotlib"} & {*imported}


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(tmp_path, capsys):
    rng = np.random.default_rng(0)
    for name, image in (("cross", np.eye(5) + np.eye(5)[::-1]), ("stroke", np.eye(5))):
        (tmp_path / "data" / name).mkdir(parents=True)
        for index in range(14):
            events = moving_image(image, width=16, height=16, duration_us=10_000, rng=rng)
            write_events(tmp_path / "data" / name / f"{index}.npz", events)
    train = ["train", str(tmp_path / "data"), "--json", "--device", "cpu", "--epochs", str(EPOCHS)]
    train += ["--channels", "8", "--nodes", "3", "--batch-size", "8", "--out"]

    def finish(name):
        with pytest.raises(SystemExit, match=r"^0$"):
            main([*train, str(tmp_path / name)])
        return capsys.readouterr()

    command = [*COMMAND, *train, tmp_path / "killed"]
    same_threads = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=same_threads) as child:
        printed = b"".join(takewhile(lambda line: not line.startswith(b"Epoch 2/"), child.stderr))
        child.kill()
    assert b"Epoch 1/" in printed
    assert not re.search(rb"\| +accelerate$", printed, re.MULTILINE)
    assert not (tmp_path / "killed/model.safetensors").exists()
    resumed, unbroken = finish("killed"), finish("unbroken")

    assert 3 <= int(re.search(r"Resuming at epoch (\d+)", resumed.err)[1]) <= EPOCHS
    losses = [
        [(epoch["training_loss"], epoch["validation_loss"]) for epoch in report["history"]]
        for report in (json.loads(resumed.out), json.loads(unbroken.out))
    ]
    assert losses[0] == losses[1]
    weights = [load_file(tmp_path / name / "model.safetensors") for name in ("killed", "unbroken")]
    torch.testing.assert_close(*weights, rtol=0, atol=0)
