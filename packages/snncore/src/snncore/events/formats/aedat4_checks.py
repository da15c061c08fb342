"""What faery takes on trust in an AEDAT 4 file, and would end the process over."""

import os
import struct
from io import BufferedReader

from snncore.events.formats.stream import damaged
from snncore.events.limits import MAX_HEADER_BYTES

_SIGNATURE_BYTES = len("#!AER-DAT4.0\r\n")
_PACKET = struct.Struct("<II")  # its stream, and its length
_NO_TABLE = -1


def checked_packet_area(file: BufferedReader) -> range:
    """Check the header, and give the bytes between it and the closing table or the file's end."""
    file.seek(_SIGNATURE_BYTES)
    if (length := int.from_bytes(file.read(4), "little")) > MAX_HEADER_BYTES:
        raise damaged(f"its header is over {MAX_HEADER_BYTES // 2**20} MiB")
    try:
        table = _table_position(file.read(length))
    except (struct.error, ValueError) as error:
        raise damaged("its header cannot be read") from error
    return range(file.tell(), os.fstat(file.fileno()).st_size if table == _NO_TABLE else table)


def check_packet_lengths(file: BufferedReader, area: range) -> None:
    position, size = area.start, os.fstat(file.fileno()).st_size
    while position != area.stop:
        file.seek(position)
        if len(header := file.read(_PACKET.size)) < _PACKET.size:
            raise damaged("it ends inside a packet's header")
        if (position := position + _PACKET.size + _PACKET.unpack(header)[1]) > size:
            raise damaged("it ends inside a packet")


def _table_position(header: bytes) -> int:
    """The header is a FlatBuffer of the compression, this position and a description in UTF-8."""

    def number(form: str, position: int) -> int:
        if position < 0:
            raise ValueError
        return int(struct.unpack_from(form, header, position)[0])

    root = number("<I", 0)
    slots = root - number("<i", root)
    compression, table, description = (
        number("<H", slots + slot) if slot < number("<H", slots) else 0 for slot in (4, 6, 8)
    )
    number("<i", root + compression)
    start = root + description + number("<I", root + description)
    struct.unpack_from(f"{number('<I', start)}s", header, start + 4)[0].decode()
    return number("<q", root + table) if table else _NO_TABLE
