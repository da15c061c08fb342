"""Background noise: how often pixels fire where the scene gives them no cause."""

import numpy as np

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.gauges.tally import Bytes, Counts
from snncore.jit import kernel

TILES = 8  # along each side
QUIET_RANK = 3  # the tiles that may be quieter, such as dead ones
BLOCK = 8  # pixels along each side
MEMORY_FRAMES = 32


@kernel
def block_counts(cells: Bytes, blocks: Counts) -> None:
    """The active pixels of each whole block."""
    sums = np.empty(cells.shape[1], np.int32)
    for row in range(len(blocks)):
        sums[:] = 0
        for y in range(row * BLOCK, (row + 1) * BLOCK):
            line = cells[y]
            for x in range(len(line)):
                sums[x] += line[x] > 0
        for column in range(blocks.shape[1]):
            total = 0
            for x in range(BLOCK):
                total += sums[np.uint64(column * BLOCK + x)]
            blocks[row, column] = total


@kernel
def quiet_rate(blocks: Counts) -> float:
    """Poisson events for each pixel, in the fourth quietest of 64 tiles of this frame."""
    height, width = blocks.shape
    rows, columns = min(TILES, height), min(TILES, width)
    if not blocks.size:
        return 0.0
    quietest = np.empty(1 + QUIET_RANK * rows * columns // TILES**2)
    for rank in range(len(quietest)):
        quietest[rank] = np.inf
    for row in range(rows):
        for column in range(columns):
            active = pixels = 0
            for y in range(row * height // rows, (row + 1) * height // rows):
                for x in range(column * width // columns, (column + 1) * width // columns):
                    active, pixels = active + blocks[y, x], pixels + BLOCK * BLOCK
            rate = active / pixels
            for rank in range(len(quietest)):
                quietest[rank], rate = min(quietest[rank], rate), max(quietest[rank], rate)
    return float(-np.log1p(-min(quietest[-1], 0.999)))


@kernel
def noise_floor(blocks: Counts, was_silent: Bytes, tallies: Floats) -> tuple[float, float]:
    """Noise events for each pixel and frame, of late and in this frame, where it was just silent.

    Under Poisson noise, the blocks with one event are to those with none as the rate is to 1. The
    scene's events come in clusters, and so hardly change either number.

    Args:
        was_silent: For each block. This updates it.
        tallies: `[2]`: running sums of the blocks with no event and with one. This updates them.
    """
    counts, silent = blocks.reshape(-1), was_silent.reshape(-1)
    nones = ones = 0
    for i in range(len(counts)):
        nones += silent[i] & (counts[i] == 0)
        ones += silent[i] & (counts[i] == 1)
        silent[i] = counts[i] == 0
    tallies[0] += nones - tallies[0] / MEMORY_FRAMES
    tallies[1] += ones - tallies[1] / MEMORY_FRAMES
    return tallies[1] / (tallies[0] + MEMORY_FRAMES) / BLOCK**2, ones / (nones + 1) / BLOCK**2
