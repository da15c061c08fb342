"""`gen1c stream`."""

import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import gen1c_mdd
from gen1c_mdd.cli.options import OwnHost, host_arguments
from snncore.app.command import Device, Json, print_json, print_lines
from snncore.errors import InputError

if TYPE_CHECKING:
    from gen1c_mdd.link import Board, BoardVerdict, Wire


def stream(
    monitor: Annotated[Path, Argument(metavar="MONITOR", help="The one that the board has.")],
    file: Annotated[Path, Argument(metavar="FILE", help="An event file, or one RVT recording.")],
    port: Annotated[
        str | None, Option(metavar="DEVICE", help="A serial port, as /dev/ttyACM0 or COM3.")
    ] = None,
    spi: Annotated[
        Path | None, Option(metavar="DEVICE", help="A Linux SPI device, as /dev/spidev0.0.")
    ] = None,
    precision: Annotated[
        Literal["int16", "float32"], Option(help="Of the samples; float32 takes twice the bytes.")
    ] = "int16",
    baud: Annotated[int | None, Option(help="The firmware's.  [default: 1000000]")] = None,
    spi_hz: Annotated[int | None, Option(help="The SPI clock.  [default: 8000000]")] = None,
    frames: Annotated[int | None, Option(min=1, help="Stop after this many.")] = None,
    timeout: Annotated[float, Option(help="Seconds to wait for a board that is stuck.")] = 5,
    sequential: Annotated[
        bool, Option("--sequential", help="The board was built with the sequential alarm.")
    ] = False,
    host: OwnHost = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Send a recording to a board, and show its verdict and time for each frame."""
    from gen1c_mdd.link import Board

    with _open_wire(port, baud, spi, spi_hz) as wire:
        loaded = gen1c_mdd.Monitor.load(monitor, **host_arguments(host, device=device))
        recording = loaded.open(file)
        model = loaded.efficient.with_sequential() if sequential else loaded.efficient
        board = Board(wire, model, precision, timeout)
        _introduce(board)
        verdicts = islice(board.watch(loaded.host, recording), frames and min(frames, sys.maxsize))
        if as_json:
            _print_each(verdicts)
        else:
            _print_text(verdicts, board)


def _open_wire(port: str | None, baud: int | None, spi: Path | None, spi_hz: int | None) -> "Wire":
    from gen1c_mdd.link.wires import DEFAULT_BAUD, DEFAULT_SPI_HZ, SerialWire, SpiWire

    if port is not None and spi is None and spi_hz is None:
        return SerialWire(port, DEFAULT_BAUD if baud is None else baud)
    if spi is not None and port is None and baud is None:
        return SpiWire(spi, DEFAULT_SPI_HZ if spi_hz is None else spi_hz)
    raise InputError("name one link: --port, with --baud if need be, or --spi, with --spi-hz")


def _introduce(board: "Board") -> None:
    from snncore.app.progress import say

    status = board.status
    float32, int16 = status.self_check_cycles
    cycles = f"in {float32:,} cycles in float32 and {int16:,} in int16"
    timing = f"{cycles}, at {status.clock_hz / 1e6:g} MHz" if int16 else "but it counts no cycles"
    say(f"The {status.chip} has model {status.identity:08x}; its self-check passed, {timing}")


def _seconds(frames: int) -> float:
    from gen1c_mdd.recordings import FRAME_US

    return frames * FRAME_US / 1e6


def _end_s(verdict: "BoardVerdict") -> float:
    return _seconds(verdict.frame + 1)


def _print_each(verdicts: Iterable["BoardVerdict"]) -> None:
    for verdict in verdicts:
        fields = asdict(verdict)
        if verdict.sequential is None:
            del fields["sequential"]
        print_json({"time_s": _end_s(verdict), **fields})


def _print_text(verdicts: Iterable["BoardVerdict"], board: "Board") -> None:
    print_lines("  time s         score   window mean     cycles  scoring ms  round trip ms")
    totals = _Totals()
    try:
        for each in verdicts:
            change = _sequential_change(totals.standing, each)
            totals.add(each)
            scores = f"{'':26}" if each.fault else f"{each.score:12.2f}  {each.window_mean:12.2f}"
            decision = "ALARM" if each.alarm else "ok"
            state = "cannot be scored" if each.fault else decision if each.window_complete else ""
            print_lines(
                f"{_end_s(each):8.2f}  {scores}  {each.cycles:9,}  {each.scoring_ms:10.2f}  "
                f"{each.round_trip_ms:13.1f}  {state}".rstrip(),
                *change,
            )
    finally:  # On a UART a recording takes many times its length, so Ctrl-C is a usual end.
        if totals.frames:
            print_lines(*totals.summary(board))


def _sequential_change(before: tuple[str, ...], verdict: "BoardVerdict") -> list[str]:
    now = verdict.sequential
    if now is None or now.standing == before:
        return []
    if now.onset is None:
        return [f"{'':10}The sequential alarm has ended"]
    return [f"{'':10}SEQUENTIAL ALARM since {_seconds(now.onset):.2f} s: {', '.join(now.standing)}"]


@dataclass
class _Totals:
    frames: int = 0
    windows: int = 0
    alarms: int = 0
    scoring_ms: float = 0.0
    longest_ms: float = 0.0
    round_trip_ms: float = 0.0
    sequential_alarms: int = 0
    standing: tuple[str, ...] = ()

    def add(self, verdict: "BoardVerdict") -> None:
        if verdict.sequential:
            self.sequential_alarms += verdict.sequential.alarm and not self.standing
            self.standing = verdict.sequential.standing
        self.windows += verdict.window_complete
        self.alarms += verdict.window_complete and verdict.alarm
        self.scoring_ms += verdict.scoring_ms
        self.longest_ms = max(self.longest_ms, verdict.scoring_ms)
        self.round_trip_ms += verdict.round_trip_ms
        self.frames += 1

    def summary(self, board: "Board") -> list[str]:
        threshold = board.model.scorer(board.precision).threshold
        sequential = []
        if rule := board.model.sequential:
            sequential.append(
                f"Sequential alarms: {self.sequential_alarms:,}, "
                f"with false ones set to {rule.support.asked_per_hour:g} an hour"
            )
        return [
            *sequential,
            f"{self.alarms:,} of {self.windows:,} whole windows of {board.model.window} frames "
            f"raised an alarm; the threshold is {threshold:.2f}",
            f"Scoring took {self.scoring_ms / self.frames:.2f} ms a frame, and "
            f"{self.longest_ms:.2f} ms at most",
            f"The link carried {1e3 * self.frames / self.round_trip_ms:.1f} frames a second, "
            f"of the 20 needed; damaged packets: {board.status.damaged:,}",
        ]
