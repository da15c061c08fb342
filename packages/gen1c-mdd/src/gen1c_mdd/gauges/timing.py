"""Time bins that stay empty while the rest of the frame is busy."""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.recordings.frames import BINS
from snncore.jit import kernel

STARVED_BELOW = 0.2  # of the mean of the polarity's ten bins
MOST_MISSED = 10_000.0
LEAK_SHARE = 0.01  # of the pixels, in a frame. A still scene's leak events are all ON.


@register_jitable
def cells_of(channels: NDArray[np.int32], polarity: int) -> int:
    """Loops compile several times as fast as Numba's `sum` and `max`, here and in other gauges."""
    cells = 0
    for channel in range(polarity * BINS, (polarity + 1) * BINS):
        cells += channels[channel]
    return cells


@kernel
def missed_cells(channels: NDArray[np.int32], missed: Floats) -> float:
    """Update what each channel has missed since it was last fed, and return the most.

    For Poisson counts, that is the log-likelihood ratio of an empty bin against a working one.
    """
    most = 0.0
    for polarity in range(2):
        mean = cells_of(channels, polarity) / BINS
        for channel in range(polarity * BINS, (polarity + 1) * BINS):
            if channels[channel] > STARVED_BELOW * mean:
                missed[channel] = 0
            else:
                lack = mean - channels[channel] / STARVED_BELOW
                missed[channel] = min(missed[channel] + lack, MOST_MISSED)
                most = max(most, missed[channel])
    return most


@kernel
def missed_polarity(channels: NDArray[np.int32], pixels: int, missed: Floats) -> float:
    """The same for the two polarities. One with no cell has no mean, so the other's stands in."""
    totals = cells_of(channels, 0), cells_of(channels, 1)
    for polarity in range(2):
        lack = STARVED_BELOW * max(totals[1 - polarity] - LEAK_SHARE * pixels, 0) / BINS
        missed[polarity] = 0 if totals[polarity] else min(missed[polarity] + lack, MOST_MISSED)
    return float(max(missed[0], missed[1]))
