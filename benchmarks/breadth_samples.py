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
from morphsnn.demo.digits import write_digits
from morphsnn.demo.plan import DURATION_US, SENSOR_SIDE
from snncore.events import Events, moving_image, read_events, write_events

RECORDINGS = len(load_digits().images)
UNFAMILIAR, IMAGES, TEST_EVERY = 30, 100, 5
CIFAR_CLASSES = "airplane automobile bird cat deer dog frog horse ship truck".split()  # noqa: SIM905
BATCH = 32
ZIP_TIME_BYTE = 10  # Of the time stamp of an archive's first member, which no reader heeds.
# One stage as in the demo, but narrow, so that the network hides less and takes less time.
NARROW = {"stages": 1, "channels": 8, "nodes": 4}


def places(folder: Path, count: int, classes: list[str]) -> Iterator[tuple[Path, int]]:
    """Each sample's path without a suffix, and its class. One in `TEST_EVERY` is for the test."""
    for index in range(count):
        turn, label = divmod(index, len(classes))
        place = folder / ("train" if turn % TEST_EVERY else "test") / classes[label]
        place.mkdir(parents=True, exist_ok=True)
        yield place / f"{index:06}", label


def recordings(work: Work) -> Path:
    """The demo's simulated digits. A larger set repeats them, in files whose digests differ."""

    def write_repeats(folder: Path) -> None:
        for path in (usual := recordings(work.usual)).glob("*/*/*.npz"):
            (place := folder / path.parent.relative_to(usual)).mkdir(parents=True, exist_ok=True)
            content = bytearray(path.read_bytes())
            for turn in range(work.scale):
                content[ZIP_TIME_BYTE] = turn
                (place / f"{turn}-{path.name}").write_bytes(content)

    return work.kept("recordings", write_digits if work.scale == 1 else write_repeats)


def unfamiliar(work: Work) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        rng = np.random.default_rng(SEED)
        size = {"width": SENSOR_SIDE, "height": SENSOR_SIDE, "duration_us": DURATION_US}
        for index in range(UNFAMILIAR * work.scale):
            events = moving_image(rng.random((8, 8)), rng=rng, **size)
            write_events(folder / f"{index:06}.npz", events)

    return work.kept("unfamiliar", write)


def held_out(work: Work) -> list[Path]:
    return sorted(recordings(work).glob("test/*/*.npz"))


def long_recording(work: Work) -> Path:
    def write(path: Path) -> None:
        clips = [
            Events(each.t + DURATION_US * turn, each.x, each.y, each.p, each.width, each.height)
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
