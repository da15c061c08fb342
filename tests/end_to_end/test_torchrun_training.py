"""MorphSNN's training in real torchrun jobs on this machine."""

import json
import re
import shutil
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

import morphsnn
from snncore.events import moving_image, write_events

SMALL = {"channels": 8, "nodes": 3, "precision": "float32", "validation_share": 0.25}
STILL = {"shift": 0.0, "zoom": 0.0, "rotation_deg": 0.0, "drop": 0.0, "erase": 0.0}
STILL |= {"gain": 1.0, "polarity_gain": 1.0}
RUNS = {
    "plain": SMALL | {"epochs": 4, "batch_size": 7, "ablation": "full"},
    # With no draws and no batch statistics, the number of ranks changes only the rounding.
    "tuned": STILL
    | {"epochs": 1, "batch_size": 7, "optimizer": "sgd", "fix_norms_at": 0.0}
    | {"precision": "float32", "validation_share": 0.25},
}
MORE_RUNS = {
    "images": SMALL
    | {"recipe": "cifar10", "epochs": 1, "batch_size": 4, "stages": 1, "frame_size": 8},
    "unbroken": SMALL | {"epochs": 9, "batch_size": 10},
}


def make_data(folder):
    rng = np.random.default_rng(0)
    for name, image in (("cross", np.eye(5) + np.eye(5)[::-1]), ("stroke", np.eye(5))):
        for part, count in (("train", 20), ("test", 4)):
            (folder / "events" / part / name).mkdir(parents=True)
            for index in range(count):
                events = moving_image(image, width=16, height=16, duration_us=10_000, rng=rng)
                write_events(folder / "events" / part / name / f"{index}.npz", events)
        (folder / "pictures" / name).mkdir(parents=True)
        for index in range(8):
            pixels = rng.integers(0, 256, (8, 8, 3), np.uint8)
            Image.fromarray(pixels).save(folder / "pictures" / name / f"{index}.png")
    return folder


def run_script(torchrun, folder, device, runs, ranks, command=()):
    """The job's folder, what each rank saw, and what the job printed."""
    printed = torchrun.script("train.py", folder, device, json.dumps(runs), *command, ranks=ranks)
    seen = [json.loads(path.read_text()) for path in sorted(folder.glob("seen-*.json"))]
    return folder, seen, printed


def weights(run):
    return load_file(run / "model.safetensors")


@pytest.fixture(scope="module")
def cpu_job(torchrun, tmp_path_factory):
    """Ranks are slow to start, so this job also resumes the command that was killed before it."""
    folder, settings = make_data(tmp_path_factory.mktemp("job")), MORE_RUNS["unbroken"]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    train = ["train", folder / "events", *flags, "--device=cpu", "--json", "--out", folder / "run"]
    torchrun.kill_at("Epoch 2/", "-m", "morphsnn", *train, ranks_too=False)
    shutil.copytree(folder / "run", folder / "killed")
    return run_script(torchrun, folder, "cpu", RUNS | MORE_RUNS, 2, train)


@pytest.fixture
def job(request, device, ranks, torchrun, tmp_path, monkeypatch):
    monkeypatch.setattr(morphsnn.Classifier, "batch_size", 3)
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    if device == "cpu":
        return request.getfixturevalue("cpu_job")
    return run_script(torchrun, make_data(tmp_path / "job"), device, RUNS, ranks)


# On one GPU, one rank goes through NCCL and two through gloo.
@pytest.mark.parametrize(
    ("device", "ranks"), [("cpu", 2), ("cuda", 1), ("cuda", 2)], indirect=["device"]
)
def test_ranks_train_to_one_state_which_one_process_judges_alike(job, device, ranks, tmp_path):
    folder, (first, *others), _ = job
    assert len(others) == ranks - 1
    assert len(set(first["plain"]["states"])) == 4
    for other in others:
        for run in RUNS:
            assert other[run]["states"] == first[run]["states"]
            assert other[run]["report"] == first[run]["report"]
    report = morphsnn.Report.from_dict(first["plain"]["report"])
    assert morphsnn.evaluate(folder / "plain", folder / "events", device=device) == report.test

    classifier = morphsnn.load(folder / "plain", device)
    rows = json.loads((folder / "plain/split.json").read_text())["samples"]
    rows = [row for row in rows if row["part"] == "validation"]
    shares = [classifier.predict(folder / "events" / row["file"]).probabilities for row in rows]
    losses = [
        -0.9 * np.log(share[row["label"]]) - 0.1 * np.log([*share.values()]).mean()
        for row, share in zip(rows, shares, strict=True)
    ]
    assert report.validation.samples == len(rows) == 10
    best = report.history[report.best_epoch - 1]
    assert best.validation_loss == pytest.approx(np.mean(losses), rel=1e-3)

    settings, start = morphsnn.Settings(**RUNS["tuned"]), folder / "plain"
    alone = morphsnn.train(folder / "events", tmp_path, settings, start_from=start, device=device)
    (epoch,) = first["tuned"]["report"]["history"]
    assert epoch["training_loss"] == pytest.approx(alone.history[0].training_loss, rel=1e-3)
    before, one, shared = (
        torch.nn.utils.parameters_to_vector(morphsnn.load(run).model.parameters())
        for run in (start, tmp_path, folder / "tuned")
    )
    assert (shared - one).norm() < 0.01 * (one - before).norm()


def test_ranks_take_different_rows_and_draws_of_the_whole_batch(cpu_job):
    first, second = (rank["plain"] for rank in cpu_job[1])
    for rows, other_rows in zip(first["rows"], second["rows"], strict=True):
        assert (len(rows), len(other_rows), len({*rows, *other_rows})) == (4 * 4, 4 * 3, 4 * 7)
    assert len(set(np.ravel([first["seeds"], second["seeds"]]))) == 2 * 4 * 2


def test_only_rank_0_writes(cpu_job):
    folder, (first, second), _ = cpu_job
    assert not any("written" in second[run] for run in (*RUNS, *MORE_RUNS))
    assert sum(name.endswith(".frames") for name in first["plain"]["written"]) == 1
    left = {path.name for path in (folder / "plain").iterdir()} - {".lock"}
    assert left == {"model.safetensors", "report.json", "split.json"}


def test_an_image_recipe_a_sweep_and_a_finished_run(cpu_job):
    folder, (first, second), _ = cpu_job
    assert len(first["images"]["states"]) == 1
    assert first["images"]["states"] == second["images"]["states"]
    assert first["again"] == second["again"] == first["plain"]["report"]
    assert first["sweep"] == second["sweep"]
    assert len(json.loads((folder / "sweep/sweep.json").read_text())["trials"]) == 2


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ("lone", "missing"),
        ("unlike", "rank 1 differs from rank 0 in its settings"),
        ("small", "a batch of 3 samples is too few for 2 ranks.*--batch-size 4"),
        ("unshared", "cache-1: rank 1 does not see what rank 0 wrote"),
        ("midway", "the disk is gone"),
    ],
)
def test_a_mistake_on_one_rank_is_raised_on_all(cpu_job, run, message):
    for rank in cpu_job[1]:
        assert re.search(message, rank[run]["error"])


def test_a_killed_job_resumes_to_the_weights_of_an_unbroken_one(cpu_job, tmp_path, monkeypatch):
    (folder, _, (out, err)), settings = cpu_job, morphsnn.Settings(**MORE_RUNS["unbroken"])
    assert not (folder / "killed/model.safetensors").exists()
    after_mistake, resumed_at = map(int, re.findall(r"Resuming at epoch (\d+)", err))
    assert after_mistake == 1
    assert 3 <= resumed_at <= settings.epochs
    torch.testing.assert_close(
        weights(folder / "run"), weights(folder / "unbroken"), rtol=0, atol=0
    )
    (printed,) = (json.loads(line) for line in out.splitlines())

    # A process alone goes on from the same checkpoint, and needs no library for many.
    for name in ("accelerate", "snncore.app.ranks"):
        monkeypatch.setitem(sys.modules, name, None)
    alone = shutil.copytree(folder / "killed", tmp_path / "alone")
    history = morphsnn.train(folder / "events", alone, settings, device="cpu").to_dict()["history"]
    assert len(history) == settings.epochs
    assert history[: resumed_at - 1] == printed["history"][: resumed_at - 1]


def test_a_command_that_is_not_shared_is_refused_in_one_line(torchrun, tmp_path):
    _, err = torchrun.run("-m", "morphsnn", "demo", "--out", tmp_path / "demo", status=1)
    line = "Error: morphsnn demo is not shared among processes; run it without torchrun"
    assert re.findall("^Error: .*", err, re.MULTILINE) == [line]
    assert not (tmp_path / "demo").exists()
