"""Run the firmware on this computer, behind a serial port for `gen1c stream`, until Ctrl-C.

    python tools/host_board.py MODEL

The tests wire up the same build in other ways.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tty
from contextlib import suppress
from pathlib import Path
from typing import Self

from core_builds import FIRMWARE, is_sequential, run


def cmake_build(folder: Path, model: Path, **settings: str) -> Path:
    """Build the firmware in `folder`. `settings` are CMake's variables."""
    options = [f"-D{name}={value}" for name, value in {"EMDD_MODEL": model, **settings}.items()]
    run("cmake", "-S", FIRMWARE, "-B", folder, *options)
    run("cmake", "--build", folder, "-j", 2)
    return folder


class HostBoard:
    """Runs `emdd_board`, which does nothing until it is told to `work`. Calls give what it sent."""

    def __init__(self, program: Path) -> None:
        # In a session of its own it gets no Ctrl-C, and ends when its input does.
        self._process = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )

    def uart(self, data: bytes) -> bytes:
        return self._request(b"U", data)

    def spi(self, data: bytes) -> bytes:
        return self._request(b"S", data)

    def work(self) -> bytes:
        """Deal with one packet, if one waits."""
        return self._request(b"W")

    def reset(self) -> bytes:
        return self._request(b"R")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._process.communicate()
        if self._process.returncode:
            raise RuntimeError(f"the board ended with status {self._process.returncode}")

    def _request(self, letter: bytes, data: bytes = b"") -> bytes:
        self._process.stdin.write(letter + len(data).to_bytes(2, "little") + data)
        self._process.stdin.flush()
        return self._process.stdout.read(int.from_bytes(self._process.stdout.read(2), "little"))


def serve(model: Path) -> None:
    option = "ON" if is_sequential(model) else "OFF"
    with (
        tempfile.TemporaryDirectory() as folder,
        HostBoard(
            cmake_build(Path(folder), model.resolve(), EMDD_SEQUENTIAL=option) / "emdd_board"
        ) as board,
    ):
        ours, theirs = os.openpty()
        tty.setraw(theirs)
        print(f"The board is at --port {os.ttyname(theirs)}", flush=True)
        while True:
            os.write(ours, board.uart(os.read(ours, 4096)) + board.work() + board.work())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path, help="a folder that gen1c export-c wrote")
    try:
        with suppress(KeyboardInterrupt):
            serve(parser.parse_args().model)
    except (RuntimeError, OSError) as error:
        sys.exit(f"Error: {error}")
