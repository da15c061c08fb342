"""The images that a user would upload, in emulators of their chips."""

import json
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import asdict

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import subjects
from bad_wires import HARMS, Damage, relayed, spi_device
from chips import Qemu, Renode
from firmware_footprint import measure, symbols
from gen1c_mdd.link import Board, SerialWire, SpiWire
from host_board import FIRMWARE
from offline_platformio import images_in, offline_copy, pio_run
from snncore.errors import InputError
from spi_parts import NrfController, NrfTarget, Stm32Target

L475, F103, NRF52840 = "disco_l475vg_iot01a", "genericSTM32F103RE", "nrf52840_dk"
CHIPS = {
    L475: ("STM32L475", 80_000_000),
    NRF52840: ("nRF52840", 64_000_000),
    "nrf52_dk": ("nRF52832", 64_000_000),
    "nrf52833_dk": ("nRF52833", 64_000_000),
    F103: ("STM32F103RE", 72_000_000),
}
TIMEOUT_S = 200  # A packet goes again after a twentieth. Copies would swamp a busy emulator.
RAM = 0x20000000


@pytest.fixture(scope="module")
def renode(tmp_path_factory):
    with closing(Renode(tmp_path_factory.mktemp("renode"))) as renode:
        yield renode


@pytest.fixture
def booted(renode, tmp_path):
    @contextmanager
    def boot(image, board, *before_start):
        if board == L475:
            with closing(Qemu(image, tmp_path)) as qemu:
                yield qemu
        else:
            renode.boot(image, board, *before_start)
            yield renode
            renode.run("pause")

    return boot


@pytest.fixture
def images(tmp_path_factory, golden):
    return subjects.platformio_images(tmp_path_factory, golden.export)


def small_image(factory, board, **settings):
    build = subjects.built(factory, subjects.small(factory).export, EMDD_BOARD=board, **settings)
    return build / "firmware.elf"


@pytest.mark.parametrize("name", CHIPS)
def test_it_passes_its_self_check_and_scores_a_street_frame(booted, images, golden, name):
    record = golden.vectors("int16")[0]
    with booted(images[name], name) as chip, SerialWire(chip.port) as wire:
        board = Board(wire, golden.model, "int16", TIMEOUT_S)
        verdict = board.push(record.samples)
        footprint = measure(images[name])
        # An emulator's RAM starts as zeros.
        stack_used = len(chip.read(RAM, footprint.stack_reserved).lstrip(b"\0"))
    subjects.assert_same([asdict(verdict)], [record], "int16")
    assert (board.status.chip, board.status.clock_hz) == CHIPS[name]
    # An emulator's clock follows instructions, so these are in proportion to the work.
    assert verdict.cycles == pytest.approx(board.status.self_check_cycles[1], rel=0.5)
    assert 0 < verdict.scoring_ms < verdict.busy_ms
    assert 200 < stack_used <= footprint.stack_bound


def test_platformio_builds_the_sequential_alarm_and_it_boots(booted, golden, tmp_path):
    option, project = golden.with_sequential, offline_copy(tmp_path / "project")
    done = pio_run(project, option.export.resolve(), ["-e", L475], "-DEMDD_SEQUENTIAL")
    assert done.returncode == 0, done.stderr
    image, samples = images_in(project)[L475], option.vectors("int16").samples[0]
    with booted(image, L475) as chip, SerialWire(chip.port) as wire:
        verdict = Board(wire, option.model, "int16", TIMEOUT_S).push(samples)
    subjects.assert_same([asdict(verdict)], [option.model.stream("int16").push(samples)], "int16")
    assert measure(image).stack_bound <= measure(image).stack_reserved


def test_cmake_builds_the_sequential_alarm_and_it_boots(booted, tmp_path_factory):
    option = subjects.small_sequential(tmp_path_factory)
    build = subjects.built(tmp_path_factory, option.export, EMDD_BOARD=F103, EMDD_SEQUENTIAL="ON")
    with booted(build / "firmware.elf", F103) as chip, SerialWire(chip.port) as wire:
        status = Board(wire, option.model, timeout_s=TIMEOUT_S).status  # after its self-check
    assert (status.chip, status.sequential.alarm) == ("STM32F103RE", False)


@pytest.mark.parametrize("name", [L475, NRF52840, F103])
@pytest.mark.parametrize("when", ["in flash", "before the build"])
def test_a_corrupt_model_fails_the_self_check(booted, images, golden, tmp_path, name, when):
    data, corrupt = bytearray(images[name].read_bytes()), tmp_path / "corrupt.elf"
    # One bit that the built-in vector would miss; or a table, under a checksum that is right.
    table = "int16_means" if when == "in flash" else "float32_factors"
    with images[name].open("rb") as file:
        (at,) = ELFFile(file).address_offsets(symbols(images[name])[table][0])
    if when == "in flash":
        data[at] ^= 1
    else:
        data[at : at + 800] = data[at + 4 : at + 804]
    corrupt.write_bytes(data)
    if when != "in flash":
        subprocess.run([sys.executable, FIRMWARE / "stamp.py", corrupt], check=True)
    with (
        booted(corrupt, name) as chip,
        SerialWire(chip.port) as wire,
        pytest.raises(InputError, match=f"the {CHIPS[name][0]} failed its self-check"),
    ):
        Board(wire, golden.model, timeout_s=TIMEOUT_S)


def test_the_l475_s_clock_tree(booted, images, golden):
    with booted(images[L475], L475) as chip, SerialWire(chip.port) as wire:
        Board(wire, golden.model, timeout_s=TIMEOUT_S)
        assert 'clock-in \\"cpuclk\\" freq_hz=80 MHz' in chip.ask("info qtree")
        assert chip.word(0x4001380C) == 80  # the baud rate's divisor


@pytest.mark.parametrize(("crystal", "mhz", "pll"), [(True, 72, 0x1D0000), (False, 64, 0x380000)])
def test_the_f103_s_clock_with_a_crystal_and_without(booted, images, golden, crystal, mhz, pll):
    remove_crystal = f"sysbus WriteDoubleWord 0x400213FC {int(not crystal)}"
    with booted(images[F103], F103, remove_crystal) as chip, SerialWire(chip.port) as wire:
        assert Board(wire, golden.model, timeout_s=TIMEOUT_S).status.clock_hz == mhz * 10**6
        assert chip.word(0x40021004) == pll | 0x40A  # APB1 halved, and running from the PLL
        assert chip.word(0x40022000) == 0x12  # two wait states, and prefetching
        named = symbols(images[F103])
        assert chip.word(named["platform"][0] + 12) == named["hardware_crc"][0]


def test_the_nrf52_s_cache_and_baud_rate(booted, images, golden):
    with booted(images[NRF52840], NRF52840) as chip, SerialWire(chip.port) as wire:
        Board(wire, golden.model, timeout_s=TIMEOUT_S)
        assert (chip.word(0x4001E540), chip.word(0x40002524)) == (1, 0x10000000)


@pytest.mark.parametrize(
    ("name", "precision"), [(L475, "float32"), (NRF52840, "int16"), (F103, "int16")]
)
def test_gen1c_stream_with_damaged_packets(
    booted, small, tmp_path_factory, capsys, name, precision
):
    generator = np.random.default_rng(2)
    period = small.samples(precision).nbytes // 800 // 7
    there, back = Damage(period, generator), Damage(period + 1, generator)
    options = "--json", "--precision", precision, "--timeout", 24
    with (
        booted(small_image(tmp_path_factory, name), name) as chip,
        relayed(chip.port, there, back) as port,
    ):
        out, err = subjects.gen1c_stream(
            capsys, small.path, small.recording, "--port", port, *options
        )
    verdicts = list(map(json.loads, out.splitlines()))
    subjects.assert_same(verdicts, small.results(precision), precision)
    assert {each["alarm"] for each in verdicts} == {False, True}
    assert set(there.done) == set(back.done) == set(HARMS)
    assert verdicts[-1]["damaged_packets"] >= 4
    assert CHIPS[name][0] in err


@pytest.mark.parametrize(
    ("name", "part", "flags"),
    [
        (F103, Stm32Target, ""),
        (NRF52840, NrfTarget, ""),
        (NRF52840, NrfController, "-DEMDD_SPI_CONTROLLER_HZ=32000000"),
    ],
)
def test_the_spi_drivers_with_this_test_as_the_hardware(
    renode, small, tmp_path_factory, tmp_path, monkeypatch, name, part, flags
):
    image = small_image(tmp_path_factory, name, **({"CMAKE_C_FLAGS": flags} if flags else {}))
    renode.boot(image, name, start=False)
    hardware = part(renode)
    with SpiWire(spi_device(monkeypatch, tmp_path, hardware)[0]) as wire:
        board = Board(wire, small.model, timeout_s=TIMEOUT_S)
        verdict = board.push(small.samples("int16")[0])
    subjects.assert_same([asdict(verdict)], small.results("int16")[:1], "int16")
    assert hardware.refused > 0
    assert verdict.damaged_packets == 0
