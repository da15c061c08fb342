import json
import shutil

import numpy as np
import pytest
import torch

import morphsnn
from morphsnn.run_folder import RunFolder
from morphsnn.training.fit import Fit
from morphsnn.training.trainer import Trainer
from snncore.errors import InputError
from snncore.events import Events

SMALL = [f"{direction}/{index}.bin" for direction in ("left", "right") for index in range(4)]


@pytest.fixture
def small(tmp_path, fill):
    return fill(tmp_path / "data", SMALL)


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def weights(run):
    return morphsnn.load(run).model.state_dict()


def test_default_augmentation_lets_it_learn_classes_that_differ_only_in_motion(trained):
    report = json.loads((trained / "report.json").read_text())
    assert report["test"]["samples"] == 12
    assert report["test"]["accuracy"] == 1
    assert {path.name for path in trained.iterdir()} - {".lock"} == {
        "model.safetensors",
        "report.json",
        "split.json",
    }


def test_the_split_is_saved(trained):
    rows = json.loads((trained / "split.json").read_text())["samples"]
    held = [row["label"] for row in rows if row["part"] == "validation"]
    assert held == ["down", "down", "left", "left", "right", "right"]
    assert all((row["part"] == "test") == row["file"].startswith("test/") for row in rows)


def test_the_epoch_with_the_least_validation_loss_is_kept(small, run, quick, monkeypatch):
    validate, losses, seen = Fit._validate, iter([3.0, 1.0, 2.0, 0.0]), []

    def scripted(fit):
        seen.append({name: each.clone() for name, each in fit.trainer.model.state_dict().items()})
        return next(losses), *validate(fit)[1:]

    monkeypatch.setattr(Fit, "_validate", scripted)
    assert morphsnn.train(small, run, quick(epochs=3), device="cpu").best_epoch == 2
    torch.testing.assert_close(weights(run), seen[1], rtol=0, atol=0)


def test_test_recordings_do_not_affect_the_weights(tmp_path, fill, quick):
    for name, tested in (("one", "test/left/a.bin"), ("other", "test/right/b.bin")):
        data = fill(tmp_path / name, [tested, *(f"train/{each}" for each in SMALL)])
        morphsnn.train(data, data / "run", quick(), device="cpu")
    one, other = (weights(tmp_path / name / "run") for name in ("one", "other"))
    torch.testing.assert_close(one, other, rtol=0, atol=0)


def test_the_data_folder_and_the_callers_random_numbers_are_left_alone(small, run, quick):
    files, state = snapshot(small), torch.get_rng_state()
    morphsnn.train(small, run, quick())
    assert snapshot(small) == files
    assert sorted(path.name for path in small.iterdir()) == ["left", "right"]
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("changes", [{"precision": "bfloat16"}, {"ablation": "static", "bins": 1}])
def test_other_settings_train(small, run, quick, changes):
    assert np.isfinite(morphsnn.train(small, run, quick(**changes)).history[0].training_loss)


def test_the_sensor_holds_recordings_of_every_size(small, run, fill, quick):
    fill(small, ["left/wide.bin"], width=21, height=3)
    fill(small, ["right/tall.npz"], width=2, height=18)
    morphsnn.train(small, run, quick())
    framing = morphsnn.load(run).framing
    assert (framing.width, framing.height) == (21, 18)
    morphsnn.train(small, run, quick(sensor_width=30), overwrite=True)
    assert morphsnn.load(run).framing.width == 30
    with pytest.raises(InputError, match=r"wide\.bin: is 21×3, larger than the stated"):
        morphsnn.train(small, run, quick(sensor_width=20), overwrite=True)
    assert morphsnn.load(run).framing.width == 30


def test_a_tiny_sensor(tmp_path, run, fill, quick):
    morphsnn.train(fill(tmp_path / "data", SMALL, width=3, height=2), run, quick())
    assert morphsnn.load(run).predict(tmp_path / "data" / SMALL[0]).label in ("left", "right")


def test_long_recordings_are_split_by_subject(tmp_path, run, sweep, write, quick):
    for user in range(4):
        left, right = sweep("left", user), sweep("right", user)
        later = Events(right.t + 60_000, right.x, right.y, right.p, 16, 16)
        write(tmp_path / f"data/user0{user}_led.npz", Events.join([left, later]))
        (tmp_path / f"data/user0{user}_led_labels.csv").write_text(
            "class,startTime_usec,endTime_usec\n10,0,50000\n2,60000,110000\n"
        )
    assert morphsnn.train(tmp_path / "data", run, quick()).validation.samples == 2
    assert morphsnn.load(run).classes == ["2", "10"]
    rows = json.loads((run / "split.json").read_text())["samples"]
    assert len({row["subject"] for row in rows if row["part"] == "validation"}) == 1


def test_a_finished_run_is_reported_again_wherever_its_data_moved(small, run, quick):
    report, files = morphsnn.train(small, run, quick()), snapshot(run)
    moved = shutil.copytree(small, small.with_name("moved"))
    assert morphsnn.train(moved, run, quick()) == report
    assert snapshot(run) == files


def test_another_run_is_never_replaced_unasked(small, run, fill, quick):
    morphsnn.train(small, run, quick())
    (run / "notes.md").write_text("mine")
    files = snapshot(run)
    with pytest.raises(InputError, match="whose epochs is 1, not 2"):
        morphsnn.train(small, run, quick(epochs=2))
    with pytest.raises(InputError, match="other recordings"):
        morphsnn.train(fill(small, ["left/new.bin"]), run, quick())
    assert snapshot(run) == files
    assert len(morphsnn.train(small, run, quick(epochs=2), overwrite=True).history) == 2
    assert (run / "notes.md").read_text() == "mine"


@pytest.mark.parametrize("name", ["report.json", "split.json", "model.safetensors"])
def test_foreign_files_are_never_replaced_unasked(small, run, quick, name):
    run.mkdir()
    (run / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        morphsnn.train(small, run, quick())
    assert snapshot(run) == {run / name: b"mine"}


def test_two_trainings_cannot_share_a_folder(small, run, quick):
    with RunFolder(run).locked(), pytest.raises(InputError, match="another run"):
        morphsnn.train(small, run, quick())


@pytest.mark.parametrize(("owner", "method"), [(Trainer, "step"), (morphsnn.Classifier, "save")])
def test_a_stop_at_either_end_resumes(small, run, quick, monkeypatch, owner, method):
    def stop(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(owner, method, stop)
        with pytest.raises(KeyboardInterrupt):
            morphsnn.train(small, run, quick(epochs=2), device="cpu")
    with pytest.raises(InputError, match="has not finished"):
        morphsnn.load(run)
    morphsnn.train(small, run, quick(epochs=2), device="cpu")
    morphsnn.train(small, run / "unbroken", quick(epochs=2), device="cpu")
    torch.testing.assert_close(weights(run), weights(run / "unbroken"), rtol=0, atol=0)


def test_divergence_is_an_error_and_saves_no_model(small, run, quick, monkeypatch):
    monkeypatch.setattr(Trainer, "step", lambda *_: torch.tensor(float("nan")))
    with pytest.raises(InputError, match="diverged"):
        morphsnn.train(small, run, quick())
    assert not (run / "model.safetensors").exists()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["left/1.bin", "left/2.bin"], "only the class left"),
        (["test/left/1.bin", "test/right/1.bin"], "no training part"),
        (["train/a/1.bin", "train/b/1.bin", "test/c/1.bin"], "its class, c, is not one"),
    ],
)
def test_unusable_classes_are_refused_at_once(tmp_path, run, fill, names, message):
    with pytest.raises(InputError, match=message):
        morphsnn.train(fill(tmp_path / "data", names), run)
    assert not run.exists()


@pytest.mark.parametrize(("name", "content"), [("bad.npz", b"PK\3\4"), ("empty.bin", b"")])
def test_a_bad_recording_is_named_before_training(small, run, name, content):
    (small / "left" / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        morphsnn.train(small, run)
    assert not snapshot(run)


def test_training_ends_in_the_mode_that_prediction_uses(small, run, quick, monkeypatch):
    step, modes = Trainer.step, []

    def watched(trainer, *batch):
        modes.append(trainer.model.training)
        return step(trainer, *batch)

    monkeypatch.setattr(Trainer, "step", watched)
    morphsnn.train(small, run, quick(epochs=4))
    assert modes == [True, True, False, False]
