"""Wires that damage what they carry: a pseudo-terminal, and a stand-in for Linux's SPI driver."""

import ctypes
import fcntl
import os
import select
import struct
import threading
import tty
from collections import Counter
from contextlib import contextmanager

from gen1c_mdd.link.packets import DELIMITER

SPI_IOC_MESSAGE_1 = 0x40206B00  # from linux/spi/spidev.h
SPI_SETTINGS = {0x40016B01: "mode", 0x40016B03: "bits", 0x40046B04: "hz"}
HARMS = ("flip", "drop", "insert", "delimiter", "cut", "lose")


class Damage:
    """Harms every `period`-th packet, in each way in turn."""

    def __init__(self, period, generator):
        self.period, self.generator, self.packets, self.done = period, generator, 0, Counter()

    def __call__(self, packet):
        self.packets += 1
        if self.packets % self.period:
            return packet
        harm = HARMS[self.done.total() % len(HARMS)]
        self.done[harm] += 1
        at = int(self.generator.integers(1, len(packet) - 1))
        before, byte, after = packet[:at], packet[at : at + 1], packet[at + 1 :]
        return {
            "flip": before + bytes([byte[0] ^ 1 << int(self.generator.integers(8))]) + after,
            "drop": before + after,
            "insert": before + self.generator.bytes(3) + byte + after,
            "delimiter": before + DELIMITER + after,
            "cut": before,
            "lose": b"",
        }[harm]


def unharmed(packet):
    return packet


class Packets:
    """Cuts a UART's bytes into packets with their delimiters, and passes each through `harm`."""

    def __init__(self, harm):
        self.harm, self.rest = harm, b""

    def __call__(self, data):
        *whole, self.rest = (self.rest + data).split(DELIMITER)
        return b"".join(self.harm(DELIMITER + each + DELIMITER) for each in whole if each)


class Unplugged(Exception):
    """Raised by what a `serial_port` leads to, it pulls the plug."""


@contextmanager
def serial_port(answer, also=None):
    """The name of a port that answers `data` with `answer(data)`.

    `also` is a file, and a function of what is read from it, whose result is sent as well.
    """
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    sources, stop = {ours: answer, **dict([also] if also else [])}, threading.Event()

    def serve():
        try:
            while not stop.is_set():
                for source in select.select(list(sources), [], [], 0.05)[0]:
                    os.write(ours, sources[source](os.read(source, 65536)))
        except Unplugged:
            pass
        finally:
            os.close(ours)

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield os.ttyname(theirs)
    finally:
        stop.set()
        thread.join()
        os.close(theirs)


def host_uart(board, there=unharmed, back=unharmed):
    """An `answer` for `serial_port`, from a `HostBoard`."""
    there, back = Packets(there), Packets(back)
    return lambda data: back(board.uart(there(data)) + board.work() + board.work())


@contextmanager
def relayed(port, there, back):
    """A port that leads to an emulator's, with damage both ways.

    A busy emulator queues the copies of a late packet, and slows until it never catches up. A
    wire has no queue, so packets are lost here while a sound one awaits its answer.
    """
    answer_is_due = False

    def sent(packet):
        nonlocal answer_is_due
        if answer_is_due:
            return b""
        carried = there(packet)
        answer_is_due = carried == packet
        return carried

    def answered(packet):
        nonlocal answer_is_due
        answer_is_due = False
        return back(packet)

    with open(port, "r+b", buffering=0, opener=_not_as_terminal) as emulator:
        tty.setraw(emulator)
        onward = Packets(sent)

        def forward(data):
            emulator.write(onward(data))
            return b""

        with serial_port(forward, (emulator.fileno(), Packets(answered))) as name:
            yield name


def _not_as_terminal(path, flags):
    return os.open(path, flags | os.O_NOCTTY)


def spi_device(monkeypatch, folder, transfer):
    """A file whose SPI messages go to `transfer`, and the settings that it is given."""
    path, settings, real_ioctl = folder / "spidev0.0", {}, fcntl.ioctl
    path.touch()

    def ioctl(file, request, argument=0, *more):
        if request in SPI_SETTINGS:
            settings[SPI_SETTINGS[request]] = argument[0]
        elif request == SPI_IOC_MESSAGE_1:
            sent, received, count = struct.unpack_from("<QQI", argument)
            assert count <= 4096, "spidev's default limit"
            answer = transfer(ctypes.string_at(sent, count))
            ctypes.memmove(received, answer.ljust(count, b"\0"), count)
        else:
            return real_ioctl(file, request, argument, *more)
        return 0

    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    return path, settings
