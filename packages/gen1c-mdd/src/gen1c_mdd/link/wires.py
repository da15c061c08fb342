"""The two kinds of link. Each sends one packet, and gives back what the board says to it."""

import errno
import os
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import serial

from gen1c_mdd.link.packets import DELIMITER, Kind, Packet, escape, packet_bytes, unescape
from snncore.errors import InputError
from snncore.files import AnyPath

DEFAULT_BAUD = 1_000_000
DEFAULT_SPI_HZ = 8_000_000  # the most that every board takes
# What a board needs after the chip select rises, to have its other buffer ready.
SPI_PAUSE_S = 20e-6
LONGEST_STATUS_BYTES = 2048

_BITS_PER_BYTE = 10


class Wire(ABC):
    """A link to one board.

    Attributes:
        lag: A status may not yet tell of this many of the latest packets.
        advice: What to check if nothing answers.
    """

    name: str
    lag: int
    advice: str

    @abstractmethod
    def exchange(self, packet: bytes, patience_s: float) -> Iterator[Packet]:
        """Send a packet, and yield the board's status packets until it is time to send again."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno == errno.EMSGSIZE:
                raise InputError(
                    f"{self.name}: this model's packets are longer than the driver takes; "
                    "boot Linux with spidev.bufsiz=65536"
                ) from error
            raise InputError(
                f"{self.name}: the link broke ({_reason(error)}); "
                "check that the board is plugged in, and run again"
            ) from error


class SerialWire(Wire):
    """A serial port, such as /dev/ttyACM0 or COM3. One packet is under way at a time."""

    lag = 0

    def __init__(self, port: str, baud: int = DEFAULT_BAUD) -> None:
        if not 0 < baud < 1 << 31:
            raise InputError(f"the baud rate is {baud}; give the firmware's, by default 1000000")
        self.name, self._baud, self._unread = port, baud, b""
        self.advice = f"check the wiring, and that the firmware is uploaded and set to {baud} baud"
        try:
            self._port = serial.Serial(port, baud, exclusive=True)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{port}: cannot be opened as a serial port ({_reason(error)}); check that you may "
                "use it and nothing else does, and see the ports with `python -m "
                "serial.tools.list_ports`"
            ) from error

    def exchange(self, packet: bytes, patience_s: float) -> Iterator[Packet]:
        data = escape(packet)
        # Twice the time on the wire covers the answer too.
        wait_s = patience_s + 2 * _BITS_PER_BYTE * len(data) / self._baud
        deadline = time.monotonic() + wait_s
        with self._in_use():
            read_s = patience_s / 10  # by which the last read may overshoot the deadline
            if self._port.timeout != read_s:  # Setting it sets up the port again.
                self._port.timeout, self._port.write_timeout = read_s, 10 * wait_s
            self._port.write(data)
            while True:
                while DELIMITER in self._unread:
                    inside, _, self._unread = self._unread.partition(DELIMITER)
                    if status := _status_packet(unescape(inside)):
                        yield status
                if time.monotonic() > deadline:
                    return
                arrived = self._port.read(self._port.in_waiting or 1)
                self._unread = self._unread[-2 * LONGEST_STATUS_BYTES :] + arrived

    def close(self) -> None:
        self._port.close()


class SpiWire(Wire):
    """A Linux SPI device, such as /dev/spidev0.0, as the controller in mode 0.

    The board sends its status while it takes a packet, and sends none if it has no room for one.
    """

    lag = 2  # one for each of the board's buffers
    advice = "check the wiring and the ground, that this firmware has SPI, and try a lower --spi-hz"

    def __init__(self, device: AnyPath, hz: int = DEFAULT_SPI_HZ) -> None:
        self.name, self._least_bytes, self._ready_at = os.fspath(device), LONGEST_STATUS_BYTES, 0.0
        if sys.platform != "linux":
            raise InputError(f"{self.name}: SPI devices need Linux; use --port")
        if not 0 < hz < 1 << 32:
            raise InputError(f"the SPI clock is {hz} Hz; give one that the board takes, as 8000000")
        from periphery import SPI

        try:
            self._device = SPI(self.name, 0, hz)
        except OSError as error:
            raise InputError(
                f"{self.name}: cannot be opened as an SPI device ({_reason(error)}); "
                "give one of /dev/spidev*, which you may read and write"
            ) from error

    def exchange(self, packet: bytes, patience_s: float) -> Iterator[Packet]:
        while time.perf_counter() < self._ready_at:  # A sleep would take several times as long.
            pass
        with self._in_use():
            answer = self._device.transfer(packet.ljust(self._least_bytes, b"\0"))
        self._ready_at = time.perf_counter() + SPI_PAUSE_S
        if status := _status_packet(bytes(answer)):
            self._least_bytes = packet_bytes(len(status.payload))
            yield status

    def close(self) -> None:
        self._device.close()


def _status_packet(data: bytes) -> Packet | None:
    """Not any packet: a wire that is looped back returns the sender's own."""
    packet = Packet.from_bytes(data)
    return packet if packet and packet.kind == Kind.STATUS else None


def _reason(error: Exception) -> str:
    number = getattr(error, "errno", None)
    return os.strerror(number) if isinstance(number, int) else str(error)
