"""`gen1c stream` on a serial port that leads to the host build of the firmware."""

import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest

import subjects
from bad_wires import HARMS, Damage, Packets, Unplugged, host_uart, serial_port, unharmed
from gen1c_mdd.cli import main
from gen1c_mdd.link import Board, SerialWire
from gen1c_mdd.link.board import payload_slices
from gen1c_mdd.link.packets import Packet, escape, unescape
from host_board import FIRMWARE, HostBoard
from snncore.errors import InputError


@pytest.fixture
def stream(capsys, small):
    def run(answer, *options, fails=False):
        with serial_port(answer) as port:
            arguments = small.path, small.recording, "--port", port, *options
            return subjects.gen1c_stream(capsys, *arguments, fails=fails)

    return run


def after(count, then):
    """Harm to every packet after the first `count`."""
    passed = iter(range(count))
    return lambda packet: packet if next(passed, None) is not None else then(packet)


def test_the_table_has_a_line_for_each_frame_and_a_summary(stream, board, small):
    out, err = stream(host_uart(board))
    _, *lines, alarms, scoring, link = out.splitlines()
    results = small.results("int16")
    assert [float(line.split()[1]) for line in lines] == pytest.approx(
        [each.score for each in results], rel=1e-3, abs=0.01
    )
    assert [line.split()[6:] for line in lines] == [[], [], ["ok"], [], [], ["ALARM"], []]
    assert alarms.startswith("1 of 2 whole windows of 3 frames raised an alarm")
    assert "ms a frame" in scoring
    assert link.endswith("damaged packets: 0")
    assert f"has model {small.model.identity:08x}; its self-check passed" in err


def test_a_second_run_begins_afresh_after_one_that_broke_off(stream, board, small):
    stream(host_uart(board, after(8, lambda packet: packet[:40])), "--timeout", 0.5, fails=True)
    out, _ = stream(host_uart(board), "--json", "--precision", "float32", "--frames", 4)
    verdicts = list(map(json.loads, out.splitlines()))
    subjects.assert_same(verdicts, small.results("float32")[:4], "float32")
    assert [each["time_s"] for each in verdicts] == [0.05, 0.1, 0.15, 0.2]


def test_damage_both_ways_changes_no_verdict(stream, board, small):
    generator = np.random.default_rng(1)
    there, back = Damage(13, generator), Damage(17, generator)
    out, _ = stream(host_uart(board, there, back), "--json", "--timeout", 2)
    subjects.assert_same(map(json.loads, out.splitlines()), small.results("int16"), "int16")
    assert set(there.done) == set(back.done) == set(HARMS)


def test_a_late_answer_does_not_double_the_traffic(board, small):
    there, count = Damage(10**9, None), iter(range(10**9))
    twice_once = lambda status: status * 2 if next(count) == 5 else status  # noqa: E731
    with serial_port(host_uart(board, there, twice_once)) as port, SerialWire(port) as wire:
        linked = Board(wire, small.model, timeout_s=600)
        verdicts, sent = [], []
        for samples in small.samples("int16"):
            verdicts.append(asdict(linked.push(samples)))
            sent.append(there.packets)
        with pytest.raises(InputError, match="pass one frame's, as int16"):
            linked.push(small.samples("float32")[0])
    subjects.assert_same(verdicts, small.results("int16"), "int16")
    assert set(np.diff(sent)) == {len(payload_slices(small.model, 2, 800))}


def test_another_model(stream, golden, tmp_path_factory, small):
    with HostBoard(subjects.host_program(tmp_path_factory, golden.export)) as other:
        error = stream(host_uart(other), fails=True)
    assert f"has model {golden.model.identity:08x}, and the monitor is" in error
    assert f"{small.model.identity:08x}; export this monitor" in error


def test_statuses_left_unread_by_earlier_firmware_are_ignored(
    stream, board, golden, tmp_path_factory, small
):
    with HostBoard(subjects.host_program(tmp_path_factory, golden.export)) as earlier:
        left = iter([earlier.reset() + earlier.reset()])
    answer = host_uart(board)
    out, _ = stream(lambda data: next(left, b"") + answer(data), "--json")
    subjects.assert_same(map(json.loads, out.splitlines()), small.results("int16"), "int16")


def test_ctrl_c_sums_up_the_frames_so_far(board, small, capsys, monkeypatch):
    def push_or_interrupt(self, samples):
        if self.status.frames == 3:
            raise KeyboardInterrupt
        return push(self, samples)

    push = Board.push
    monkeypatch.setattr(Board, "push", push_or_interrupt)
    with serial_port(host_uart(board)) as port, pytest.raises(SystemExit, match="130"):
        main(["stream", str(small.path), str(small.recording), "--port", port])
    _, *lines, alarms, _, _ = capsys.readouterr().out.splitlines()
    assert len(lines) == 3
    assert alarms.startswith("0 of 1 whole windows")


def test_the_board_that_a_user_runs_on_a_computer(small, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, FIRMWARE.parent / "tools/host_board.py", small.export]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as tool:
        try:
            options = *tool.stdout.readline().split()[-2:], "--json", "--frames", 10**20
            out, err = subjects.gen1c_stream(capsys, small.path, small.recording, *options)
        finally:
            tool.terminate()
    subjects.assert_same(map(json.loads, out.splitlines()), small.results("int16"), "int16")
    assert "The host build has model" in err
    assert "it counts no cycles" in err


def test_another_version(stream, board):
    def newer(status):
        return escape(replace(Packet.from_bytes(unescape(status[1:-1])), version=2).to_bytes())

    assert "speaks version 2 of the protocol" in stream(host_uart(board, back=newer), fails=True)


@pytest.mark.parametrize("answer", [lambda data: b"", lambda data: b"login: ", Packets(unharmed)])
def test_no_board(stream, answer):
    error = stream(answer, "--timeout", 0.2, "--baud", 115200, fails=True)
    assert "no board answers; check the wiring" in error
    assert "115200 baud" in error


def test_a_board_that_fails_midway(stream, board):
    def unplug(packet):
        raise Unplugged

    def restart(packet):
        board.reset()
        return packet

    def flip(packet):
        return packet[:20] + bytes([packet[20] ^ 1]) + packet[21:]

    for harm, message in [
        (unplug, "check that the board is plugged in"),
        (restart, "the board restarted"),
        (lambda packet: b"", "has not answered for 1 s"),
        (flip, "answers, but has taken no packet for 1 s"),
    ]:
        assert message in stream(host_uart(board, after(5, harm)), "--timeout", 1, fails=True)


def test_mistakes_in_the_command(stream, board, small, capsys, tmp_path):
    def error(*options):
        return subjects.gen1c_stream(capsys, small.path, small.recording, *options, fails=True)

    absent = tmp_path / "ttyACM9"
    assert "ttyACM9: cannot be opened as a serial port (No such file" in error("--port", absent)
    assert "cannot be opened as a serial port" in error("--port", small.path)
    assert "the baud rate is 0" in error("--port", absent, "--baud", 0)
    assert "the SPI clock is 0 Hz" in error("--spi", absent, "--spi-hz", 0)
    for options in [(), ("--port", absent, "--spi", absent), ("--spi", absent, "--baud", 9600)]:
        assert "name one link" in error(*options)
    for timeout in ("0", "nan", "1e+300"):
        error_line = stream(host_uart(board), "--timeout", timeout, fails=True)
        assert f"the timeout is {timeout}" in error_line
    assert "'abacus' is not available" in stream(host_uart(board), "--device", "abacus", fails=True)
    (tmp_path / "empty.csv").write_text("t,x,y,p\n")
    with serial_port(host_uart(board)) as port:
        arguments = small.path, tmp_path / "empty.csv", "--port", port
        assert "holds no events" in subjects.gen1c_stream(capsys, *arguments, fails=True)
