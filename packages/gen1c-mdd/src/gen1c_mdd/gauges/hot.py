"""Pixels that fire much more than their neighbours, frame after frame."""

import numpy as np

from gen1c_mdd.gauges.tally import Bytes
from snncore.jit import kernel

HOT_CELLS = 5  # in a frame: 100 events a second or more
MOST_HEAT = 200


@kernel
def heat_up(cells: Bytes, heat: Bytes) -> int:
    """Add to `heat` `[H, W]` the cells of each pixel that stands out, and return the most.

    A pixel stands out with twice the mean of its four neighbours, and cools at once if it does not.
    """
    height, width = cells.shape
    hottest = 0
    for y in range(height):
        row, warm, busiest = cells[y], heat[y], np.uint8(0)
        for x in range(width):
            busiest = max(busiest, row[x])
            warm[x] = warm[x] if row[x] >= HOT_CELLS else 0
        if busiest < HOT_CELLS:
            continue
        above, below = cells[abs(y - 1) % height], cells[y + 1 if y + 1 < height else y - 1]
        for x in range(width):
            if row[x] >= HOT_CELLS:
                beside = row[abs(x - 1) % width] + row[x + 1 if x + 1 < width else x - 1]
                stands_out = 2 * row[x] >= beside + above[x] + below[x]
                warm[x] = min(warm[x] + row[x], MOST_HEAT) if stands_out else 0
                hottest = max(hottest, warm[x])
    return hottest
