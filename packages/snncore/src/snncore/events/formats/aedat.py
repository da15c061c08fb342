"""iniVation's AEDAT files: versions 2.0 and 3.1 here, and version 4 through faery."""

import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events.formats.binary import Counter, chip_size, read_header, records
from snncore.events.formats.stream import Block, Size, Stream, damaged

_SIGNATURE = b"#!AER-DAT"
_DVS128_SYNC = 1 << 15
_DAVIS_FRAME_OR_TRIGGER = 1 << 31 | 1 << 10
# Type, source, event size, time offset, time overflows, capacity, events, valid events.
_PACKET = struct.Struct("<HHIIIIII")
_POLARITY_PACKET = 1


def open_aedat(path: Path, resources: ExitStack) -> Stream:
    file = resources.enter_context(path.open("rb"))
    if file.read(len(_SIGNATURE)) != _SIGNATURE:
        raise InputError("does not start with #!AER-DAT, so it is not AEDAT 2 to 4: convert it")
    version = file.read(3).decode("latin-1")
    if version not in ("2.0", "3.1"):
        raise InputError(f"is AEDAT {version!r}: convert it to version 2.0, 3.1 or 4.0")
    file.seek(0)
    lines = read_header(file, b"#")
    return _open_version2(file, lines) if version == "2.0" else _open_version3(file, lines)


def _field(lines: list[str], key: str) -> str | None:
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(key)), None)


def _open_version2(file: BinaryIO, lines: list[str]) -> Stream:
    # Files saved from MATLAB, as those of CIFAR10-DVS were, name no chip.
    chip = (_field(lines, "AEChip") or "DVS128").rpartition(".")[2]
    size = chip_size(chip)
    if size is not None and chip.lower().startswith(("davis", "sbret")):
        decode = partial(_davis_events, size=size)
    elif size == (128, 128):
        decode = partial(_dvs128_events)
    else:
        raise InputError(f"its chip {chip!r} is no DVS128 or DAVIS: convert it to AEDAT 4")
    start = file.tell()

    def blocks(count: int) -> Iterator[Block]:
        counter = Counter(32)
        for raw in records(file, start, 8, count):
            words = np.frombuffer(raw, ">u4")
            t, x, y, p = decode(words[1::2].astype(np.int64), words[::2].astype(np.uint32))
            yield Block(counter.unwrapped(t), x, y, p)

    return Stream(size, blocks)


# Addresses count from the bottom right of the picture, so both axes are turned round.
def _dvs128_events(t: NDArray[np.int64], address: NDArray[np.uint32]) -> Block:
    if (largest := address.max()) > 0xFFFF:
        raise InputError(
            f"the address {largest:#x} is no DVS128's: if the file is not damaged, name its chip "
            "in a header line such as '# AEChip: Davis346'"
        )
    if largest >= _DVS128_SYNC:
        t, address = t[address < _DVS128_SYNC], address[address < _DVS128_SYNC]
    inverse = ~address.astype(np.int16)
    return Block(t, inverse >> 1 & 127, inverse >> 8 & 127, inverse & 1 != 0)


def _davis_events(t: NDArray[np.int64], address: NDArray[np.uint32], size: Size) -> Block:
    real = address & _DAVIS_FRAME_OR_TRIGGER == 0
    t, address = t[real], address[real]
    x, y = (address >> 12 & 0x3FF).astype(np.int16), (address >> 22).astype(np.int16)
    return Block(t, size[0] - 1 - x, size[1] - 1 - y, address & 1 << 11 != 0)


def _open_version3(file: BinaryIO, lines: list[str]) -> Stream:
    if lines[-1:] != ["!END-HEADER"]:
        raise damaged("its header has no end")
    if (layout := _field(lines, "Format") or "RAW") != "RAW":
        raise InputError(f"is compressed as {layout!r}: convert it to AEDAT 4")
    start = file.tell()

    def blocks(count: int) -> Iterator[Block]:
        file.seek(start)
        pieces: list[tuple[bytes, int]] = []
        held = 0
        for piece in _polarity_packets(file, count):
            pieces.append(piece)
            if (held := held + len(piece[0]) // 8) >= count:
                yield _packet_events(pieces)
                pieces, held = [], 0
        if pieces:
            yield _packet_events(pieces)

    return Stream(chip_size(_field(lines, "Source") or ""), blocks)


def _polarity_packets(file: BinaryIO, most: int) -> Iterator[tuple[bytes, int]]:
    """Each polarity packet's events, at most `most` at a time, and its count of time overflows."""
    position, end = file.tell(), os.fstat(file.fileno()).st_size
    camera = None
    while position < end:
        if len(header := file.read(_PACKET.size)) < _PACKET.size:
            raise damaged("it ends inside a packet's header")
        kind, source, event_bytes, _, overflows, capacity, count, _ = _PACKET.unpack(header)
        if not event_bytes or count > capacity or (kind == _POLARITY_PACKET and event_bytes != 8):
            raise damaged(f"the packet at byte {position:,} has an impossible size")
        if (position := position + _PACKET.size + capacity * event_bytes) > end:
            raise damaged("it ends inside a packet")
        if kind == _POLARITY_PACKET:
            if camera not in (None, source):
                raise InputError("holds events of several cameras: save each in its own file")
            camera = source
            for done in range(0, count, most):
                yield file.read(8 * min(most, count - done)), overflows
        file.seek(position)


def _packet_events(pieces: list[tuple[bytes, int]]) -> Block:
    raws, overflows = zip(*pieces, strict=True)
    words = np.frombuffer(b"".join(raws), "<u4")
    t, address = words[1::2].astype(np.int64), words[::2].copy()
    if any(overflows):
        t += np.repeat(np.array(overflows, np.int64) << 31, [len(raw) // 8 for raw in raws])
    if not (valid := address & 1 != 0).all():
        t, address = t[valid], address[valid]
    x, y = (address >> 17).astype(np.int16), (address >> 2).astype(np.int16) & 0x7FFF
    return Block(t, x, y, address & 2 != 0)
