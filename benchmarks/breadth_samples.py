"""Simulated data sets for morphsnn, runs trained on them, and the bare passes of their networks."""

import pickle
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.datasets import load_digits
from torch.nn import functional

import morphsnn
from breadth_cases import SEED, Work
from breadth_jobs import Call
from snncore.events import Events, moving_image, read_events, write_events

RECORDINGS, IMAGES, TEST_EVERY = 300, 100, 5
SIDE, DURATION_US = 16, 100_000
CIFAR_CLASSES = "airplane automobile bird cat deer dog frog horse ship truck".split()  # noqa: SIM905
BATCH = 32
NARROW = {"channels": 8, "nodes": 4}  # So that the network hides less, and takes less time.


def places(folder: Path, count: int, classes: list[str]) -> Iterator[tuple[Path, int]]:
    """Each sample's path without a suffix, and its class. One in `TEST_EVERY` is for the test."""
    for index in range(count):
        turn, label = divmod(index, len(classes))
        place = folder / ("train" if turn % TEST_EVERY else "test") / classes[label]
        place.mkdir(parents=True, exist_ok=True)
        yield place / f"{index:06}", label


def write_moving(path: Path, image: np.ndarray, rng: np.random.Generator) -> None:
    size = {"width": SIDE, "height": SIDE, "duration_us": DURATION_US}
    write_events(path.with_suffix(".npz"), moving_image(image, rng=rng, **size))


def recordings(work: Work) -> Path:
    """As the demo's: scikit-learn's digits, moved before a simulated camera."""

    def write(folder: Path) -> None:
        digits, rng = load_digits(), np.random.default_rng(SEED)
        for path, label in places(folder, RECORDINGS * work.scale, [*"0123456789"]):
            write_moving(path, digits.images[rng.choice(np.where(digits.target == label)[0])], rng)

    return work.kept("recordings", write)


def unfamiliar(work: Work) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        rng = np.random.default_rng(SEED)
        for index in range(RECORDINGS * work.scale // 10):
            write_moving(folder / f"{index:06}", rng.random((8, 8)), rng)

    return work.kept("unfamiliar", write)


def held_out(work: Work) -> list[Path]:
    return sorted(recordings(work).glob("test/*/*.npz"))


def long_recording(work: Work) -> Path:
    def write(path: Path) -> None:
        clips = [
            Events(each.t + DURATION_US * turn, each.x, each.y, each.p, SIDE, SIDE)
            for turn, each in enumerate(map(read_events, held_out(work)))
        ]
        write_events(path, Events.join(clips))

    return work.kept("long.npz", write)


def images(work: Work) -> Path:
    def write(folder: Path) -> None:
        rng = np.random.default_rng(SEED)
        for path, _ in places(folder, IMAGES * work.scale, CIFAR_CLASSES):
            blotches = Image.fromarray(rng.integers(256, size=(12, 16, 3), dtype=np.uint8))
            blotches.resize((320, 240)).save(path.with_suffix(".jpg"))

    return work.kept("images", write)


def cifar_batches(work: Work) -> Path:
    """When large, the training batches are as long as CIFAR-10's."""

    def write(folder: Path) -> None:
        (folder := folder / "cifar-10-batches-py").mkdir(parents=True)
        rng = np.random.default_rng(SEED)
        sizes = {f"data_batch_{number}": 1000 for number in range(1, 6)} | {"test_batch": 50}
        for name, usual in sizes.items():
            rows = range(usual * work.scale)
            batch = {
                "data": rng.integers(256, size=(len(rows), 3072), dtype=np.uint8),
                "labels": [row % 10 for row in rows],
                "filenames": [f"picture_{row:06}.png" for row in rows],
            }
            (folder / name).write_bytes(pickle.dumps(batch, protocol=3))
        (folder / "batches.meta").write_bytes(pickle.dumps({"label_names": CIFAR_CLASSES}, 3))

    return work.kept("cifar", write)


def trained(work: Work, data: Callable[[Work], Path] = recordings, **settings: int) -> Path:
    def write(out: Path) -> None:
        morphsnn.train(data(work), out, morphsnn.Settings(epochs=1, **NARROW, **settings))

    return work.kept(f"run-on-{data.__name__}", write)


def image_run(work: Work) -> Path:
    return trained(work.usual, images, frame_size=32)


def random_frames(classifier: morphsnn.Classifier, count: int) -> torch.Tensor:
    counts = np.random.default_rng(SEED).poisson(0.5, (count, *classifier.framing.shape))
    return torch.from_numpy(counts.astype(np.uint8))


def forward(run: Path, samples: float) -> Call:
    classifier = morphsnn.load(run)
    frames = random_frames(classifier, 2 * BATCH)
    words = f"{samples:,.0f} forward passes, in batches"
    return Call(lambda: classifier.logits(frames), words, samples / len(frames))


def training(run: Path, samples: float) -> Call:
    classifier = morphsnn.load(run)
    model, frames = classifier.model.train(), random_frames(classifier, BATCH)
    inputs, labels = classifier.framing.inputs(frames), torch.arange(BATCH) % 10
    words = f"{samples:,.0f} forward and backward passes"
    return Call(
        lambda: functional.cross_entropy(model(inputs), labels).backward(), words, samples / BATCH
    )


def decoding(folder: Path) -> Call:
    """Timed on the test part, which stands for the rest."""
    paths = sorted(folder.glob("test/*/*.jpg"))
    return Call(lambda: [Image.open(path).load() for path in paths], "PIL's decoding", TEST_EVERY)
