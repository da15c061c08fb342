"""Fit a monitor at the paper's size, export it, and write over 200 frames of golden vectors.

    python tools/golden_vectors.py --out DIR

DIR gets `monitor.safetensors`, the folders `export` and `export-sequential`, and `source.txt`,
which says whether the frames are real. The monitor serves tests only: it has seen about a second
of one scene.
"""

import argparse
import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gen1c_mdd import FrontEnd, Monitor, simulate_drive
from gen1c_mdd.efficient import EfficientMDD, Precision, SampledLayer
from gen1c_mdd.export import export_c, read_vectors
from gen1c_mdd.export.vectors import Vectors
from gen1c_mdd.export.writing import VECTOR_FILES
from gen1c_mdd.recordings import Frames

DATA = Path(os.environ.get("SNN_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
STREET = DATA / "golden" / "gen1_street_frames.npz"
CLEAN_FRAMES = 24
WINDOW_FRAMES = 8  # Short, so that the vectors hold many decisions.


@dataclass(frozen=True)
class Golden:
    """A folder that `generate` wrote, seen with the sequential alarm or without."""

    folder: Path
    sequential: bool = False

    @property
    def monitor(self) -> Path:
        return self.folder / "monitor.safetensors"

    @property
    def export(self) -> Path:
        return self.folder / ("export-sequential" if self.sequential else "export")

    @property
    def source(self) -> str:
        """What the clean frames are: the first `CLEAN_FRAMES` sound ones of the vectors."""
        return (self.folder / "source.txt").read_text()

    @cached_property
    def model(self) -> EfficientMDD:
        model = Monitor.load(self.monitor).efficient
        return model.with_sequential() if self.sequential else model

    @cached_property
    def with_sequential(self) -> "Golden":
        return Golden(self.folder, sequential=True)

    def vectors(self, precision: Precision) -> Vectors:
        return read_vectors(self.export / VECTOR_FILES[precision])


def clean_frames() -> tuple[Frames, str]:
    if STREET.is_file():
        return np.load(STREET)["frames"][:CLEAN_FRAMES], "real street frames"
    return np.concatenate(list(simulate_drive(0, CLEAN_FRAMES).chunks())), "simulated street frames"


def _sample_once(host: FrontEnd) -> None:
    """Both exports sample the same frames, and the host is slow at the paper's size."""
    sampled_features, known = host.sampled_features, {}

    def remembered(frames: Frames, grids: Sequence[SampledLayer]) -> object:
        key = zlib.crc32(frames), len(frames), tuple(grids)
        if key not in known:
            known[key] = sampled_features(frames, grids)
        return known[key]

    host.sampled_features = remembered


def generate(out: Path, overwrite: bool = False) -> Golden:
    golden, (frames, source) = Golden(out), clean_frames()
    views = [frames, frames[..., ::-1], frames[..., ::-1, :]]
    monitor = Monitor.fit([np.ascontiguousarray(each) for each in views], window=WINDOW_FRAMES)
    monitor.save(golden.monitor, overwrite=overwrite)
    _sample_once(monitor.host)
    options = {"frames": CLEAN_FRAMES, "name": golden.monitor.name, "overwrite": overwrite}
    for each in (golden, golden.with_sequential):
        export_c(monitor, each.export, recording=frames, sequential=each.sequential, **options)
    (out / "source.txt").write_text(source)
    return golden


def shared_or_new(scratch: Path) -> Golden:
    """The folder that EMDD_GOLDEN names, so that one run fits once; or else a new one."""
    shared = os.environ.get("EMDD_GOLDEN")
    return Golden(Path(shared)) if shared else generate(scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true")
    made = generate(**vars(parser.parse_args()))
    print(f"{made.export}: {len(made.vectors('float32'))} frames made of {made.source}")
