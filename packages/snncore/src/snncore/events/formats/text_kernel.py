"""A compiled reader of rows of plain decimals. Imported on first use, as Numba is slow to load."""

import numpy as np
from numpy.typing import NDArray

from snncore.jit import kernel

_ZERO, _MINUS, _POINT, _NEWLINE = b"0-.\n"
_MOST_DIGITS = 18  # These fit 64 bits.
_POWERS_OF_TEN = np.array([10**power for power in range(_MOST_DIGITS + 1)], np.float64)
# Up to here the digits are exact as a float, so one division rounds as Python's `float` does.
_LARGEST_EXACT = 2**53


@kernel
def read_decimals(text: NDArray[np.uint8], separator: int, out: NDArray[np.float64]) -> bool:
    """Fill `out` [columns, rows] from as many lines, each with its newline.

    False means that they hold more than numbers such as -1.5, with one separator between them.
    """
    columns, rows = out.shape
    at, one = np.uint64(0), np.uint64(1)  # An unsigned index needs no check for its sign.
    for row in range(rows):
        for column in range(columns):
            is_negative = text[at] == _MINUS
            if is_negative:
                at += one
            number, digits, before_point = 0, 0, -1
            while True:
                digit = int(text[at]) - _ZERO
                if 0 <= digit <= 9:
                    number, digits = 10 * number + digit, digits + 1
                elif text[at] == _POINT and before_point < 0:
                    before_point = digits
                else:
                    break
                at += one
            end = separator if column < columns - 1 else _NEWLINE
            if text[at] != end or not 0 < digits <= _MOST_DIGITS or number > _LARGEST_EXACT:
                return False
            at += one
            value = number / _POWERS_OF_TEN[digits - before_point] if before_point >= 0 else number
            out[column, row] = -value if is_negative else value
    return True
