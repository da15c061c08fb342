"""AEDAT 4 and Event Stream (`.es`) files, which faery decodes."""

from collections.abc import Iterable, Iterator
from io import BufferedReader
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events.formats.aedat4_checks import check_packet_lengths, checked_packet_area
from snncore.events.formats.stream import Block, Stream, extra, library_errors


def open_aedat4(file: BufferedReader) -> Stream:
    area = checked_packet_area(file)
    decoder = extra("faery").aedat.Decoder
    with library_errors(), decoder(file.name) as packets:
        cameras = [track for track in packets.tracks() if track.data_type == "events"]
    if len(cameras) != 1:
        raise InputError(f"holds {len(cameras)} event streams: save a file with just one")

    def blocks(count: int) -> Iterator[Block]:
        check_packet_lengths(file, area)
        with library_errors(), decoder(file.name) as packets:
            own = (packet for track, packet in packets if track.id == cameras[0].id)
            yield from _gathered(own, count)

    return Stream(cameras[0].dimensions, blocks)


def open_es(file: BufferedReader) -> Stream:
    decoder = extra("faery").es.Decoder
    with library_errors(), decoder(file.name, 0) as packets:
        kind, size = packets.event_type, packets.dimensions
    if kind not in ("dvs", "atis"):
        raise InputError(f"holds {kind} events, not changes of brightness: use a DVS or ATIS file")

    def changes(packet: NDArray[Any]) -> NDArray[Any]:
        return packet[~packet["exposure"]] if kind == "atis" else packet

    def blocks(count: int) -> Iterator[Block]:
        with library_errors(), decoder(file.name, 0) as packets:
            for block in _gathered(map(changes, packets), count):
                yield block._replace(y=size[1] - 1 - block.y)  # its rows count from the bottom

    return Stream(size, blocks)


def _gathered(packets: Iterable[NDArray[Any]], count: int) -> Iterator[Block]:
    """Join small packets into blocks of `count` events or a few more."""
    held, total = [], 0
    for packet in packets:
        held.append(packet)
        if (total := total + len(packet)) >= count:
            yield _joined(held)
            held, total = [], 0
    if held:
        yield _joined(held)


def _joined(packets: list[NDArray[Any]]) -> Block:
    # As bytes, because NumPy joins structured arrays field by field, and slowly.
    events = np.concatenate([packet.view(np.uint8) for packet in packets]).view(packets[0].dtype)
    polarity = events[(events.dtype.names or ())[-1]]  # "on" in DVS events, "polarity" in ATIS
    return Block(events["t"].copy(), events["x"].copy(), events["y"].copy(), polarity)
