import errno
import json
import os
from pathlib import Path

import pytest

import morphsnn
from morphsnn.data.gestures import GESTURES

AWKWARD = ["[bold]x[red]", ":smile:"]


def test_train_takes_a_file_and_flags_and_keeps_its_streams_apart(cli, sweeps, tmp_path):
    (tmp_path / "quick.toml").write_text("epochs = 9\nchannels = 8\nnodes = 2\n")
    command = ["train", sweeps, "--out", tmp_path / "run", "--config", tmp_path / "quick.toml"]
    status, out, err = cli(*command, "--epochs", 2, "--ablation", "static", "--json")
    assert status == 0
    assert len(json.loads(out)["history"]) == 2
    assert "Epoch 2/2" in err
    assert "Classes: down, left, right" in err
    config = morphsnn.load(tmp_path / "run").model.config
    assert (config.stem_width, config.plastic) == (8, False)
    assert "Test accuracy" in cli(*command, "--epochs", 2, "--ablation", "static")[1]


def test_evaluate(cli, trained, sweeps):
    status, out, _ = cli("evaluate", trained, sweeps, "--json")
    result = json.loads(out)
    assert (status, result["accuracy"], result["classes"]) == (0, 1, ["down", "left", "right"])
    assert result["per_class"]["left"] == {"samples": 4, "recall": 1, "precision": 1}
    rows = [line.split() for line in cli("evaluate", trained, sweeps)[1].splitlines()]
    assert ["left", "4", "100.0%", "100.0%"] in rows
    assert ["left", "0", "4", "0"] in rows


def test_predict_gives_a_line_per_file_and_goes_on_past_a_bad_one(
    cli, trained, sweeps, monkeypatch
):
    monkeypatch.chdir(sweeps)
    files = ["./test/right/000.bin", "missing.bin", "test/down/001.bin"]
    status, out, err = cli("predict", trained, *files, "--json")
    lines = [json.loads(line) for line in out.splitlines()]
    assert [(each["file"], each["label"]) for each in lines] == [
        (files[0], "right"),
        (files[2], "down"),
    ]
    assert (status, err.count("\n")) == (1, 1)
    assert "missing.bin" in err
    status, out, err = cli("predict", trained, files[0])
    assert (status, out.split("\t")[:2], err) == (0, [files[0], "right"], "")


def test_names_stay_text(cli, trained, fill, tmp_path):
    classifier = morphsnn.load(trained)
    classifier.classes = [AWKWARD[0], AWKWARD[1], "two\nlines\x1b[2J"]
    classifier.save(tmp_path / "run")
    fill(tmp_path / "data", [f"{AWKWARD[0]}/1.bin", "[blue]loose.bin"])
    _, out, err = cli("evaluate", tmp_path / "run", tmp_path / "data")
    assert all(name in out for name in (AWKWARD[0], AWKWARD[1], r"two\nlines\x1b[2J"))
    assert "[blue]loose.bin" in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train nowhere --out out", "nowhere: no such folder"),
        ("train DATA", "--out"),
        ("train DATA --out file.bin", "file.bin: is a file"),
        ("train DATA --out file.bin/run", "file.bin"),
        ("train DATA --out out --epochs many", "--epochs"),
        ("train DATA --out out --batch-size 0", "--batch-size is 0"),
        ("train DATA --out out --config none.toml", "none.toml: no such file"),
        ("train DATA --out out --manifest none.csv", "none.csv: no such file"),
        ("train DATA --out out --device cuda:99", "'cuda:99' is not available"),
        ("train DATA --out out --device gpu", "'gpu' is not available"),
        ("train DATA --out RUN", "holds a run whose"),
        ("evaluate nowhere DATA", "nowhere"),
        ("evaluate RUN file.bin", "file.bin: is a file"),
        ("predict file.bin RUN", "file.bin: not a saved morphsnn classifier"),
        ("predict RUN DATA", "sweeps"),
        ("predict RUN", "FILE"),
        ("import file.bin --out out", "file.bin"),
        ("fit", "No such command"),
    ],
)
def test_a_mistake_is_one_line(cli, trained, sweeps, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    Path("file.bin").write_bytes(b"not what it should be")
    words = [{"DATA": sweeps, "RUN": trained}.get(word, word) for word in command.split()]
    status, out, err = cli(*words)
    assert status != 0
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_a_full_disk_is_one_line(cli, sweeps, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    status, _, err = cli("train", sweeps, "--out", tmp_path)
    assert (status, err.count("\n")) == (1, 1)
    assert "No space left" in err


def test_import(cli, data, tmp_path):
    command = ["import", data / "golden/morphsnn_full.pth", "--out", tmp_path, "--top-k", 4]
    status, out, _ = cli(*command, "--json")
    classifier = morphsnn.load(tmp_path)
    assert (status, json.loads(out)["classes"]) == (0, classifier.classes)
    assert classifier.model.config.top_k == 4
    assert set(classifier.classes) == set(GESTURES)
    assert "already exists" in cli(*command)[2]
