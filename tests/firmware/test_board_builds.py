"""PlatformIO and CMake, and what their images take."""

import re
import subprocess
import zlib

import pytest
from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

import subjects
from core_builds import run
from firmware_footprint import measure, symbols
from host_board import FIRMWARE, cmake_build
from offline_platformio import BOARDS, offline_copy, pio_run


@pytest.fixture
def images(tmp_path_factory, golden):
    return subjects.platformio_images(tmp_path_factory, golden.export)


def assert_fit_to_upload(image, scratch):
    """OpenOCD writes the ELF file's segments, and a J-Link the hex file."""
    with image.open("rb") as file:
        loaded = [each for each in ELFFile(file).iter_segments("PT_LOAD") if each["p_filesz"]]
        flash, start = b"".join(each.data() for each in loaded), loaded[0]["p_paddr"]
    assert start == (0 if "nrf" in str(image.parent.name) else 0x08000000)
    assert not loaded[0]["p_flags"] & P_FLAGS.PF_W  # Newer linkers warn of that.
    binary = scratch / "flash.bin"
    run("arm-none-eabi-objcopy", "-Iihex", "-Obinary", image.with_suffix(".hex"), binary)
    assert binary.read_bytes() == flash
    at = {name: address - start for name, (address, _) in symbols(image).items()}
    checksum = zlib.crc32(flash[at["emdd_constants_start"] : at["emdd_constants_end"]])
    assert flash[at["constants_crc"] :][:4] == checksum.to_bytes(4, "little")


@pytest.mark.parametrize("board", BOARDS)
def test_what_is_uploaded_holds_the_checksum(images, tmp_path, board):
    assert_fit_to_upload(images[board], tmp_path)


@pytest.mark.parametrize("board", BOARDS)
def test_the_links_do_not_depend_on_the_speed_of_the_c_library(images, board):
    functions = run("arm-none-eabi-objdump", "-d", images[board]).split("\n\n")
    of_links = [each for each in functions if re.match(r"\w+ <\w*(answer|spi|uart)", each)]
    assert len(of_links) >= 4
    assert not [each for each in of_links if "<mem" in each]


@pytest.mark.parametrize("board", BOARDS)
def test_all_ram_fits_8_kb_at_the_paper_s_size(images, golden, board):
    assert golden.model.values == 32_000
    footprint = measure(images[board])
    assert footprint.buffers < footprint.ram <= 8000
    assert footprint.stack_bound <= footprint.stack_reserved
    assert not {"malloc", "_sbrk", "_malloc_r"} & set(symbols(images[board]))


@pytest.mark.parametrize("board", BOARDS)
def test_each_m4_uses_its_fpu(images, board):
    attributes = run("arm-none-eabi-readelf", "-A", images[board])
    has_fpu = board != "genericSTM32F103RE"
    assert ("Tag_ABI_VFP_args: VFP registers" in attributes) == has_fpu
    assert ("__aeabi_fmul" in symbols(images[board])) != has_fpu


@pytest.mark.parametrize("board", ["disco_l475vg_iot01a", "nrf52_dk", "genericSTM32F103RE"])
def test_cmake_builds_what_platformio_builds(images, golden, tmp_path, board):
    def sizes(image):
        return {name: size for name, (_, size) in symbols(image).items() if size}

    build = cmake_build(tmp_path / board, golden.export, EMDD_BOARD=board)
    assert sizes(build / "firmware.elf") == sizes(images[board])
    assert_fit_to_upload(build / "firmware.elf", tmp_path)


@pytest.mark.parametrize(
    ("folder", "macro", "possible", "impossible"),
    [
        ("stm32l475", "EMDD_BAUD", 115200, 1200),
        ("stm32f103", "EMDD_BAUD", 2000000, 5000000),
        ("stm32f103", "EMDD_CRYSTAL_HZ", 16000000, 24000000),
        ("stm32f103", "EMDD_CRYSTAL_HZ", 12000000, 10000000),
        ("nrf52", "EMDD_BAUD", 115200, 2000000),
        ("nrf52", "EMDD_UART_TX_PIN", 19, 33),
    ],
)
def test_a_setting_that_the_chip_cannot_take_stops_the_build(folder, macro, possible, impossible):
    def errors(value):
        includes = "app", "link", "core/include", "boards/cortex_m", "boards/stm32"
        command = ["arm-none-eabi-gcc", "-fsyntax-only", "-DEMDD_NRF=52832", f"-D{macro}={value}"]
        command += [*(f"-I{each}" for each in includes), f"boards/{folder}/board.c"]
        return subprocess.run(command, cwd=FIRMWARE, capture_output=True, text=True).stderr

    assert not errors(possible)
    assert re.search(f"#error.*{macro}", errors(impossible))


def test_without_a_model_both_say_how_to_make_one(tmp_path):
    done = pio_run(offline_copy(tmp_path / "project"), None, ["-e", "nrf52_dk"])
    assert done.returncode
    assert "model: holds no exported model; run `gen1c export-c MONITOR" in done.stderr
    assert "Compiling" not in done.stdout
    with pytest.raises(RuntimeError, match=r"holds\s+no\s+exported\s+model"):
        cmake_build(tmp_path / "build", tmp_path / "absent")


def test_the_default_folder_and_a_changed_model_are_built(tmp_path_factory, tmp_path, golden):
    project, small = offline_copy(tmp_path / "a project"), subjects.small(tmp_path_factory)
    (project / "model").symlink_to(small.export)
    for folder, model in [(None, small.model), (golden.export, golden.model)]:
        done = pio_run(project, folder, ["-e", "nrf52_dk"])
        assert done.returncode == 0, done.stderr
        image = (project / ".pio/build/nrf52_dk/firmware.elf").read_bytes()
        assert model.identity.to_bytes(4, "little") in image
