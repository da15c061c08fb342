"""What a frame is, and the checks that turn a caller's array into frames."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events import checks

Frames = NDArray[np.uint8]
"""Event counts `[n, 20, H, W]`: ten time bins of OFF events, then ten of ON events."""

BINS = 10
CHANNELS = 2 * BINS
BIN_US = 5_000
FRAME_US = BINS * BIN_US
FRAME_S = FRAME_US / 1e6
MAX_COUNT = 10  # where RVT caps a cell; corrupted frames go up to 255


def check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 4 or shape[1] != CHANNELS:
        raise InputError(
            f"{name}: has the shape {list(shape)}; give frames [N, {CHANNELS}, H, W], "
            "with ten OFF bins and then ten ON bins"
        )
    if not shape[0]:
        raise InputError(f"{name}: holds no frames; give at least one")
    try:
        checks.side(shape[2], "height")
        checks.side(shape[3], "width")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def check_dtype(dtype: object, name: str) -> None:
    if not isinstance(dtype, np.dtype) or dtype.kind not in "biu":
        raise InputError(
            f"{name}: holds {dtype}, but frames are whole event counts; "
            "give them unscaled, as uint8"
        )


def as_array(frames: Any, name: str = "frames") -> NDArray[Any]:
    """An array or a CPU tensor of whole numbers `[N, 20, H, W]`, without a copy."""
    if not isinstance(frames, np.ndarray):
        if not hasattr(frames, "is_cpu"):
            raise InputError(
                f"{name}: is a {type(frames).__name__}; give an array [N, {CHANNELS}, H, W]"
            )
        if not frames.is_cpu:
            raise InputError(f"{name}: is on {frames.device}; move it with .cpu()")
        if frames.is_floating_point():
            check_dtype(frames.dtype, name)
    array = np.asarray(frames)
    check_shape(array.shape, name)
    check_dtype(array.dtype, name)
    return array


def read_only(frames: Frames) -> Frames:
    """A view for a kernel to read. Numba would compile once more for frames that can be written."""
    view = frames.view()
    view.setflags(write=False)
    return view


def as_counts(array: NDArray[Any], name: str = "frames") -> Frames:
    """Whole numbers as contiguous uint8, with no copy if they are that already."""
    if array.dtype != np.uint8 and array.size:
        least, most = int(array.min()), int(array.max())
        if least < 0 or most > 255:
            raise InputError(
                f"{name}: holds a count of {least if least < 0 else most}, outside 0 to 255; "
                "clip the counts, and keep OFF events in channels of their own"
            )
    return np.ascontiguousarray(array, np.uint8)
