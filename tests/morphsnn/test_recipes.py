import re
import shlex
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch
from PIL import Image

import morphsnn
from morphsnn import Framing, ImageFraming, Settings
from morphsnn.data import image_augment
from morphsnn.model import PRESETS
from morphsnn.recipes import RECIPES
from morphsnn.settings import Preset
from morphsnn.training.plan import plan_model
from snncore import InputError

TABLE_7 = {
    "cifar10": ("adamw", 0.05, 64, 400, 1e-3, "cosine"),
    "cifar100": ("adamw", 0.05, 64, 400, 1e-3, "cosine"),
    "imagenet": ("adamw", 0.05, 256, 300, 6e-4, "cosine"),
    "dvs-gesture": ("sgd", 0, 8, 300, 1e-3, "cosine"),
    "cifar10-dvs": ("sgd", 0, 8, 192, 1e-3, "step"),
    "n-caltech101": ("sgd", 0, 8, 192, 1e-3, "step"),
    "ucf101-dvs": ("sgd", 0, 8, 192, 1e-3, "step"),
}
COLUMNS = "optimizer", "weight_decay", "batch_size", "epochs", "learning_rate", "schedule"
MANUAL = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text("utf-8")


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0)
    for channel, name in enumerate(("red", "green")):
        (folder / name).mkdir()
        for index in range(10):
            pixels = rng.integers(0, 100, (32, 32, 3), np.uint8)
            pixels[..., channel] += 150
            Image.fromarray(pixels).save(folder / name / f"{index}.png")
    return folder


@pytest.mark.parametrize("name", TABLE_7)
def test_recipes_are_table_7(name):
    assert tuple(getattr(Settings(recipe=name), each) for each in COLUMNS) == TABLE_7[name]


@pytest.mark.parametrize("name", get_args(Preset))
def test_a_recipe_plans_its_preset_unchanged(name):
    preset = PRESETS[name]
    framing = ImageFraming(224) if preset.in_channels == 3 else Framing(128, 128)
    assert plan_model(framing, preset.classes, Settings(recipe=name)) == preset
    assert set(RECIPES) == set(PRESETS) == set(get_args(Preset))


def test_a_preset_narrows_in_proportion_and_takes_an_ablation():
    settings = Settings(preset="cifar10", channels=16, ablation="full")
    config = plan_model(ImageFraming(32), 3, settings)
    assert [config.stem_width, *(stage.width for stage in config.stages)] == [8, 16, 32, 64]
    assert config.plastic
    with pytest.raises(InputError, match=r"at least 128 pixels.*--frame-size"):
        plan_model(Framing(34, 34), 3, Settings(preset="dvs-gesture"))


def test_a_file_overrides_the_recipe_and_flags_the_file(tmp_path):
    (file := tmp_path / "mine.toml").write_text("bins = 16\nbatch_size = 4")
    settings = morphsnn.read_settings(file, {"recipe": "dvs-gesture", "batch_size": 2})
    assert (settings.optimizer, settings.bins, settings.batch_size) == ("sgd", 16, 2)


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_trains_a_narrow_model(name, pictures, fill, tmp_path):
    changes = {"channels": 4, "nodes": 2, "epochs": 1, "batch_size": 6, "precision": "float32"}
    data = pictures
    if PRESETS[name].in_channels == 2:
        names = [f"{way}/{index}.npz" for way in ("left", "right") for index in range(4)]
        data = fill(tmp_path / "data", names, width=128, height=128)
    report = morphsnn.train(data, tmp_path / "run", Settings(recipe=name, **changes))
    classifier = morphsnn.load(tmp_path / "run")
    assert np.isfinite(report.history[0].training_loss)
    assert classifier.model.config.stride == PRESETS[name].stride
    assert classifier.predict(next(data.glob("*/*"))).best_class in classifier.classes


def test_the_manuals_commands_are_understood(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"`morphsnn ([^`]+ [^`]+)`", MANUAL)
    assert len(commands) > 20
    for command in commands:
        assert "no such" in cli(*shlex.split(command))[2], command


def test_mixing_keeps_pixels_and_labels_in_step():
    settings, labels = Settings(mixup=0.8, cutmix=1.0), torch.arange(8) % 2
    augment = image_augment.ImageAugmentation(settings, ImageFraming(16), classes=2)
    torch.manual_seed(0)
    for _ in range(6):
        frames, shares = augment(
            255.0 * labels.view(8, 1, 1, 1, 1).expand(-1, 1, 3, 16, 16), labels
        )
        torch.testing.assert_close(frames.mean((1, 2, 3, 4)) / 255, shares[:, 1])


def test_heavy_augmentation_repeats_exactly(pictures, tmp_path):
    settings = Settings(recipe="cifar10", channels=4, nodes=2, epochs=2, batch_size=6)
    for name in "ab":
        morphsnn.train(pictures, tmp_path / name, settings, device="cpu")
    one, other = (morphsnn.load(tmp_path / name).model.state_dict() for name in "ab")
    torch.testing.assert_close(one, other, rtol=0, atol=0)


def test_settings_for_images_are_refused_on_events(sweeps, pictures, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="rand_augment is for images"):
        morphsnn.train(sweeps, tmp_path, Settings(rand_augment=5))
    monkeypatch.setattr(image_augment, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"morphsnn\[images\]"):
        morphsnn.train(pictures, tmp_path, Settings(rand_augment=5))


def test_images_have_defaults_of_their_own_which_yield_to_what_is_given(pictures, tmp_path):
    morphsnn.train(pictures, tmp_path, Settings(epochs=1, channels=4, learning_rate=0.01))
    classifier = morphsnn.load(tmp_path)
    used = classifier.trained_with["settings"]
    assert (used["learning_rate"], used["zoom"], classifier.framing.steps) == (0.01, 0, 2)
    assert Settings(recipe="cifar10").for_images() == Settings(recipe="cifar10")
