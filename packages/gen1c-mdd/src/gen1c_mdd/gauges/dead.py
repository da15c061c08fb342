"""Squares, rows and columns of pixels that have been silent for too long."""

import numpy as np
from numba.extending import register_jitable

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.gauges.tally import Bytes, Counts
from snncore.jit import kernel

OLDEST = 255  # frames; any earlier silence is forgotten
SIDES = (2, 4, 6, 8, 10, 12, 15, 18, 21, 24, 30, 36, 48, 64)  # each at most twice the last
MOST_MISSED = 10_000.0
WIDEST_BAND = 12  # of dead lines side by side; a wider one holds squares that are soon found


@kernel
def grow_older(cells: Bytes, ages: Bytes) -> None:
    """Update each pixel's frames since its last event. `ages` has one more column, of zeros."""
    for y in range(len(cells)):
        row, age = cells[y], ages[y]
        for x in range(len(row)):
            age[x] = np.uint8(0) if row[x] else np.uint8(min(age[x], np.uint8(OLDEST - 1)) + 1)


@register_jitable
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
    So is each line of a silent band, less the one that a side has just for ending the band.
    """
    (in_rows, in_columns), (loud_rows, loud_columns) = _marked(cells), _marked(saturated)
    return float(max(_miss(in_rows, loud_rows, rows), _miss(in_columns, loud_columns, columns)))


@register_jitable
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


@register_jitable
def _miss(marked: Counts, loud: Counts, missed: Floats) -> float:
    first, most = 0, 0.0  # `first` is of the present band of silent lines.
    for end in range(len(marked) + 1):
        if end < len(marked) and not marked[end]:
            continue
        band = _beside(marked, loud, first, end) - 1 if 0 < end - first <= WIDEST_BAND else 0
        for line in range(first, end):
            owed = max(_beside(marked, loud, line, line + 1), band)
            missed[line] = min(missed[line] + owed, MOST_MISSED)
            most = max(most, missed[line])
        if end < len(marked):
            missed[end], first = 0, end + 1
    return most


@register_jitable
def _beside(marked: Counts, loud: Counts, first: int, end: int) -> int:
    """The busier of the two lines on the quieter side of these. At an edge there is one side."""
    before = after = 0
    for line in range(max(first - 2, 0), first):
        before = max(before, marked[line] - loud[line])
    for line in range(end, min(end + 2, len(marked))):
        after = max(after, marked[line] - loud[line])
    return min(before, after) if first and end < len(marked) else max(before, after)
