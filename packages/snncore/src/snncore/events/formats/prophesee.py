"""Prophesee's `.dat` and `.raw` files."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np

from snncore.errors import InputError
from snncore.events.formats.binary import Counter, chip_size, read_header, records
from snncore.events.formats.stream import Block, Size, Stream, damaged

_CHANGE_EVENT_TYPES = (0, 12)


def open_dat(path: Path, resources: ExitStack) -> Stream:
    file = resources.enter_context(path.open("rb"))
    header = _read_fields(file)
    if header.get("version", "2") != "2":
        raise InputError(f"is DAT version {header['version']}: convert it to version 2")
    if len(kind := file.read(2)) < 2:
        raise damaged("it ends after its header")
    if kind[0] not in _CHANGE_EVENT_TYPES or kind[1] != 8:
        raise InputError(
            f"holds records of type {kind[0]} and {kind[1]} bytes, not change events: "
            "use the recording's _td.dat or _cd.dat file"
        )
    start = file.tell()

    def blocks(count: int) -> Iterator[Block]:
        counter = Counter(32)
        for raw in records(file, start, 8, count):
            words = np.frombuffer(raw, "<u4")
            t, address = words[::2].astype(np.int64), words[1::2].copy()
            x, y = address.astype(np.int16) & 0x3FFF, (address >> 14).astype(np.int16) & 0x3FFF
            yield Block(counter.unwrapped(t), x, y, address & 1 << 28 != 0)

    return Stream(_size(header), blocks)


def _read_fields(file: BinaryIO) -> dict[str, str]:
    """The header's `% key value` lines, in lower case."""
    if not (lines := read_header(file, b"% ")):
        raise InputError("has no '% ' header, so it is not a Prophesee recording: check its suffix")
    pairs = (line.lower().partition(" ") for line in lines)
    return {key: value.strip() for key, _, value in pairs}


def _size(header: dict[str, str]) -> Size | None:
    fields = header | dict(re.findall(r"(width|height)=([^;]*)", header.get("format", "")))
    if "width" in fields and "height" in fields:
        geometry = f"{fields['width']}x{fields['height']}"
    elif "geometry" in fields:
        geometry = fields["geometry"]
    else:
        names = [fields[key] for key in ("sensor_name", "plugin_name") if key in fields]
        return next(filter(None, map(chip_size, names)), None)
    if not (sides := re.fullmatch(r"(\d{1,20})x(\d{1,20})", geometry)):
        raise damaged(f"its header gives the size as {geometry[:40]!r}")
    return int(sides[1]), int(sides[2])
