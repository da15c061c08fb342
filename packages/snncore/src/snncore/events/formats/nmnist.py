"""The 5-byte events of N-MNIST and N-Caltech101."""

from collections.abc import Iterator
from io import BufferedReader

import numpy as np

from snncore.events.formats.binary import records, unpack
from snncore.events.formats.counter import Counter
from snncore.events.formats.stream import Block, Stream

_OVERFLOW_ROW = 240  # no event: it delays all later ones
_OVERFLOW_US = 2**13


def open_bin(file: BufferedReader) -> Stream:
    def blocks(count: int) -> Iterator[Block]:
        from snncore.events.formats import kernels

        counter, overflows = Counter(bits=23), 0
        for raw in records(file, 0, 5, count):
            block = unpack(kernels.five_bytes, raw, len(raw) // 5)
            marks = block.y == _OVERFLOW_ROW
            if overflows or np.count_nonzero(marks):
                passed, real = overflows + np.cumsum(marks), ~marks
                overflows = int(passed[-1])
                block = counter.unwrapped(Block(*(column[real] for column in block)))
                yield block._replace(t=block.t + passed[real] * _OVERFLOW_US)
            else:
                yield counter.unwrapped(block)

    return Stream(None, blocks)
