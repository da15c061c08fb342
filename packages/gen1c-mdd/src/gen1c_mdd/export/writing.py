"""`export_c`: a monitor's Efficient MDD into a folder."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gen1c_mdd.drives import simulate_drive
from gen1c_mdd.efficient import PRECISIONS
from gen1c_mdd.export.scenes import golden_frames
from gen1c_mdd.export.sources import FIRST_LINE, model_sources, work_words
from gen1c_mdd.export.vectors import MAGICS, write_vectors
from gen1c_mdd.recordings import Source
from snncore.errors import InputError
from snncore.events import checks
from snncore.files import AnyPath, written_whole

if TYPE_CHECKING:
    from gen1c_mdd.monitor import Monitor

MAX_CLEAN_FRAMES = 256
VECTOR_FILES = {precision: f"golden_{precision}.bin" for precision in PRECISIONS}


@dataclass(frozen=True)
class Exported:
    """What `export_c` wrote.

    Attributes:
        frame_values: The samples in a frame.
        work_bytes: The working memory that the core needs.
        golden_frames: Those of the float32 vectors.
        simulated: Whether they were made of a simulated drive.
    """

    files: tuple[Path, ...]
    identity: int
    frame_values: int
    work_bytes: int
    golden_frames: int
    simulated: bool


def export_c(
    monitor: "Monitor",
    out: AnyPath,
    *,
    recording: Source | None = None,
    frames: int = 8,
    name: str = "",
    sequential: bool = False,
    overwrite: bool = False,
) -> Exported:
    """Write `emdd_model.h`, `emdd_model.c` and golden vectors. Other files in `out` are left alone.

    Args:
        recording: What the vectors are made of; by default a simulated drive.
        frames: How many of its first frames to take. The vectors have about ten times as many.
        name: The model's name in C, as the string `EMDD_MODEL_NAME`.
        sequential: Add the sequential alarm, for a core that is built with `EMDD_SEQUENTIAL`.
    """
    out, model = Path(out), monitor.efficient.with_sequential() if sequential else monitor.efficient
    checks.positive(frames, "frames", MAX_CLEAN_FRAMES)
    sources = model_sources(model, name)
    files = {each: out / each for each in (*sources, *VECTOR_FILES.values())}
    _check_targets(out, list(files.values()), overwrite)

    drive = simulate_drive(0, frames, width=monitor.width, height=monitor.height)
    opened = monitor.open(drive if recording is None else recording)
    clean = opened.take(np.arange(min(frames, len(opened))))
    golden = golden_frames(model, monitor.host, clean)

    out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:  # No file takes its place until all are written.
        scratch = {each: stack.enter_context(written_whole(path)) for each, path in files.items()}
        for each, text in sources.items():
            scratch[each].write_bytes(text.encode("ascii"))
        for precision, each in VECTOR_FILES.items():
            write_vectors(scratch[each], model, precision, golden)
    sizes = model.values, 4 * work_words(model), len(golden)
    return Exported(tuple(files.values()), model.identity, *sizes, simulated=recording is None)


def _check_targets(out: Path, files: list[Path], overwrite: bool) -> None:
    folder = next(each for each in (out, *out.absolute().parents) if each.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            f"{out}: {folder} is not a folder that can be written; choose another --out"
        )
    for path in filter(Path.exists, files):
        if not _was_exported(path):
            raise InputError(
                f"{path}: was not written by export-c, and is left as it is; choose another --out"
            )
        if not overwrite:
            raise InputError(f"{path}: already exists; choose another --out, or pass --overwrite")


def _was_exported(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(FIRST_LINE)).startswith((FIRST_LINE.encode(), *MAGICS))
