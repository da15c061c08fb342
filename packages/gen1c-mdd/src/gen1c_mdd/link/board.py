"""`Board`: a monitor at the other end of a wire."""

import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.efficient import PRECISIONS, EfficientMDD, Precision, SequentialResult
from gen1c_mdd.link.delivery import Courier
from gen1c_mdd.link.packets import SEQUENCES, Kind, Packet, Status
from gen1c_mdd.link.wires import Wire
from snncore.errors import InputError

if TYPE_CHECKING:
    from gen1c_mdd.hosts.host import Host
    from gen1c_mdd.recordings import Recording


@dataclass(frozen=True)
class BoardVerdict:
    """What a board makes of one frame. The scores mean what those of `efficient.Result` do.

    Attributes:
        frame: Its position in the recording, from 0.
        fault: The samples could not be scored, and the scores are None. The monitor is unchanged.
        cycles, scoring_ms: What the board counted in the core.
        busy_ms: That, and checking the packets.
        round_trip_ms: By this computer's clock, from the first packet to the verdict.
        damaged_packets: Those that the board has refused since the recording began.
        sequential: None unless the sequential alarm is on. After a fault it is the frame before's.
    """

    frame: int
    fault: bool
    score: float | None
    branches: tuple[float, ...] | None
    window_mean: float | None
    window_complete: bool
    alarm: bool
    cycles: int
    scoring_ms: float
    busy_ms: float
    round_trip_ms: float
    damaged_packets: int
    sequential: SequentialResult | None


class Board:
    """Checks that the board has this model and passed its self-check, and begins a recording.

    After an error of the link, `reset` makes it usable again.

    Args:
        model: For firmware that was built with `EMDD_SEQUENTIAL`, its `with_sequential()`.
        timeout_s: How long the board may take no packet before that is an error.

    Attributes:
        status: The latest that the board gave.
    """

    def __init__(
        self, wire: Wire, model: EfficientMDD, precision: Precision = "int16", timeout_s: float = 5
    ) -> None:
        model.scorer(precision)  # which checks it
        self.model, self.precision, self._identity = model, precision, model.identity
        self._courier = Courier(wire, self._identity, timeout_s, model.sequential_on)
        self.status = self._courier.greet()
        self._payloads = payload_slices(model, np.dtype(precision).itemsize, self.status.capacity)
        self.reset()

    def reset(self) -> None:
        """Begin a new recording: no persistence, an empty window and no alarm."""
        # From a random number, a status left over from an earlier run cannot pass for an answer.
        self._sequence, self._frames = secrets.randbelow(SEQUENCES), 0
        self._send([(Kind.START, PRECISIONS.index(self.precision).to_bytes(4, "little"))])

    def push(self, samples: NDArray[Any]) -> BoardVerdict:
        """Score the next frame's samples `[values]`, which are of the board's precision."""
        samples = np.asarray(samples)
        if samples.dtype.name != self.precision or samples.shape != (self.model.values,):
            raise InputError(
                f"the samples are {samples.dtype} {list(samples.shape)}; "
                f"pass one frame's, as {self.precision} [{self.model.values}]"
            )
        data = samples.astype(samples.dtype.newbyteorder("<"), copy=False).tobytes()
        started, scored = time.perf_counter(), self.status.frames
        self._send([(Kind.ROWS if at.start else Kind.FRAME, data[at]) for at in self._payloads])
        # A frame's number may skip ahead, so only this shows a start that was not ours.
        if self.status.frames != (scored + (not self.status.fault)) % SEQUENCES:
            raise self._courier.restarted()
        self._frames += 1
        return _verdict(self._frames - 1, self.status, time.perf_counter() - started)

    def watch(self, host: "Host", recording: "Recording") -> Iterator[BoardVerdict]:
        """Run the host here, and send the board its samples. `Monitor.open` gives a recording."""
        self.reset()
        for frames in recording.chunks():
            samples = self.model.sample(host, frames)
            yield from map(
                self.push, self.model.quantise(samples) if self.precision == "int16" else samples
            )

    def _send(self, contents: Sequence[tuple[Kind, bytes]]) -> None:
        packets = [
            Packet(kind, (self._sequence + index) % SEQUENCES, self._identity, payload)
            for index, (kind, payload) in enumerate(contents)
        ]
        self._sequence = (self._sequence + len(packets)) % SEQUENCES
        self.status = self._courier.deliver(packets)


def payload_slices(model: EfficientMDD, value_bytes: int, capacity: int) -> list[slice]:
    """A frame's bytes, cut into payloads of as many whole rows as fit."""
    slices, start, end = [], 0, 0
    for layer in model.layers:
        row_bytes = layer.columns * layer.steps * value_bytes
        for _ in range(len(layer.channels) * layer.rows):
            if end + row_bytes - start > capacity:
                slices.append(slice(start, end))
                start = end
            end += row_bytes
    return [*slices, slice(start, end)]


def _verdict(frame: int, status: Status, round_trip_s: float) -> BoardVerdict:
    return BoardVerdict(
        frame=frame,
        fault=status.fault,
        score=None if status.fault else status.score,
        branches=None if status.fault else status.branches,
        window_mean=None if status.fault else status.window_mean,
        window_complete=status.window_complete,
        alarm=status.alarm,
        cycles=status.scoring_cycles,
        scoring_ms=1e3 * status.scoring_cycles / status.clock_hz,
        busy_ms=1e3 * status.busy_cycles / status.clock_hz,
        round_trip_ms=1e3 * round_trip_s,
        damaged_packets=status.damaged,
        sequential=status.sequential,
    )
