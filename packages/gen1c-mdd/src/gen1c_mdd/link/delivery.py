"""Getting packets to a board in order, once each, over a wire that loses and damages bytes."""

import time
from collections.abc import Sequence

from gen1c_mdd.link.packets import SEQUENCES, VERSION, Kind, Outcome, Packet, State, Status
from gen1c_mdd.link.wires import Wire
from snncore.errors import InputError

POLL = Packet(Kind.POLL)
TRIES = 20  # in one timeout, where an answer has to be waited for
LONGEST_TIMEOUT_S = 86_400
_UPLOAD = "export this monitor with `gen1c export-c`, and upload the firmware again"


class Courier:
    """Sends packets again from the first that the board has not taken, until it has them all."""

    def __init__(
        self, wire: Wire, identity: int, timeout_s: float, sequential: bool = False
    ) -> None:
        if not 0 < timeout_s <= LONGEST_TIMEOUT_S:
            raise InputError(
                f"the timeout is {timeout_s} s; choose one above 0, up to {LONGEST_TIMEOUT_S}"
            )
        self._wire, self._identity, self._timeout_s = wire, identity, timeout_s
        self._sequential = sequential

    def greet(self) -> Status:
        deadline = time.monotonic() + self._timeout_s
        while time.monotonic() < deadline:
            if status := self._exchange(POLL):
                return status
        raise self._error(f"no board answers; {self._wire.advice}")

    def deliver(self, packets: Sequence[Packet]) -> Status:
        """The status that follows the last of `packets`, whose numbers are consecutive."""
        sending = taken = 0
        heard, deadline = False, time.monotonic() + self._timeout_s
        while time.monotonic() < deadline:
            status = self._exchange(packets[sending] if sending < len(packets) else POLL)
            if status is None:  # The board had no room, or bytes were lost: send the same again.
                continue
            heard, sending = True, sending + 1
            count = (status.next_sequence - packets[0].sequence) % SEQUENCES
            if status.state == State.RUNNING and count <= len(packets):
                if count == len(packets):
                    return status
                if count > taken:
                    taken, heard, deadline = count, False, time.monotonic() + self._timeout_s
            elif packets[0].kind != Kind.START:
                raise self.restarted()
            if not 0 <= sending - taken <= self._wire.lag:
                sending = taken
        if heard:
            raise self._error(
                f"the board answers, but has taken no packet for {self._timeout_s:g} s; "
                "shorten the wires, or lower the link's speed"
            )
        raise self._error(
            f"the board has not answered for {self._timeout_s:g} s; check its cable and power"
        )

    def restarted(self) -> InputError:
        return self._error(
            "the board restarted, or another program took it over; check its power, and run again"
        )

    def _exchange(self, packet: Packet) -> Status | None:
        for answer in self._wire.exchange(packet.to_bytes(), self._timeout_s / TRIES):
            status = self._read(answer)
            if self._wire.lag:
                return self._checked(status)
            acknowledges = status.outcome in (Outcome.TAKEN, Outcome.REPEATED)
            # A USB probe keeps what nobody read, which may be from firmware since replaced.
            if packet.kind == Kind.POLL and (acknowledges or status.outcome == Outcome.BOOTED):
                return None
            # After a packet went twice, a late answer would make every later one go twice too.
            if not (acknowledges and status.next_sequence == packet.sequence):
                return self._checked(status)
        return None

    def _read(self, answer: Packet) -> Status:
        if answer.version != VERSION:
            raise self._error(
                f"the board speaks version {answer.version} of the protocol, and this program "
                f"version {VERSION}; upload the firmware of this release"
            )
        status = Status.from_packet(answer)
        if status is None:
            raise self._error("the board's status is malformed; upload the firmware again")
        return status

    def _checked(self, status: Status) -> Status:
        if status.state == State.SELF_CHECK_FAILED:
            raise self._error(
                f"the {status.chip} failed its self-check, so its model or code is corrupt; "
                + _UPLOAD
            )
        if status.sequential and not self._sequential:
            raise self._error("the board was built with the sequential alarm; pass --sequential")
        if self._sequential and not status.sequential:
            raise self._error(
                "the board was built without the sequential alarm; leave out --sequential, or "
                "export with it and build with EMDD_SEQUENTIAL"
            )
        if status.identity != self._identity:
            raise self._error(
                f"the board has model {status.identity:08x}, and the monitor is "
                f"{self._identity:08x}; {_UPLOAD}"
            )
        return status

    def _error(self, message: str) -> InputError:
        return InputError(f"{self._wire.name}: {message}")
