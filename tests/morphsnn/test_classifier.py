import shutil

import pytest
import torch

import morphsnn
from morphsnn.run_folder import MODEL_FORMAT
from snncore.errors import InputError
from snncore.events import Events


@pytest.fixture
def classifier(trained):
    return morphsnn.load(trained)


def test_files_and_events_get_the_same_answer(classifier, sweep, write, tmp_path):
    prediction = classifier.predict(sweep("left"))
    assert prediction.label == "left"
    assert prediction.confidence == max(prediction.probabilities.values())
    assert sum(prediction.probabilities.values()) == pytest.approx(1)
    for name in ("clip.bin", "clip.npz"):
        assert classifier.predict(str(write(tmp_path / name, sweep("left")))) == prediction


def test_many_are_answered_in_order_as_each_alone(classifier, sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(morphsnn.Classifier, "batch_size", 2)
    good = [sweep(direction, 7) for direction in ("left", "right", "down")]
    bad = [tmp_path / "absent.npz", Events([], [], [], [], 16, 16)]
    left, *errors, right, down = classifier.predict_each([good[0], *bad, bad[0], *good[1:]])
    assert [isinstance(each, InputError | OSError) for each in errors] == [True] * 3
    assert "absent.npz" in str(errors[0])
    for found, alone in zip((left, right, down), map(classifier.predict, good), strict=True):
        assert found.label == alone.label
        assert found.probabilities == pytest.approx(alone.probabilities, abs=1e-5)


@pytest.mark.parametrize(("name", "side"), [("clip.npz", 8), ("clip.npz", 48), ("clip.bin", 48)])
def test_another_sensor_is_scaled_with_a_note(
    classifier, sweep, write, tmp_path, capsys, name, side
):
    events = sweep("right", width=side, height=side, count=400 * side**2 // 16**2)
    assert classifier.predict(write(tmp_path / name, events)).best_class == "right"
    assert f"is {side}×{side} and was scaled" in capsys.readouterr().err


def test_no_events_is_an_error_not_a_guess(classifier):
    with pytest.raises(InputError, match="no events"):
        classifier.predict(Events([], [], [], [], 16, 16))


def test_the_model_file_alone_is_enough(classifier, trained, sweep, tmp_path):
    alone = morphsnn.load(shutil.copy(trained / "model.safetensors", tmp_path / "renamed"))
    assert alone.predict(sweep("down")) == classifier.predict(sweep("down"))


@pytest.mark.parametrize("name", ["run", "deep/er/sweeps.safetensors"])
def test_saving_keeps_everything_and_replaces_nothing_unasked(classifier, tmp_path, name):
    classifier.save(tmp_path / name)
    again = morphsnn.load(tmp_path / name)
    torch.testing.assert_close(again.model.state_dict(), classifier.model.state_dict())
    assert again.model.config == classifier.model.config
    torch.testing.assert_close(again.detector.tensors(), classifier.detector.tensors())
    assert repr(again.detector) == repr(classifier.detector)
    compared = {"model": None, "detector": None, "home": None}
    assert vars(again) | compared == vars(classifier) | compared
    with pytest.raises(InputError, match="already exists"):
        classifier.save(tmp_path / name)
    classifier.save(tmp_path / name, overwrite=True)


def test_another_model_takes_the_place_of_a_whole_run(classifier, trained, tmp_path):
    run = shutil.copytree(trained, tmp_path / "run")
    imported = morphsnn.Classifier(classifier.model, classifier.classes, classifier.framing)
    classifier.save(run, overwrite=True)
    imported.save(run / "other.safetensors")
    assert len(list(run.glob("*.json"))) == 2
    imported.save(run, overwrite=True)
    assert {path.name for path in run.glob("[!.]*")} == {"model.safetensors", "other.safetensors"}


def test_an_unfinished_run_is_not_replaced_unasked(classifier, tmp_path):
    (tmp_path / "checkpoint.safetensors").touch()
    with pytest.raises(InputError, match=r"checkpoint\.safetensors: already exists"):
        classifier.save(tmp_path)
    classifier.save(tmp_path, overwrite=True)
    saved = {path.name for path in tmp_path.iterdir()}
    assert saved == {"model.safetensors", "report.json", "split.json"}


@pytest.mark.parametrize("classes", [["a", "b"], ["a", "b", "b"]])
def test_each_output_needs_its_own_name(classifier, classes):
    with pytest.raises(InputError, match="3 outputs"):
        morphsnn.Classifier(classifier.model, classes, classifier.framing)


@pytest.mark.parametrize(
    "name", ["head.bias", "detector.clusters.anchors", "detector.known_scores"]
)
def test_weights_that_do_not_match_their_settings_are_refused(trained, tmp_path, name):
    saved = MODEL_FORMAT.read(trained / "model.safetensors")
    del saved.tensors[name]
    MODEL_FORMAT.write(tmp_path / "model.safetensors", saved.tensors, saved.metadata)
    with pytest.raises(InputError, match=r"model\.safetensors: is damaged"):
        morphsnn.load(tmp_path)


def test_every_public_name_loads():
    assert all(getattr(morphsnn, name).__name__ == name for name in morphsnn.__all__)
    assert not hasattr(morphsnn, "nothing")


@pytest.mark.parametrize("allowed", [True, False])
def test_predictions_use_no_tf32_and_leave_the_setting(trained, sweep, allowed, monkeypatch):
    cudnn, seen = torch.backends.cudnn, []
    monkeypatch.setattr(cudnn, "allow_tf32", allowed)
    classifier = morphsnn.load(trained)
    classifier.model.head.register_forward_hook(lambda *_: seen.append(cudnn.allow_tf32))
    classifier.predict(sweep("left"))
    assert seen == [False]
    assert cudnn.allow_tf32 == allowed
