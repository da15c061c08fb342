"""What the binary formats share: text headers, fixed-size records and chip names."""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from io import BufferedReader

import numpy as np
from numpy.typing import NDArray

from snncore.events.formats.stream import Block, Sensor, damaged
from snncore.events.limits import MAX_HEADER_BYTES

# A line with a control character is an event whose first byte happens to be a header's marker.
_TEXT = rb"[\t\r -\xff]*+"
_LAST_LINE = rb"(?i:end|!end-header|end of ascii header)\r?\n"
_HEADERS = {
    marker: re.compile(
        rb"(?:%b(?!%b)%b\n)*+(%b%b)?" % (marker, _LAST_LINE, _TEXT, marker, _LAST_LINE)
    )
    for marker in (b"#", b"% ")
}
_UNFINISHED_LINE = re.compile(rb"[\t\r -~]*")

# Prophesee's plugins are named as in hal_plugin_gen41_evk3.
_CHIPS = {
    r"dvs128|tmpdiff128|davis[ _]?128": (128, 128),
    r"davis[ _]?208": (208, 192),
    r"davis[ _]?240|sbret10": (240, 180),
    r"davis[ _]?346": (346, 260),
    r"davis[ _]?640|dvxplorer|imx637|_gen31?(_|$)": (640, 480),
    r"genx320": (320, 320),
    r"imx6[34]6|_gen4[12]?(_|$)": (1280, 720),
    r"_gen1(_|$)": (304, 240),
}


@lru_cache(maxsize=16)
def chip_size(name: str) -> Sensor | None:
    return next((size for chip, size in _CHIPS.items() if re.search(chip, name.lower())), None)


def read_header(file: BufferedReader, marker: bytes) -> str:
    """The file's first lines of text that begin with `marker`. Leaves the file after them."""
    for most in (2**8, 2**14, MAX_HEADER_BYTES):
        file.seek(0)
        start = file.read(most)
        header = _HEADERS[marker].match(start)
        assert header is not None  # the pattern matches nothing too
        rest = start[header.end() :]
        may_go_on = not header[1] and rest.startswith(marker[: len(rest)])
        if len(start) < most:
            if may_go_on and rest and _UNFINISHED_LINE.fullmatch(rest):
                raise damaged("it ends inside its header")
        elif may_go_on and b"\n" not in rest:
            continue
        file.seek(header.end())
        return header[0].decode("latin-1")
    raise damaged(f"its header is over {MAX_HEADER_BYTES // 2**20} MiB")


def read_octets(file: BufferedReader, size: int) -> NDArray[np.uint8]:
    octets = np.empty(size, np.uint8)
    if file.readinto(octets.data) < size:
        raise damaged("it shrank while it was read")
    return octets


def records(
    file: BufferedReader, start: int, record_bytes: int, count: int
) -> Iterator[NDArray[np.uint8]]:
    """The file from `start`, in pieces of at most `count` records."""
    size, step = os.fstat(file.fileno()).st_size - start, count * record_bytes
    if spare := size % record_bytes:
        raise damaged(f"its last record has {spare} of {record_bytes} bytes")
    file.seek(start)
    for offset in range(0, size, step):
        yield read_octets(file, min(step, size - offset))


def unpack(kernel: Callable[..., int], raw: NDArray[np.uint8], room: int, *state: object) -> Block:
    """Run one of the `kernels` on `raw`, into new columns with room for that many events."""
    # One allocation for all four columns is given huge pages sooner, and so faults less.
    memory = np.empty(13 * room, np.uint8)
    t = np.ndarray(room, np.int64, memory)
    x = np.ndarray(room, np.int16, memory, 8 * room)
    y = np.ndarray(room, np.int16, memory, 10 * room)
    p = np.ndarray(room, np.bool_, memory, 12 * room)
    if (count := kernel(raw, t, x, y, p, *state)) == room:
        return Block(t, x, y, p)
    return Block(t[:count], x[:count], y[:count], p[:count])
