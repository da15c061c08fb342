"""The 5-byte events of N-MNIST and N-Caltech101."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from snncore.events.formats.binary import Counter, records
from snncore.events.formats.stream import Block, Stream

_TIME_BITS = 23
_OVERFLOW_ROW = 240  # no event: it delays all later ones
_OVERFLOW_US = 2**13


def open_bin(path: Path, resources: ExitStack) -> Stream:
    file = resources.enter_context(path.open("rb"))

    def blocks(count: int) -> Iterator[Block]:
        counter, overflows = Counter(_TIME_BITS), 0
        for raw in records(file, 0, 5, count):
            octets = np.frombuffer(raw, np.uint8)
            # The last four bytes as one word: y, polarity and time.
            word = np.ndarray(len(raw) // 5, ">u4", raw, offset=1, strides=5).astype(np.uint32)
            x, y = octets[::5].astype(np.int16), (word >> 24).astype(np.int16)
            t, p = (word & 2**_TIME_BITS - 1).astype(np.int64), word & 2**_TIME_BITS != 0
            marks = y == _OVERFLOW_ROW
            if overflows or np.count_nonzero(marks):
                passed, real = overflows + np.cumsum(marks), ~marks
                overflows = int(passed[-1])
                t = counter.unwrapped(t[real]) + passed[real] * _OVERFLOW_US
                yield Block(t, x[real], y[real], p[real])
            else:
                yield Block(counter.unwrapped(t), x, y, p)

    return Stream(None, blocks)
