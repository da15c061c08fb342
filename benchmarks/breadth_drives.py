"""Simulated drives for gen1c, a monitor fitted on them, and the bare work on their frames."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np

from breadth_cases import SEED, Work
from breadth_event_files import by_faery
from breadth_jobs import Call
from gen1c_mdd import Monitor, export, extract, open_recording, simulate_drive, write_drives
from gen1c_mdd.demo.workflow import CLEAN_DRIVES, FRAMES, HOST_WIDTH, SIZE, TEST_DRIVES, WINDOW
from snncore.events import Events

# The usual inputs are the demo's: its clean drives, and one as long as all that it watches.
UNSEEN_FRAMES, SAMPLE_FRAMES = TEST_DRIVES * FRAMES, FRAMES
PIXELS = "{width}×{height}".format(**SIZE)


def clean(work: Work) -> Path:
    settings = {"recordings": CLEAN_DRIVES, "frames": FRAMES * work.scale, "seed": SEED, **SIZE}
    return work.kept("clean-drives", lambda out: write_drives(out, **settings))


def unseen(work: Work) -> Path:
    settings = {"recordings": 1, "frames": UNSEEN_FRAMES * work.scale, "seed": SEED + 1, **SIZE}
    return next(work.kept("unseen-drive", lambda out: write_drives(out, **settings)).glob("drive*"))


def unseen_events(work: Work) -> Path:
    def write(path: Path) -> None:
        drive = simulate_drive(SEED + 2, UNSEEN_FRAMES * work.scale, **SIZE)
        by_faery(version="evt2")(path, Events.join([*drive.events()]))

    return work.kept("unseen-drive.raw", write)


def monitor_file(work: Work) -> Path:
    def write(path: Path) -> None:
        Monitor.fit(clean(work.usual), host_width=HOST_WIDTH, window=WINDOW).save(path)

    return work.usual.kept("drives.monitor", write)


@cache
def sample(work: Work, downsample: int = 1) -> np.ndarray:
    """Frames from all along the unseen drive, whose cost stands for that of any others."""
    recording = open_recording(unseen(work), downsample=downsample)
    return recording.take(range(0, len(recording), len(recording) // SAMPLE_FRAMES))


def passes(work: Work, frames: float, downsample: int = 1) -> Call:
    host, some = Monitor.load(monitor_file(work)).host, sample(work, downsample)
    words = f"{frames:,.0f} frames through the network"
    return Call(lambda: extract(host, some), words, frames / len(some))


def unpacking(work: Work, frames: float) -> Call:
    def read() -> None:
        with h5py.File(next(unseen(work).rglob("*.h5"))) as file:
            for _ in islice(file["data"], SAMPLE_FRAMES):
                pass

    return Call(read, f"h5py reading {frames:,.0f} frames", frames / SAMPLE_FRAMES)


def packing(work: Work, frames: float) -> Call:
    some, path = sample(work), work.fresh("frames.h5")
    as_rvt = {"chunks": (1, *some.shape[1:]), **hdf5plugin.Blosc("zstd", clevel=1)}

    def write() -> None:
        with h5py.File(path, "w") as file:
            file.create_dataset("data", data=some, **as_rvt)

    return Call(write, f"h5py writing {frames:,.0f} frames", frames / len(some))


@contextmanager
def board(work: Work) -> Iterator[list[str]]:
    """The firmware on this computer, and the arguments that name its port."""
    export.export_c(Monitor.load(monitor_file(work)), model := work.fresh("model"))
    command = [sys.executable, Path(__file__).parents[1] / "tools" / "host_board.py", model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (line := process.stdout.readline()):
                raise RuntimeError("tools/host_board.py did not start")
            yield line.split()[-2:]
        finally:
            process.terminate()
