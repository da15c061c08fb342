import zlib

import numpy as np
import pytest

import morphsnn
from morphsnn.cli import main
from snncore.events import Events, write_events

QUICK = {"channels": 8, "nodes": 3, "batch_size": 8, "precision": "float32"}


def _sweep(direction, seed=0, width=16, height=16, count=400):
    rng = np.random.default_rng(seed)
    t = np.sort(rng.integers(0, 50_000, count))
    along = np.clip(t / 50_000 + rng.normal(0, 0.04, count), 0, 0.999)
    across = rng.random(count)
    x, y = {"right": (along, across), "left": (0.999 - along, across)}.get(
        direction, (across, along)
    )
    x, y = (x * width).astype(int), (y * height).astype(int)
    return Events(t, x, y, rng.random(count) < 0.5, width, height)


def _write(path, events):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".npz":
        write_events(path, events)
    else:
        word = events.p.astype(np.int64) << 23 | events.t
        columns = [events.x, events.y, word >> 16, word >> 8 & 255, word & 255]
        path.write_bytes(np.stack(columns, axis=1).astype(np.uint8).tobytes())
    return path


def _fill(folder, names, **size):
    for name in names:
        direction = next((word for word in ("left", "right") if word in name), "down")
        _write(folder / name, _sweep(direction, zlib.crc32(name.encode()), **size))
    return folder


@pytest.fixture(scope="session")
def sweep():
    """Events of a bar that sweeps "left", "right" or down: classes that differ only in motion."""
    return _sweep


@pytest.fixture(scope="session")
def scatter():
    """As many events as a sweep has, but in no order: something unfamiliar."""

    def events(seed):
        bar = _sweep("left", seed)
        return Events(bar.t, np.random.default_rng(seed).permutation(bar.x), bar.y, bar.p, 16, 16)

    return events


@pytest.fixture(scope="session")
def write():
    """Save events as .npz, which states the sensor's size, or as N-MNIST's .bin, which does not."""
    return _write


@pytest.fixture(scope="session")
def fill():
    """Put a different sweep under each name, in the direction that the name mentions."""
    return _fill


@pytest.fixture(scope="session")
def quick():
    return lambda **changes: morphsnn.Settings(**{**QUICK, "epochs": 1, **changes})


@pytest.fixture(scope="session")
def sweeps(tmp_path_factory):
    names = [
        f"{part}/{direction}/{index:03}.bin"
        for part, count in (("train", 20), ("test", 4))
        for direction in ("down", "left", "right")
        for index in range(count)
    ]
    return _fill(tmp_path_factory.mktemp("sweeps"), names)


@pytest.fixture(scope="session")
def trained(sweeps, quick, tmp_path_factory):
    """A finished run on `sweeps`. Tests must not change it."""
    run = tmp_path_factory.mktemp("trained")
    morphsnn.train(sweeps, run, quick(epochs=20))
    return run


@pytest.fixture
def cli(capsys):
    """Run the command line in this process; returns its status, output and error output."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
