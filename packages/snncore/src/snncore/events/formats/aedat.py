"""iniVation's AEDAT files: versions 2.0 and 3.1 here, and version 4 through faery."""

import os
import re
import struct
from collections.abc import Iterator
from io import BufferedReader

import numpy as np

from snncore.errors import InputError
from snncore.events.formats.binary import chip_size, read_header, read_octets, records, unpack
from snncore.events.formats.counter import Counter
from snncore.events.formats.faery_files import open_aedat4
from snncore.events.formats.stream import Block, Stream, damaged

_SIGNATURE = b"#!AER-DAT"
# Type, source, event size, time offset, time overflows, capacity, events, valid events.
_PACKET = struct.Struct("<HHIIIIII")
_POLARITY_PACKET = 1
_Run = tuple[int, int, int]  # of events in a packet: first byte, number, time overflows


def open_aedat(file: BufferedReader) -> Stream:
    if file.read(len(_SIGNATURE)) != _SIGNATURE:
        raise InputError("does not start with #!AER-DAT, so it is not AEDAT 2 to 4: convert it")
    match file.read(3).decode("latin-1"):
        case "2.0":
            return _open_version2(file, read_header(file, b"#"))
        case "3.1":
            return _open_version3(file, read_header(file, b"#"))
        case "4.0":
            return open_aedat4(file)
        case version:
            raise InputError(f"is AEDAT {version!r}: convert it to version 2.0, 3.1 or 4.0")


def _field(header: str, key: str) -> str:
    found = re.search(rf"\n# ?{key}:(.*)", header)
    return found[1].strip() if found else ""


def _open_version2(file: BufferedReader, header: str) -> Stream:
    # Files saved from MATLAB, as those of CIFAR10-DVS were, name no chip.
    chip = _field(header, "AEChip").rpartition(".")[2] or "DVS128"
    size, is_davis = chip_size(chip), chip.lower().startswith(("davis", "sbret"))
    if size is None or not (is_davis or size == (128, 128)):
        raise InputError(f"its chip {chip[:40]!r} is no DVS128 or DAVIS: convert it to AEDAT 4")
    start = file.tell()

    def blocks(count: int) -> Iterator[Block]:
        from snncore.events.formats import kernels

        counter = Counter(bits=32)
        kernel, settings = (kernels.davis, size) if is_davis else (kernels.dvs128, ())
        for raw in records(file, start, 8, count):
            yield counter.unwrapped(unpack(kernel, raw, len(raw) // 8, *settings))

    return Stream(size, blocks)


def _open_version3(file: BufferedReader, header: str) -> Stream:
    if not header.rstrip().endswith("#!END-HEADER"):
        raise damaged("its header has no end")
    if (layout := _field(header, "Format") or "RAW") != "RAW":
        raise InputError(f"is compressed as {layout[:40]!r}: convert it to AEDAT 4")
    start = file.tell()

    def unpacked(runs: list[_Run]) -> Block:
        from snncore.events.formats import kernels

        table, first = np.array(runs, np.int64), runs[0][0]
        table[:, 0] -= first
        file.seek(first)
        raw = read_octets(file, table[-1, 0] + 8 * table[-1, 1])
        return unpack(kernels.aedat3, raw, table[:, 1].sum(), table)

    def blocks(count: int) -> Iterator[Block]:
        runs: list[_Run] = []
        for run in _polarity_runs(file, start, count):
            if runs and run[0] - runs[0][0] >= 8 * count:
                yield unpacked(runs)
                runs = []
            runs.append(run)
        if runs:
            yield unpacked(runs)

    return Stream(chip_size(_field(header, r"Source \d+")), blocks)


def _polarity_runs(file: BufferedReader, position: int, most: int) -> Iterator[_Run]:
    """Where the events of the polarity packets lie, at most `most` to a run."""
    end, camera = os.fstat(file.fileno()).st_size, None
    while position < end:
        file.seek(position)
        if len(header := file.read(_PACKET.size)) < _PACKET.size:
            raise damaged("it ends inside a packet's header")
        kind, source, event_bytes, _, overflows, capacity, count, _ = _PACKET.unpack(header)
        if not event_bytes or count > capacity or (kind == _POLARITY_PACKET and event_bytes != 8):
            raise damaged(f"the packet at byte {position:,} has an impossible size")
        first = position + _PACKET.size
        if (position := first + capacity * event_bytes) > end:
            raise damaged("it ends inside a packet")
        if kind == _POLARITY_PACKET:
            if camera is not None and source != camera:
                raise InputError("holds events of several cameras: save each in its own file")
            camera = source
            for done in range(0, count, most):
                yield first + 8 * done, min(most, count - done), overflows
