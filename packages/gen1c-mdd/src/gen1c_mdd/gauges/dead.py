"""Squares, rows and columns of pixels that have been silent for too long."""

import numpy as np

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.gauges.tally import Bytes, Counts
from snncore.jit import kernel

OLDEST = 255  # frames; any earlier silence is forgotten
SIDES = (2, 4, 6, 8, 10, 12, 15, 18, 21, 24, 30, 36, 48, 64)  # each at most twice the last
MOST_MISSED = 10_000.0


@kernel
def grow_older(cells: Bytes, ages: Bytes) -> None:
    """Update each pixel's frames since its last event. `ages` has one more column, of zeros."""
    for y in range(len(cells)):
        row, age = cells[y], ages[y]
        for x in range(len(row)):
            age[x] = np.uint8(0) if row[x] else np.uint8(min(age[x], np.uint8(OLDEST - 1)) + 1)


@kernel
def _lesser(source: Bytes, step: int, target: Bytes) -> np.uint8:
    """Each entry or the one `step` further, whichever is less. Returns the largest result."""
    ahead, largest = source[step:], np.uint8(0)
    for i in range(len(ahead)):
        least = min(source[i], ahead[i])
        target[i], largest = least, max(largest, least)
    target[len(ahead) :] = 0
    return largest


@kernel
def longest_silences(ages: Bytes, scratch: Bytes, longest: Bytes) -> None:
    """For each of `SIDES`, the age of the square of that side that has been silent longest."""
    source, reached = ages.reshape(-1), 1
    longest[:] = 0
    for index, side in enumerate(SIDES):
        # The column of zeros ends every square that would run on into the next row.
        _lesser(source, side - reached, scratch[0])
        longest[index] = _lesser(scratch[0], (side - reached) * ages.shape[1], scratch[1])
        if not longest[index]:
            break
        source, reached = scratch[1], side


@kernel
def missed_in_squares(longest: Bytes, floor: float, owed: Floats) -> tuple[float, float]:
    """The most events that the noise floor owes one silent square, and the largest area × age.

    Args:
        owed: `[256]`: the floor summed over the last 0 to 255 frames, which this updates.
    """
    for age in range(OLDEST, 0, -1):
        owed[age] = owed[age - 1] + floor
    missed = volume = 0.0
    for index, side in enumerate(SIDES):
        age = longest[index]
        # The least of two estimates: a busy past, or a busy present, overstates the floor.
        missed = max(missed, side * side * min(owed[age], floor * age))
        volume = max(volume, side * side * age)
    return missed, volume


@kernel
def missed_in_lines(cells: Bytes, saturated: Bytes, rows: Floats, columns: Floats) -> float:
    """Update what each silent row and column has missed, and return the most.

    A line is owed as many active pixels as the quieter of its two sides has, saturated ones apart.
    """
    (in_rows, in_columns), (loud_rows, loud_columns) = _marked(cells), _marked(saturated)
    return float(max(_miss(in_rows, loud_rows, rows), _miss(in_columns, loud_columns, columns)))


@kernel
def _marked(pixels: Bytes) -> tuple[Counts, Counts]:
    """The pixels that are not 0, in each row and in each column."""
    height, width = pixels.shape
    in_rows, in_columns = np.zeros(height, np.int32), np.zeros(width, np.int32)
    for y in range(height):
        row, marked = pixels[y], np.int32(0)
        for x in range(width):
            in_columns[x] += row[x] > 0
            marked = np.int32(marked + (row[x] > 0))
        in_rows[y] = marked
    return in_rows, in_columns


@kernel
def _miss(marked: Counts, loud: Counts, missed: Floats) -> float:
    active, last = marked - loud, len(marked) - 1
    for line in range(len(active)):
        if marked[line] or last < 2:
            missed[line] = 0
        else:
            # Two lines on each side, so that a pair of dead lines is found too.
            before = max(active[abs(line - 1)], active[abs(line - 2)])
            after = max(active[last - abs(last - line - 1)], active[last - abs(last - line - 2)])
            missed[line] = min(missed[line] + min(before, after), MOST_MISSED)
    return float(missed.max())
