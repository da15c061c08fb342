"""Compiled loops. This module is imported on first use, because Numba is slow to load."""

import numpy as np
from numpy.typing import NDArray

from snncore.jit import kernel


@kernel
def count_events(
    frames: NDArray[np.int32],
    x: NDArray[np.int16],
    y: NDArray[np.int16],
    p: NDArray[np.bool_],
    starts: NDArray[np.int64],
    downsample: int,
) -> None:
    """Add the events from position `starts[i]` up to the next start to frame `i`."""
    count, _, height, width = frames.shape
    # Unsigned indices spare Numba's test for negative ones.
    u = np.uint64
    reciprocal = u((2**32 + downsample - 1) // downsample)  # exact for 16-bit coordinates
    for i in range(count):
        cells = frames[i].reshape(-1)
        for k in range(u(starts[i]), u(starts[i + 1] if i + 1 < count else len(x))):
            row, column = u(y[k]) * reciprocal >> u(32), u(x[k]) * reciprocal >> u(32)
            if row >= u(height) or column >= u(width):
                raise IndexError("the arrays behind an Events were changed after it was made")
            cells[(u(p[k]) * u(height) + row) * u(width) + column] += 1
