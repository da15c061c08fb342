"""Small folders of made-up samples, in the files and layouts of the public sets."""

import pickle
import struct

import numpy as np
import pytest

from morphsnn.data.layout import find_samples
from morphsnn.data.samples import framed


def _touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _aedat3(path, events):
    x, y, p = (column.astype(np.int64) for column in (events.x, events.y, events.p))
    words = np.stack([x << 17 | y << 2 | p << 1 | 1, events.t], axis=1).astype("<u4")
    packet = struct.pack("<HHIIIIII", 1, 1, 8, 4, 0, *[len(events)] * 3)
    header = b"#!AER-DAT3.1\r\n#Format: RAW\r\n#Source 1: DVS128\r\n#!END-HEADER\r\n"
    _touch(path).write_bytes(header + packet + words.tobytes())


def _cifar(folder, classes, protocol=2):
    """The files of CIFAR-10 or CIFAR-100, with four images in each batch."""
    rng, is_fine = np.random.default_rng(0), classes == 100
    home = folder / ("cifar-100-python" if is_fine else "cifar-10-batches-py")
    batches = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
    prefix, names = "fine_" * is_fine, [f"class_{label}" for label in range(classes)]
    files = {"meta" if is_fine else "batches.meta": {f"{prefix}label_names": names}}
    for name in ["train", "test"] if is_fine else batches:
        pixels = rng.integers(0, 256, (4, 3072), np.uint8)
        files[name] = {"data": pixels, f"{prefix}labels": [classes - 1, 0, 0, classes - 1]}
    for name, fields in files.items():
        _touch(home / name).write_bytes(pickle.dumps(fields, protocol))
    return home


@pytest.fixture(scope="session")
def touch():
    """Make a path's folders, and return it."""
    return _touch


@pytest.fixture(scope="session")
def aedat3():
    return _aedat3


@pytest.fixture(scope="session")
def cifar():
    return _cifar


@pytest.fixture(scope="session")
def loaded():
    """Each sample's part, label and frames, sorted. The folder must come through unchanged."""

    def load(folder, framing, dataset=None):
        before = {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}
        samples = find_samples(folder, dataset=dataset)
        pairs = zip(samples, framed(samples, framing), strict=True)
        rows = sorted((each.part, each.label, frames.tobytes()) for each, frames in pairs)
        assert before == {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}
        return rows

    return load
