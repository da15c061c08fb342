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
