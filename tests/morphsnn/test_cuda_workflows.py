"""Training on a GPU, with steps that are replayed as a CUDA graph, and using what it gives."""

import numpy as np
import pytest
import torch
from PIL import Image

import morphsnn
from morphsnn.report.workflow import write_report
from morphsnn.training import replay
from morphsnn.training.batches import Batches

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def test_each_call_sees_its_own_inputs_and_acts_once():
    total, recorded = torch.zeros((), device="cuda"), []

    def add(value):
        recorded.append(torch.cuda.is_current_stream_capturing())
        return total.add_(value).clone()

    step = replay.Replayed(add)
    sums = [step(torch.tensor(float(value), device="cuda")).item() for value in range(1, 7)]
    assert sums == [1, 3, 6, 10, 15, 21]
    assert recorded == [False, False, True]


def test_replayed_training_follows_plain_training(sweeps, quick, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    replayed = morphsnn.train(sweeps, tmp_path / "replayed", quick(epochs=4), device="cuda")
    monkeypatch.setattr(replay, "PLAIN_STEPS", 10**9)
    plain = morphsnn.train(sweeps, tmp_path / "plain", quick(epochs=4), device="cuda")
    for one, other in zip(replayed.history, plain.history, strict=True):
        assert one.training_loss == pytest.approx(other.training_loss, rel=1e-4)


@pytest.fixture
def never_waits(monkeypatch):
    """From the step after the recorded one to an epoch's last, waiting for the GPU is an error."""
    of, checked = Batches.of, []

    def strict(*arguments, **options):
        try:
            for index, batch in enumerate(of(*arguments, **options)):
                if index > replay.PLAIN_STEPS:
                    torch.cuda.set_sync_debug_mode("error")
                    checked.append(index)
                yield batch
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(Batches, "of", strict)
    yield
    assert checked


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("ablation", ["full", "static", "random"])
def test_a_run_never_waits_in_a_step_and_opens_on_a_cpu(
    sweeps, quick, tmp_path, ablation, never_waits
):
    settings = quick(epochs=20, ablation=ablation, precision="auto")
    report = morphsnn.train(sweeps, tmp_path / "run", settings)
    assert report.history[-1].training_loss < report.history[0].training_loss
    on_cpu = morphsnn.evaluate(morphsnn.load(tmp_path / "run", device="cpu"), sweeps)
    assert on_cpu.accuracy == pytest.approx(report.test.accuracy, abs=0.1)


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("recipe", ["cifar10", "cifar10-ann"])
def test_images_are_augmented_on_the_device(tmp_path, recipe, never_waits):
    rng = np.random.default_rng(0)
    for channel, name in enumerate(("red", "green")):
        (tmp_path / "data" / name).mkdir(parents=True)
        for index in range(40):
            pixels = rng.integers(0, 100, (32, 32, 3), np.uint8)
            pixels[..., channel] += 150
            Image.fromarray(pixels).save(tmp_path / "data" / name / f"{index}.png")
    settings = morphsnn.Settings(recipe=recipe, channels=16, epochs=20, batch_size=8)
    report = morphsnn.train(tmp_path / "data", tmp_path / "run", settings, device="cuda")
    assert report.validation.accuracy == 1


def test_a_gpu_gives_the_cpu_s_probabilities(trained, sweep):
    classifiers = [morphsnn.load(trained, device) for device in ("cpu", "cuda")]
    on_cpu, on_gpu = (
        np.array([each.predict(sweep("left", seed)).probabilities["left"] for seed in range(9)])
        for each in classifiers
    )
    assert np.median(abs(on_gpu - on_cpu)) < 1e-5  # Rounding may tip a spike in a few.


def test_unknown_inputs_and_the_report(trained, sweeps, scatter, write, tmp_path):
    for seed in range(8):
        write(tmp_path / "unknown" / f"{seed}.bin", scatter(seed))
    results = [
        morphsnn.compare_detectors(trained, sweeps, tmp_path / "unknown", device=device).to_dict()
        for device in ("cpu", "cuda")
    ]
    expected, actual = (each["detectors"]["combined"]["auroc"] for each in results)
    assert actual == pytest.approx(expected, abs=0.05)
    write_report(trained, sweeps, tmp_path / "a.html", samples=6, device="cuda")
    assert "<img" in (tmp_path / "a.html").read_text("utf-8")
