import re
import shlex
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch
from PIL import Image
from torch.overrides import TorchFunctionMode

import morphsnn
from morphsnn import Framing, ImageFraming, Settings
from morphsnn.data import image_augment
from morphsnn.data.framing_plan import plan_framing
from morphsnn.data.layout import find_samples
from morphsnn.data.survey import FileFacts
from morphsnn.model import PRESETS
from morphsnn.recipes import RECIPES
from morphsnn.setting_fields import Preset
from morphsnn.training.checks import check_for_model
from morphsnn.training.plan import plan_model
from morphsnn.training.trainer import Trainer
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


def test_heavy_augmentation_makes_no_copy_that_waits_for_the_device():
    copies = []

    class Watch(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            result = func(*args, **(kwargs or {}))
            from_cpu = any(torch.is_tensor(each) and each.is_cpu and each.ndim for each in args)
            target = args[0] if result is None else result
            if (from_cpu or func is torch.tensor) and getattr(target, "is_meta", False):
                copies.append((kwargs or {}).get("non_blocking", False))
            return result

    settings = Settings(recipe="cifar10", least_crop=0.5)
    augment = image_augment.ImageAugmentation(settings, ImageFraming(8), classes=2)
    frames = torch.empty(160, 1, 3, 8, 8, device="meta")
    labels = torch.empty(160, dtype=torch.long, device="meta")
    torch.manual_seed(0)
    with Watch():
        augment(frames, labels)
    assert len(copies) > 40
    assert all(copies)


@pytest.mark.parametrize("optimizer", ["adamw", "sgd"])
def test_heavy_augmentation_resumes_exactly(optimizer, pictures, tmp_path, monkeypatch):
    small = {"channels": 4, "nodes": 2, "epochs": 3, "batch_size": 6}
    settings = Settings(recipe="cifar10", optimizer=optimizer, least_crop=0.5, **small)
    whole = morphsnn.train(pictures, tmp_path / "a", settings, device="cpu")
    run_epoch = Trainer.run_epoch

    def stopping(trainer, frames, labels, rows, epoch, epochs):
        if epoch == 2:
            raise KeyboardInterrupt
        return run_epoch(trainer, frames, labels, rows, epoch, epochs)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "run_epoch", stopping)
        with pytest.raises(KeyboardInterrupt):
            morphsnn.train(pictures, tmp_path / "b", settings, device="cpu")
    resumed = morphsnn.train(pictures, tmp_path / "b", settings, device="cpu")
    assert resumed.history[-1].validation_loss == whole.history[-1].validation_loss
    one, other = (morphsnn.load(tmp_path / name).model.state_dict() for name in "ab")
    torch.testing.assert_close(one, other, rtol=0, atol=0)


def test_settings_for_images_are_refused_on_events(sweeps, pictures, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="rand_augment is for images"):
        morphsnn.train(sweeps, tmp_path, Settings(rand_augment=5))
    monkeypatch.setattr("snncore.extras.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"morphsnn\[images\]"):
        morphsnn.train(pictures, tmp_path, Settings(rand_augment=5))


def test_images_have_defaults_of_their_own_which_yield_to_what_is_given(pictures, tmp_path):
    morphsnn.train(pictures, tmp_path, Settings(epochs=1, channels=4, learning_rate=0.01))
    classifier = morphsnn.load(tmp_path)
    used = classifier.trained_with["settings"]
    assert (used["learning_rate"], used["zoom"], classifier.framing.steps) == (0.01, 0, 2)
    assert Settings(recipe="cifar10").for_images() == Settings(recipe="cifar10")


def test_a_recipe_of_the_other_kind_is_refused(sweeps, pictures, tmp_path):
    for data, recipe, kind in ((sweeps, "cifar10", "images"), (pictures, "ucf101-dvs", "record")):
        with pytest.raises(InputError, match=f"the recipe {recipe} is for {kind}"):
            morphsnn.train(data, tmp_path / "run", Settings(recipe=recipe))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("framing", "given", "ignored"),
    [
        (ImageFraming(32), {"by": "time", "gain": 3.0, "top_k": 2}, ["by, gain", "top_k"]),
        (ImageFraming(32), {"ablation": "full", "top_k": 2}, []),
        (Framing(32, 32), {"ablation": "random", "trace_decay": 0.1}, ["trace_decay"]),
        (Framing(32, 32, counts="binary"), {"gain": 3.0, "drop": 0.1}, ["gain"]),
        (Framing(32, 32, size=16), {"gain": 3.0, "drop": 0.1}, ["drop"]),
        (Framing(32, 32), {"by": "time", "drop": 0.1, "top_k": 2}, []),
        (ImageFraming(32), {"recipe": "cifar10"}, []),
        (Framing(64, 64, counts="binary"), {"recipe": "ucf101-dvs", "ablation": "static"}, []),
    ],
)
def test_a_setting_without_effect_gets_a_note(framing, given, ignored, capsys):
    settings = Settings(**given)
    check_for_model(settings, framing, plan_model(framing, 2, settings))
    assert re.findall(r"Ignoring ([^:]+):", capsys.readouterr().err) == ignored


@pytest.mark.parametrize(
    ("preset", "sensor", "downsample"),
    [("dvs-gesture", (128, 128), 1), ("ucf101-dvs", (240, 180), 2), ("cifar10-dvs", (640, 480), 3)],
)
def test_a_preset_gets_frames_that_are_large_enough(preset, sensor, downsample):
    settings = Settings(preset=preset)
    framing = plan_framing({Path("a.npz"): FileFacts(*sensor, "")}, settings)
    assert framing.downsample == downsample
    assert plan_model(framing, 2, settings).stages == PRESETS[preset].stages


def test_morphann_sees_an_image_once():
    assert Settings(preset="cifar10-ann").for_images().bins == 1


@pytest.mark.parametrize(
    ("likely", "name"),
    [("cifar10", "train/{}/user0{}.png"), ("dvs-gesture", "{}/user0{}_led.aedat")],
)
def test_a_recipe_does_not_take_ones_own_folder_for_its_set(likely, name, tmp_path):
    expected = [(label, f"subject{number}") for label in ("cat", "dog") for number in (1, 2)]
    for label, subject in expected:
        (path := tmp_path / name.format(label, subject[-1])).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.touch()
    samples = find_samples(tmp_path, likely=likely)
    assert [(sample.label, sample.subject) for sample in samples] == expected
