"""The sequential alarm from `gen1c export-c` to `gen1c stream`, on the host build."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import core_replay
import subjects
from bad_wires import Damage, host_uart, serial_port, spi_device
from gen1c_mdd.cli import main
from host_board import HostBoard

EARLIER = Path(__file__).parents[1] / "gen1c_mdd/fixtures/monitor-v2/monitor.safetensors"


@pytest.fixture
def option(tmp_path_factory):
    return subjects.small_sequential(tmp_path_factory)


@pytest.fixture
def option_board(tmp_path_factory, option):
    build = subjects.built(
        tmp_path_factory, option.export, EMDD_SANITIZE="ON", EMDD_SEQUENTIAL="ON"
    )
    with HostBoard(build / "emdd_board") as board:
        board.work()
        yield board


@pytest.fixture
def stream(capsys, option):
    def run(answer, *options, fails=False):
        with serial_port(answer) as port:
            arguments = option.path, option.recording, "--port", port, *options
            return subjects.gen1c_stream(capsys, *arguments, fails=fails)

    return run


def export_c(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["export-c", *map(str, arguments), "--frames", "2"])
    return stop.value.code, *capsys.readouterr()


@pytest.mark.parametrize("precision", ["float32", "int16"])
def test_the_verdicts_are_python_s_despite_damage(stream, option_board, option, precision):
    there, back = (Damage(period, np.random.default_rng(period)) for period in (97, 101))
    options = "--sequential", "--json", "--timeout", 2, "--precision", precision
    out, _ = stream(host_uart(option_board, there, back), *options)
    verdicts = list(map(json.loads, out.splitlines()))
    subjects.assert_same(verdicts, option.results(precision), precision)
    assert {each["sequential"]["onset"] for each in verdicts} == {None, 3}
    assert verdicts[-1]["damaged_packets"]


def test_spi_carries_the_longer_status(option_board, option, monkeypatch, tmp_path, capsys):
    def exchange(sent):
        answer = option_board.spi(sent)
        option_board.work()
        return answer.ljust(len(sent), b"\0")

    device = spi_device(monkeypatch, tmp_path, exchange)[0]
    arguments = option.path, option.recording, "--spi", device, "--sequential", "--json"
    out, _ = subjects.gen1c_stream(capsys, *arguments)
    subjects.assert_same(map(json.loads, out.splitlines()), option.results("int16"), "int16")


def test_the_table_says_when_an_alarm_begins_and_ends(stream, option_board):
    out, _ = stream(host_uart(option_board), "--sequential")
    begins, ends, total = (
        line.strip() for line in out.splitlines() if "sequential" in line.lower()
    )
    assert begins == "SEQUENTIAL ALARM since 0.15 s: score"
    assert ends == "The sequential alarm has ended"
    assert total == "Sequential alarms: 1, with false ones set to 1 an hour"


def test_a_board_of_the_other_kind_is_an_error(stream, option_board, board):
    with_it = stream(host_uart(option_board), fails=True)
    assert with_it.endswith("was built with the sequential alarm; pass --sequential")
    without = stream(host_uart(board), "--sequential", fails=True)
    assert "was built without the sequential alarm; leave out --sequential" in without
    assert "sequential" not in stream(host_uart(board), "--json", "--frames", 1)[0]


def test_an_export_says_what_the_clean_data_supports(capsys, option, tmp_path):
    arguments = option.path, "--out", tmp_path, "--sequential"
    status, printed, _ = export_c(capsys, *arguments)
    assert status == 0
    assert "Sequential alarm: 8 seconds of clean data" in printed
    assert core_replay.main(option.path, tmp_path, ["m3"], None)
    capsys.readouterr()
    summary = json.loads(export_c(capsys, *arguments, "--json", "--overwrite")[1])
    assert summary["identity"] == option.model.identity
    assert summary["false_alarms"]["supported_per_hour"] > 1000


def test_an_earlier_monitor_exports_only_without_it(capsys, tmp_path):
    path = shutil.copy(EARLIER, tmp_path)
    status, _, error = export_c(capsys, path, "--out", tmp_path / "model", "--sequential")
    assert (status, error.count("\n"), (tmp_path / "model").exists()) == (1, 1, False)
    assert "has no sequential alarm" in error
    assert export_c(capsys, path, "--out", tmp_path / "model")[0] == 0
    assert core_replay.main(Path(path), tmp_path / "model", ["m3"], None)
