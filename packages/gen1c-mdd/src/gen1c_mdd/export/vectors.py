"""Files of golden vectors: frames of samples, each with what Python makes of it.

A file is `HEADER` and then records, all little-endian. firmware/tests/core/replay.c reads one, and
answers with one of its own whose records hold no samples.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.efficient import PRECISIONS, EfficientMDD, FrameFaultError, Precision, Stream
from gen1c_mdd.efficient.sequential import BRANCHES
from snncore.errors import InputError
from snncore.files import AnyPath

MAGICS = (b"EMDDVEC1", b"EMDDSEQ1")  # without the sequential alarm, and with it
_SIZES = ("precision", "values", "features", "branches")
HEADER = np.dtype([("magic", "S8"), ("identity", "<u4"), *((name, "<u4") for name in _SIZES)])
_SEQUENTIAL = {"sequential_branches": f"({len(BRANCHES)},)<f4", "standing": "<u4", "onset": "<u8"}

Vectors = np.recarray[Any, Any]


class GoldenFrame(NamedTuple):
    """One frame's float32 or int16 samples `[values]`, and whether a reset comes before it."""

    samples: NDArray[Any]
    reset: bool = False


def write_vectors(
    path: Path,
    model: EfficientMDD,
    precision: Precision,
    frames: Iterable[GoldenFrame],
    stream: Stream | None = None,
) -> int:
    """Write the frames with the results of `stream`, by default a new one. Returns their count.

    A frame with NaN or infinity has no int16 form, and is left out in that precision. A faulty
    frame's record repeats the latest result, as `emdd_last_result` does.
    """
    stream = stream or model.stream(precision)
    sizes = PRECISIONS.index(precision), model.values, model.features, len(model.layers) + 1
    record, count = np.zeros((), _record_type(model.sequential_on, *sizes)), 0
    with path.open("wb") as file:
        file.write(
            np.array((MAGICS[model.sequential_on], model.identity, *sizes), HEADER).tobytes()
        )
        for samples, reset in frames:
            if precision == "int16" and not np.isfinite(samples).all():
                continue
            if reset:
                stream.reset()
                record = np.zeros_like(record)
            ready = samples.dtype.name == precision
            record["samples"] = samples if ready else model.quantise(samples)
            record["reset"], record["fault"] = reset, False
            try:
                fields = dict(vars(stream.push(record["samples"])))
                if sequential := fields.pop("sequential"):
                    fields |= zip(_SEQUENTIAL, sequential.pack(), strict=True)
                for name, value in fields.items():
                    record[name] = value
            except FrameFaultError:
                record["fault"] = True
            record["frames"] = stream.frames
            file.write(record.tobytes())
            count += 1
    return count


def read_vectors(path: AnyPath, model: EfficientMDD | None = None) -> Vectors:
    """The records: `reset`, `fault`, `frames`, the fields of a `Result`, and `samples`.

    A `SequentialResult` is `sequential_branches`, `standing` and `onset`, as its `pack` gives them.
    With a `model`, a file that another one wrote is an error.
    """
    header = np.fromfile(path, HEADER, count=1)
    if len(header) and header["magic"][0] in MAGICS and header["precision"] < len(PRECISIONS):
        if model and header["identity"] != model.identity:
            raise InputError(f"{path}: is of another model; export this monitor again")
        length, sizes = Path(path).stat().st_size - HEADER.itemsize, header[list(_SIZES)].item()
        form = header["magic"][0] == MAGICS[True], *sizes
        if 2 * sum(sizes) <= length and length % (kind := _record_type(*form)).itemsize == 0:
            return np.fromfile(path, kind, offset=HEADER.itemsize).view(np.recarray)
    raise InputError(f"{path}: not a whole file of golden vectors; export them again")


def _record_type(
    sequential: bool, precision: int, values: int, features: int, branches: int
) -> np.dtype[np.void]:
    return np.dtype(
        [
            *((flag, "?") for flag in ("reset", "fault", "window_complete", "alarm")),
            ("frames", "<u8"),
            ("score", "<f4"),
            ("window_mean", "<f4"),
            ("features", "<f4", (features,)),
            ("branches", "<f4", (branches,)),
            *(_SEQUENTIAL.items() if sequential else []),
            ("samples", np.dtype(PRECISIONS[precision]).newbyteorder("<"), (values,)),
        ]
    )
