"""Prophesee's `.dat` files, and its `.raw` files in EVT2 and EVT3."""

import re
from collections.abc import Iterator
from io import BufferedReader

import numpy as np

from snncore.errors import InputError
from snncore.events.formats.binary import chip_size, read_header, records, unpack
from snncore.events.formats.counter import Counter
from snncore.events.formats.stream import Block, Sensor, Stream, damaged

_CHANGE_EVENT_TYPES = (0, 12)
_FIELD = re.compile(r"% +(\S+)[ \t]*([^\r\n]*)")
_ENCODINGS = {"2.0": "evt2", "2.1": "evt21", "3.0": "evt3"}


def open_dat(file: BufferedReader) -> Stream:
    header = _read_fields(file)
    if (version := header.get("version", "2").strip()) != "2":
        raise InputError(f"is DAT version {version[:20]!r}: convert it to version 2")
    if len(kind := file.read(2)) < 2:
        raise damaged("it ends after its header")
    if kind[0] not in _CHANGE_EVENT_TYPES or kind[1] != 8:
        raise InputError(
            f"holds records of type {kind[0]} and {kind[1]} bytes, not change events: "
            "use the recording's _td.dat or _cd.dat file"
        )
    start = file.tell()

    def blocks(count: int) -> Iterator[Block]:
        from snncore.events.formats import kernels

        counter = Counter(bits=32)
        for raw in records(file, start, 8, count):
            yield counter.unwrapped(unpack(kernels.dat, raw, len(raw) // 8))

    return Stream(_size(header), blocks)


def open_raw(file: BufferedReader) -> Stream:
    header = _read_fields(file)
    start = file.tell()

    def evt2_blocks(count: int) -> Iterator[Block]:
        from snncore.events.formats import kernels

        counter, state = Counter(bits=34), np.full(1, -1)
        for raw in records(file, start, 4, count):
            yield counter.unwrapped(unpack(kernels.evt2, raw, len(raw) // 4, state))

    def evt3_blocks(count: int) -> Iterator[Block]:
        from snncore.events.formats import evt3

        state = evt3.first_state()
        for raw in records(file, start, 2, 2 * count):
            yield unpack(evt3.decode, raw, evt3.room_for(raw), state)

    version = header.get("evt", "").strip()
    encoding = header.get("format", "").partition(";")[0].strip() or _ENCODINGS.get(
        version, version
    )
    if not encoding:
        raise InputError("names no encoding: add the header line '% evt 2.0' or '% evt 3.0'")
    if encoding not in ("evt2", "evt3"):
        raise InputError(f"is encoded as {encoding[:20].upper()!r}: convert it to EVT2 or EVT3")
    return Stream(_size(header), evt2_blocks if encoding == "evt2" else evt3_blocks)


def _read_fields(file: BufferedReader) -> dict[str, str]:
    """The header's `% key value` lines, in lower case."""
    if not (header := read_header(file, b"% ")):
        raise InputError("has no '% ' header, so it is no Prophesee recording: check its suffix")
    return dict(_FIELD.findall(header.lower()))


def _size(header: dict[str, str]) -> Sensor | None:
    if "format" in header:
        header = header | dict(re.findall(r"(width|height)=([^;]*)", header["format"]))
    if "width" in header and "height" in header:
        geometry = f"{header['width']}x{header['height']}"
    elif "geometry" in header:
        geometry = header["geometry"]
    else:
        return chip_size(header.get("sensor_name", "")) or chip_size(header.get("plugin_name", ""))
    if not (sides := re.fullmatch(r"(\d{1,20}) *x *(\d{1,20}) *", geometry)):
        raise damaged(f"its header gives the size as {geometry[:40]!r}")
    return int(sides[1]), int(sides[2])
