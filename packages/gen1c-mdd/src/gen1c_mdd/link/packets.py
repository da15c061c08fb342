"""Packets as bytes. The firmware's side is firmware/link."""

import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum

from gen1c_mdd.efficient import SequentialResult

VERSION = 1
SEQUENCES = 1 << 32
CHIPS = ("host build", "STM32L475", "nRF52840", "nRF52832", "nRF52833", "STM32F103RE")
DELIMITER = b"\x7e"

_HEADER = struct.Struct("<BBHII")
_STATUS = struct.Struct("<4B2H7I2f")
_SEQUENTIAL = struct.Struct("<2I3f")
_CRC_BYTES = 4
_ALARM, _WINDOW_COMPLETE, _FAULT, _HAS_SEQUENTIAL = 1, 2, 4, 8


class Kind(IntEnum):
    """What a packet asks for. A board sends only `STATUS`."""

    POLL = 1
    START = 2
    FRAME = 3
    ROWS = 4
    STATUS = 128


class State(IntEnum):
    """A board is idle until its first start."""

    IDLE = 0
    RUNNING = 1
    SELF_CHECK_FAILED = 2


class Outcome(IntEnum):
    """What became of the latest packet."""

    BOOTED = 0
    POLLED = 1
    TAKEN = 2
    REPEATED = 3
    DAMAGED = 4
    OUT_OF_ORDER = 5
    WRONG_VERSION = 6
    WRONG_MODEL = 7
    NOT_RUNNING = 8
    MALFORMED = 9


@dataclass(frozen=True)
class Packet:
    """A header's fields and a payload, without the padding and the checksum."""

    kind: int
    sequence: int = 0
    identity: int = 0
    payload: bytes = b""
    version: int = VERSION

    def to_bytes(self) -> bytes:
        header = self.version, self.kind, len(self.payload), self.sequence, self.identity
        body = _HEADER.pack(*header) + self.payload + bytes(-len(self.payload) % 4)
        return body + zlib.crc32(body).to_bytes(_CRC_BYTES, "little")

    @classmethod
    def from_bytes(cls, data: bytes) -> "Packet | None":
        """The packet that `data` begins with, or None if there is no whole and undamaged one."""
        if len(data) < packet_bytes(0):
            return None
        version, kind, length, sequence, identity = _HEADER.unpack_from(data)
        end = packet_bytes(length) - _CRC_BYTES
        if data[end : end + _CRC_BYTES] != zlib.crc32(data[:end]).to_bytes(_CRC_BYTES, "little"):
            return None
        return cls(kind, sequence, identity, data[_HEADER.size : _HEADER.size + length], version)


@dataclass(frozen=True)
class Status:
    """All that a board ever says.

    Attributes:
        next_sequence: It has taken every packet before this one.
        capacity: The bytes of the longest payload that it takes.
        self_check_cycles: Spent on the built-in vector, in float32 and in int16.
        damaged: Packets refused for their length or checksum since the recording began.
        frames: Those scored since then.
        scoring_cycles, busy_cycles: Of the latest frame: in the core, and with the checksums.
        sequential: None unless the firmware was built with `EMDD_SEQUENTIAL`.
    """

    next_sequence: int
    identity: int
    state: int
    outcome: int
    chip: str
    capacity: int
    clock_hz: int
    self_check_cycles: tuple[int, int]
    damaged: int
    frames: int
    scoring_cycles: int
    busy_cycles: int
    score: float
    window_mean: float
    branches: tuple[float, ...]
    alarm: bool
    window_complete: bool
    fault: bool
    sequential: SequentialResult | None = None

    @classmethod
    def from_packet(cls, packet: Packet) -> "Status | None":
        """None if the payload is not a status of this version."""
        if len(packet.payload) < _STATUS.size:
            return None
        state, outcome, chip, flags, capacity, count, clock_hz, *rest = _STATUS.unpack_from(
            packet.payload
        )
        end, sequential = _STATUS.size + 4 * count, None
        tail_bytes = _SEQUENTIAL.size if flags & _HAS_SEQUENTIAL else 0
        if len(packet.payload) != end + tail_bytes or not clock_hz:
            return None
        if tail_bytes:
            standing, onset, *values = _SEQUENTIAL.unpack_from(packet.payload, end)
            sequential = SequentialResult.unpack(values, standing, onset)
        float32_cycles, int16_cycles, damaged, frames, scoring, busy, score, window_mean = rest
        return cls(
            next_sequence=packet.sequence,
            identity=packet.identity,
            state=state,
            outcome=outcome,
            chip=CHIPS[chip] if chip < len(CHIPS) else f"chip {chip}",
            capacity=capacity,
            clock_hz=clock_hz,
            self_check_cycles=(float32_cycles, int16_cycles),
            damaged=damaged,
            frames=frames,
            scoring_cycles=scoring,
            busy_cycles=busy,
            score=score,
            window_mean=window_mean,
            branches=struct.unpack_from(f"<{count}f", packet.payload, _STATUS.size),
            alarm=bool(flags & _ALARM),
            window_complete=bool(flags & _WINDOW_COMPLETE),
            fault=bool(flags & _FAULT),
            sequential=sequential,
        )


def packet_bytes(payload_bytes: int) -> int:
    """A packet's whole length, before any escaping."""
    return _HEADER.size + payload_bytes + -payload_bytes % 4 + _CRC_BYTES


def escape(packet: bytes) -> bytes:
    """A packet as a UART carries it: between delimiters, with none inside."""
    inside = packet.replace(b"\x7d", b"\x7d\x5d").replace(DELIMITER, b"\x7d\x5e")
    return DELIMITER + inside + DELIMITER


def unescape(inside: bytes) -> bytes:
    """What lay between two delimiters, as the packet's own bytes."""
    return inside.replace(b"\x7d\x5e", DELIMITER).replace(b"\x7d\x5d", b"\x7d")
