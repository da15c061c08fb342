"""What the binary formats share: text headers, fixed-size records, counters and chip names."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events import checks
from snncore.events.formats.stream import Size, damaged
from snncore.events.limits import MAX_HEADER_BYTES

_MAX_REVERSAL_US = 10**6
_TEXT_LINE = re.compile(rb"[^\x00-\x08\x0b\x0c\x0e-\x1f]*\n")

# The first match counts. Prophesee's plugins are named as in hal_plugin_gen41_evk3.
_CHIPS = {
    r"dvs128|tmpdiff128": (128, 128),
    r"davis[ _]?128": (128, 128),
    r"davis[ _]?208": (208, 192),
    r"davis[ _]?240|sbret10": (240, 180),
    r"davis[ _]?346": (346, 260),
    r"davis[ _]?640|dvxplorer|imx637|_gen31?(_|$)": (640, 480),
    r"genx320": (320, 320),
    r"imx6[34]6|_gen4[12]?(_|$)": (1280, 720),
    r"_gen1(_|$)": (304, 240),
}


def chip_size(name: str) -> Size | None:
    return next((size for chip, size in _CHIPS.items() if re.search(chip, name.lower())), None)


def read_header(file: BinaryIO, marker: bytes) -> list[str]:
    """The text lines that start with `marker`, without it. Leaves the file just after them."""
    lines: list[str] = []
    size = 0
    while (start := file.read(len(marker))) == marker:
        line = file.readline(MAX_HEADER_BYTES)
        if not _TEXT_LINE.fullmatch(line):
            if _TEXT_LINE.fullmatch(line + b"\n") and line.isascii():
                raise damaged("it ends inside its header")
            break  # an event whose first byte happens to be the marker
        if (size := size + len(start) + len(line)) > MAX_HEADER_BYTES:
            raise damaged(f"its header is over {MAX_HEADER_BYTES // 2**20} MiB")
        lines.append(line.decode("latin-1").strip())
        if lines[-1].lower() in ("end", "!end-header", "end of ascii header"):
            break
    file.seek(size)
    return lines


def bytes_left(file: BinaryIO, record_bytes: int) -> int:
    """The length of the rest of the file, which must be a whole number of records."""
    size = os.fstat(file.fileno()).st_size - file.tell()
    if spare := size % record_bytes:
        raise damaged(f"its last record has {spare} of {record_bytes} bytes")
    return size


def records(file: BinaryIO, start: int, record_bytes: int, count: int) -> Iterator[bytes]:
    """The file from `start`, in pieces of at most `count` records."""
    file.seek(start)
    size, step = bytes_left(file, record_bytes), count * record_bytes
    for offset in range(0, size, step):
        yield file.read(min(step, size - offset))


class Counter:
    """Unwraps the readings of a microsecond counter, from one block to the next."""

    def __init__(self, bits: int) -> None:
        self.period_us = 1 << bits
        self.wraps = 0
        self.last: int | None = None

    def unwrapped(self, readings: NDArray[np.int64]) -> NDArray[np.int64]:
        if not len(readings):
            return readings
        before = int(readings[0]) if self.last is None else self.last
        self.last = int(readings[-1])
        in_order = before <= readings[0] and checks.is_sorted(readings)
        if in_order and (not self.wraps or self.last - before < self.period_us // 2):
            return readings + self.wraps * self.period_us if self.wraps else readings
        steps = np.diff(readings, prepend=before)
        forward = steps < -self.period_us // 2
        if (resets := (steps < -_MAX_REVERSAL_US) & ~forward).any():
            raise InputError(
                f"its clock jumps back by {-steps[resets][0] / 1e6:,.1f} s, so it was reset or the "
                "file is damaged: cut the recording there, or record it again"
            )
        # A late event from just before a wrap looks like a leap of almost a whole period.
        back = steps > self.period_us - _MAX_REVERSAL_US
        back &= (self.wraps + np.cumsum(forward)) > 0
        wraps = self.wraps + np.cumsum(forward.astype(np.int64) - back)
        self.wraps = int(wraps[-1])
        return readings + wraps * self.period_us
