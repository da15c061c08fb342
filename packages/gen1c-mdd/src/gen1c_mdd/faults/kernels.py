"""Compiled loops. This module is imported on first use, because Numba is slow to load."""

import numpy as np
from numpy.typing import NDArray

from snncore.jit import kernel


@kernel
def complete_steps(
    x: NDArray[np.int16],
    y: NDArray[np.int16],
    p: NDArray[np.bool_],
    shares: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> NDArray[np.bool_]:
    """Add each event's share to `sums` `[2, H, W]`, and mark those that complete a whole step."""
    completes = np.empty(len(x), np.bool_)
    for i in range(len(x)):
        cell = np.int64(p[i]), y[i], x[i]
        total = sums[cell] + shares[i]
        completes[i] = total >= 1
        sums[cell] = total - completes[i]
    return completes
