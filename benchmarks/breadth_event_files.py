"""One simulated recording in each format that users bring, and a peer that reads each."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import expelliarmus
import faery
import h5py
import numpy as np
import polars as pl
import scipy.io

import events_speed
from breadth_cases import SEED, Work
from snncore.events import Events, write_events

SIDE, USUAL_EVENTS = 128, 300_000  # about one of DVS-Gesture's samples


@cache
def random_events(scale: int) -> Events:
    rng, count = np.random.default_rng([SEED, scale]), USUAL_EVENTS * scale
    x, y = rng.integers(SIDE, size=(2, count))
    t = np.sort(rng.integers(2 * count, size=count))
    return Events(t=t, x=x, y=y, p=rng.random(count) < 0.5, width=SIDE, height=SIDE)


def columns(events: Events) -> dict[str, np.ndarray]:
    return {"t": events.t, "x": events.x, "y": events.y, "p": events.p.astype(np.uint8)}


def structured(events: Events) -> np.ndarray:
    array = np.zeros(len(events), faery.EVENTS_DTYPE)
    for field in "txyp":
        array[field] = getattr(events, field)
    return array


def by_faery(**options: str) -> Callable[[Path, Events], object]:
    return lambda path, events: faery.events_stream_from_array(
        structured(events), (events.width, events.height)
    ).to_file(path, zero_t0=False, **options)


def write_aedat2(path: Path, events: Events) -> None:
    address = (SIDE - 1 - events.x) * 2 + (SIDE - 1 - events.y) * 256 + ~events.p
    words = np.stack([address, events.t], axis=1).astype(">u4")
    path.write_bytes(b"#!AER-DAT2.0\r\n" + words.tobytes())


def write_csv(path: Path, events: Events) -> None:
    pl.DataFrame(columns(events)).write_csv(path)


def write_text(path: Path, events: Events) -> None:
    table = pl.DataFrame(columns(events) | {"t": events.t / 1e6})
    table.write_csv(path, include_header=False, separator=" ", float_precision=6)


def write_mat(path: Path, events: Events) -> None:
    scipy.io.savemat(path, columns(events), do_compression=True, oned_as="column")


def write_hdf5(path: Path, events: Events) -> None:
    with h5py.File(path, "w") as file:
        file.update(columns(events))


def read_hdf5(path: str) -> list[np.ndarray]:
    with h5py.File(path) as file:
        return [file[name][:] for name in "txyp"]


def read_spaced(path: str) -> pl.DataFrame:
    return pl.read_csv(path, has_header=False, separator=" ")


def read_by_faery(path: str) -> np.ndarray:
    return faery.events_stream_from_file(path).to_array()


def by_expelliarmus(encoding: str) -> tuple[str, Callable[[str], object]]:
    return "expelliarmus", expelliarmus.Wizard(encoding).read


class Format(NamedTuple):
    file_name: str
    write: Callable[[Path, Events], object]
    peer: str
    read: Callable[[str], object]

    def file(self, work: Work) -> Path:
        return work.kept(self.file_name, lambda path: self.write(path, random_events(work.scale)))


FORMATS = {
    ".bin": Format("events.bin", events_speed.write_bin, "tonic", events_speed.read_bin),
    ".dat": Format("events.dat", events_speed.write_dat, *by_expelliarmus("dat")),
    "EVT2": Format("evt2.raw", by_faery(version="evt2"), *by_expelliarmus("evt2")),
    "EVT3": Format("evt3.raw", by_faery(version="evt3"), "faery", read_by_faery),
    "AEDAT 2": Format("events.aedat", write_aedat2, "tonic", events_speed.read_aedat2),
    "AEDAT 4": Format("events.aedat4", by_faery(), "faery", events_speed.read_aedat4),
    ".es": Format("events.es", by_faery(), "faery", read_by_faery),
    "CSV": Format("events.csv", write_csv, "polars", pl.read_csv),
    "text": Format("events.txt", write_text, "polars", read_spaced),
    ".npz": Format("events.npz", write_events, "NumPy", lambda path: dict(np.load(path))),
    "HDF5": Format("events.h5", write_hdf5, "h5py", read_hdf5),
    ".mat": Format("events.mat", write_mat, "scipy.io.loadmat", scipy.io.loadmat),
}
