"""The compiled decoder of EVT3, whose 16-bit words each set a register or make events."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from snncore.events.formats.kernels import Bools, Int16s, Int64s, Octets
from snncore.jit import kernel

# A word's top four bits give its kind.
_ROW, _COLUMN, _VECTOR_BASE, _VECTOR_12, _VECTOR_8, _TIME_LOW, _TIME_HIGH = 0, 2, 3, 4, 5, 6, 8
_ALWAYS = 1 << 16  # a bit that no word has

# Rows, columns and low times come in no regular order, so branching on them would double the
# time. Masks looked up by kind take the place of those branches.
_KINDS = np.arange(16)
_ROW_MASK = np.where(_KINDS == _ROW, -1, 0)
_TIME_LOW_MASK = np.where(_KINDS == _TIME_LOW, 0xFFF, 0)
_IS_COLUMN = (_KINDS == _COLUMN).astype(np.uint64)
# The bits in which a word must differ from the last high time to take the branch.
_BRANCH_MASK = np.where(np.isin(_KINDS, (_VECTOR_BASE, _VECTOR_12, _VECTOR_8)), _ALWAYS, 0)
_BRANCH_MASK[_TIME_HIGH] = 0xFFFF


def first_state() -> Int64s:
    """The registers before any word: all unknown."""
    return np.array([-1, -1, _ALWAYS, -1, -1, -1], np.int64)


@kernel
def room_for(raw: Octets) -> int:
    """How many events the words hold, and one more for `decode` to scribble on."""
    count = np.uint32(1)
    words = raw.view(np.uint16)
    for i in range(len(words)):
        kind = words[i] >> 12
        bits = words[i] & (0xFFF if kind == _VECTOR_12 else 0xFF if kind == _VECTOR_8 else 0)
        bits = bits - (bits >> 1 & 0x555)
        bits = (bits & 0x333) + (bits >> 2 & 0x333)
        count = np.uint32(count + (bits & 15) + (bits >> 4 & 15) + (bits >> 8) + (kind == _COLUMN))
    return int(count)


@kernel
def decode(raw: Octets, t: Int64s, x: Int16s, y: Int16s, p: Bools, state: Int64s) -> int:
    """Fill the columns and return the number of events. `state` goes on to the next block."""
    now, high, high_word = state[0], state[1], state[2]
    row, vector_x, vector_p = state[3], state[4], state[5]
    count = np.uint64(0)
    words = raw.view(np.uint16)
    for i in range(len(words)):
        word = np.int64(words[i])
        kind = np.uint64(word >> 12)
        row ^= (row ^ word) & _ROW_MASK[kind]
        # Sensors send a low time too early now and then. The clock then waits, and never goes back.
        now = max(now, high | (word & _TIME_LOW_MASK[kind]))
        known = (high | row) >= 0  # a recording may start in the middle of a row
        t[count], x[count], y[count] = now, word, row
        count += _IS_COLUMN[kind] & np.uint64(known)
        if not (word ^ high_word) & _BRANCH_MASK[kind]:
            continue
        value = word & 0xFFF
        if kind == _TIME_HIGH:
            # Ahead, perhaps through a wrap, unless it is only just behind.
            step = (value - (high >> 12) + 16) % 4096 - 16
            high = value << 12 if high < 0 else high + (max(step, 0) << 12)
            high_word = word | _ALWAYS
        elif kind == _VECTOR_BASE:
            vector_x, vector_p = value & 2047, value & 2048
        elif vector_x >= 0:
            length = 12 if kind == _VECTOR_12 else 8
            bits = value & ((1 << length) - 1) if known else 0
            while bits:
                column = min(vector_x + trailing_zeros(bits), 2047)  # damage stays off the sensor
                t[count], x[count], y[count] = now, vector_p | column, row
                count, bits = count + np.uint64(1), bits & (bits - 1)
            vector_x += length
    for i in range(np.int64(count)):
        x[i], y[i], p[i] = x[i] & 2047, y[i] & 2047, x[i] & 2048 != 0
    state[0], state[1], state[2] = now, high, high_word
    state[3], state[4], state[5] = row, vector_x, vector_p
    return int(count)
