import shutil

import pytest
import torch

import morphsnn
from snncore import InputError

KEPT = {"channels": None, "nodes": None}  # the defaults, which leave the choice to the earlier run


@pytest.fixture(scope="module")
def other_classes(fill, tmp_path_factory):
    """One known class, and one new name, from a larger sensor."""
    names = [f"{name}/{index}.npz" for name in ("a_right", "left") for index in range(12)]
    return fill(tmp_path_factory.mktemp("other"), names, width=32, height=32, count=1600)


def test_it_starts_from_the_saved_weights_with_new_classes(trained, other_classes, quick, tmp_path):
    settings = quick(**KEPT, learning_rate=1e-9)
    morphsnn.train(other_classes, tmp_path, settings, start_from=trained)
    before, after = morphsnn.load(trained), morphsnn.load(tmp_path)
    assert (after.classes, after.framing) == (["a_right", "left"], before.framing)
    earlier = dict(before.model.named_parameters())
    for name, weight in after.model.named_parameters():
        if name.startswith("head"):
            torch.testing.assert_close(weight[1], earlier[name][before.classes.index("left")])
        else:
            torch.testing.assert_close(weight, earlier[name])


def test_the_command_learns_and_knows_where_it_started(cli, trained, other_classes, tmp_path):
    command = "train", other_classes, "--out", tmp_path / "run", "--epochs", 10, "--batch-size", 8
    assert cli(*command, "--start-from", trained)[0] == 0
    assert morphsnn.evaluate(tmp_path / "run", other_classes).accuracy > 0.95
    assert "already holds this run" in cli(*command, "--start-from", trained)[2]
    assert "started from other weights" in cli(*command)[2]


def test_it_never_replaces_its_own_start_or_ignores_a_setting(
    trained, other_classes, quick, tmp_path
):
    run = shutil.copytree(trained, tmp_path / "run")
    with pytest.raises(InputError, match="holds the run to start from"):
        morphsnn.train(other_classes, run, start_from=run / "model.safetensors", overwrite=True)
    assert morphsnn.load(run).classes == ["down", "left", "right"]
    with pytest.raises(InputError, match="keeps its bins"):
        morphsnn.train(other_classes, tmp_path / "new", quick(**KEPT, bins=9), start_from=run)


def test_a_recipe_or_the_first_runs_own_settings_may_be_given(
    trained, other_classes, quick, tmp_path
):
    morphsnn.train(other_classes, tmp_path, quick(recipe="dvs-gesture"), start_from=trained)
    before, after = morphsnn.load(trained), morphsnn.load(tmp_path)
    assert (after.framing, after.model.config.stages) == (
        before.framing,
        before.model.config.stages,
    )
    assert [after.settings[name] for name in ("optimizer", "bins", "preset")] == ["sgd", 4, None]


def test_the_new_run_has_a_detector_of_its_own(trained, other_classes, quick, tmp_path, scatter):
    morphsnn.train(other_classes, tmp_path, quick(validation_share=0.5), start_from=trained)
    classifier = morphsnn.load(tmp_path)
    assert len(classifier.detector.learnt["mahalanobis.anchors"]) == 2
    assert classifier.predict(other_classes / "left" / "0.npz").label is not None
    assert classifier.predict(scatter(0)).label is None


@pytest.mark.parametrize("seed", [0, 1])
def test_validating_on_what_the_first_run_learnt_gets_a_note(
    seed, trained, sweeps, quick, tmp_path, capsys
):
    morphsnn.train(sweeps, tmp_path, quick(seed=seed), start_from=trained)
    assert ("of the validation samples, so" in capsys.readouterr().err) == (seed == 1)
