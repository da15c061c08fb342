import json
import shutil

import numpy as np
import pytest
import torch

import morphsnn
from morphsnn.data.layout import find_samples
from morphsnn.report.subjects import Subject
from snncore import InputError


@pytest.fixture(scope="module")
def strangers(scatter, write, tmp_path_factory):
    folder = tmp_path_factory.mktemp("strangers")
    for seed in range(8):
        write(folder / f"{seed}.npz", scatter(seed))
    return folder


@pytest.fixture(scope="module")
def bare(trained, tmp_path_factory):
    """A classifier without a detector, as an imported one is."""
    whole = morphsnn.load(trained)
    classifier = morphsnn.Classifier(whole.model, whole.classes, whole.framing)
    return classifier.save(tmp_path_factory.mktemp("bare"))


def test_predict_answers_unknown_and_states_the_rate(cli, trained, strangers):
    status, out, err = cli("predict", trained, strangers / "0.npz", "--json")
    answer = json.loads(out)
    assert (status, answer["label"]) == (0, None)
    assert answer["confidence"] == answer["probabilities"][answer["best_class"]]
    assert "5% of known inputs" in err
    assert cli("predict", trained, strangers / "0.npz")[1].split("\t")[1] == "unknown"
    assert "\tunknown\t" in cli("predict", trained, strangers / "0.npz", "--window-ms", 50)[1]
    _, out, err = cli("predict", trained, strangers / "0.npz", "--json", "--false-alarm-rate", 0)
    assert (json.loads(out)["label"], err) == (answer["best_class"], "")


@pytest.mark.parametrize("ablation", ["full", "static", "random"])
def test_new_known_inputs_are_unknown_at_about_the_stated_rate(
    ablation, fill, quick, sweep, scatter, tmp_path
):
    data = fill(
        tmp_path / "data", [f"{way}/{n}.bin" for way in ("left", "right") for n in range(90)]
    )
    settings = quick(ablation=ablation, epochs=2, validation_share=0.55, false_alarm_rate=0.2)
    morphsnn.train(data, tmp_path / "run", settings)
    classifier = morphsnn.load(tmp_path / "run")
    new = [sweep(way, seed) for way in ("left", "right") for seed in range(100)]
    frames = torch.from_numpy(np.stack([classifier.framing.frames(each) for each in new]))
    scores = classifier.detector.score(classifier.evidence(frames))
    # With 100 validation scores and 200 new ones, the standard error is 0.05.
    assert (scores > classifier.detector.threshold).float().mean() == pytest.approx(0.2, abs=0.13)
    assert classifier.predict(scatter(0)).label is None


def test_the_comparison_has_every_detector_and_the_saved_one_again(cli, trained, sweeps, strangers):
    status, out, _ = cli("ood", trained, sweeps, "--unknown", strangers, "--json")
    found = json.loads(out)
    assert (status, found["part"], found["known"], found["unknown"]) == (0, "test", 12, 8)
    assert len(found["detectors"]) == 9
    assert found["detectors"]["combined"]["auroc"] == 1
    assert found["detectors"]["counts"]["auroc"] < 0.8
    assert "FPR95 out" in cli("ood", trained, sweeps, "--unknown", strangers)[1]
    again = morphsnn.calibrate(trained, sweeps, device="cpu").detector
    assert again.threshold == pytest.approx(morphsnn.load(trained).detector.threshold, rel=0.01)


def test_calibrate_gives_a_detector_to_a_model_without_one(cli, bare, sweeps, strangers, tmp_path):
    stranger = strangers / "0.npz"
    assert morphsnn.load(bare).predict(stranger).label is not None
    assert "has no detector" in cli("predict", bare, stranger, "--false-alarm-rate", 0.1)[2]
    command = "calibrate", bare, sweeps, "--out", tmp_path, "--detector", "knn"
    assert cli(*command)[0] == 0
    assert morphsnn.load(tmp_path).predict(stranger).label is None
    assert "already exists" in cli(*command)[2]


def test_calibrating_a_run_in_place_keeps_its_other_files(cli, trained, sweeps, tmp_path):
    run = shutil.copytree(trained, tmp_path / "run")
    cli("calibrate", run, sweeps, "--out", run, "--overwrite", "--false-alarm-rate", 0.3)
    assert morphsnn.load(run).detector.false_alarm_rate == 0.3
    assert len(list(run.glob("*.json"))) == 2


def test_a_calibrated_copy_keeps_the_history_and_the_split(cli, trained, bare, sweeps, tmp_path):
    assert cli("calibrate", trained, sweeps, "--out", tmp_path, "--detector", "knn")[0] == 0
    for name in ("report.json", "split.json"):
        assert (tmp_path / name).read_bytes() == (trained / name).read_bytes()
    assert "were trained on" in cli("evaluate", tmp_path, sweeps / "train")[2]
    assert (
        len(Subject.of("", morphsnn.load(tmp_path), find_samples(sweeps), None).training.history)
        == 20
    )
    cli("calibrate", bare, sweeps, "--out", tmp_path, "--overwrite")
    assert not list(tmp_path.glob("*.json"))


def test_calibration_refuses_data_that_would_mislead_it(trained, sweeps, tmp_path):
    for row in json.loads((trained / "split.json").read_text())["samples"]:
        if row["part"] == "train":
            (tmp_path / row["label"]).mkdir(exist_ok=True)
            shutil.copy(sweeps / row["file"], tmp_path / row["label"])
    with pytest.raises(InputError, match="learnt from all that could validate it"):
        morphsnn.calibrate(trained, tmp_path)
    shutil.rmtree(tmp_path / "left")
    with pytest.raises(InputError, match="no training samples of left"):
        morphsnn.calibrate(trained, tmp_path)


def test_dgp_on_a_fixed_graph_is_refused_before_training(sweeps, quick, tmp_path):
    with pytest.raises(InputError, match="these are fixed"):
        morphsnn.train(sweeps, tmp_path, quick(ablation="static", detector="dgp"))
    assert not (tmp_path / "checkpoint.safetensors").exists()
    static = morphsnn.create_model("dvs-gesture", "static", classes=2)
    classifier = morphsnn.Classifier(static, ["a", "b"], morphsnn.Framing(128, 128))
    with pytest.raises(InputError, match="these are fixed"):
        morphsnn.calibrate(classifier, tmp_path / "never read", detector="dgp")


def test_calibration_says_when_it_cannot_know_what_was_trained_on(
    cli, trained, bare, sweeps, tmp_path
):
    moved = shutil.copy(trained / "model.safetensors", tmp_path / "moved.safetensors")
    fewer = shutil.copytree(sweeps, tmp_path / "fewer", ignore=shutil.ignore_patterns("000.bin"))
    cases = [(trained, fewer, False), (moved, sweeps, False), (moved, fewer, True)]
    for run, data, is_doubtful in [*cases, (bare, sweeps, True)]:
        status, _, err = cli("calibrate", run, data, "--out", tmp_path / "new", "--overwrite")
        assert (status, "No split.json" in err) == (0, is_doubtful)


def test_data_of_the_other_kind_is_refused_at_once(cli, trained, sweeps, strangers, tmp_path):
    for name in ("a/1.png", "b/1.png"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    for command in (
        ("calibrate", trained, tmp_path, "--out", tmp_path / "new"),
        ("ood", trained, tmp_path, "--unknown", strangers),
        ("ood", trained, sweeps, "--unknown", tmp_path),
        ("train", tmp_path, "--start-from", trained, "--out", tmp_path / "new"),
    ):
        (line,) = cli(*command)[2].splitlines()
        assert line.startswith(f"Error: {tmp_path}: holds images, but the classifier knows rec")
