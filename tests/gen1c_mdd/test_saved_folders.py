"""Folders saved by earlier releases. Each is of made-up data, and is never rewritten."""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest

from gen1c_mdd import corrupt, open_recording, sweep, write_corrupted, write_drives
from gen1c_mdd.benchmark import run_benchmark
from gen1c_mdd.field import run_field_benchmark
from snncore.errors import InputError

FIXTURES = Path(__file__).parent / "fixtures"
MONITOR = FIXTURES / "monitor-v4" / "monitor.safetensors"
CELL = {"families": "hot_pixel", "severities": 5}
pytestmark = pytest.mark.usefixtures("without_pages", "brief_flow")


def noise(seed, count, height=24, width=40):
    return np.random.default_rng(seed).poisson(0.08, (count, 20, height, width)).astype(np.uint8)


def benchmark(out):
    clean = [noise(seed, 16, 16, 16) for seed in range(6)]
    return run_benchmark(clean, out, host_width=2, window=8, protocol="split")


def field(out):
    return run_field_benchmark(MONITOR, [noise(50, 24)], out, rounds=1, fault_frames=8)


def corrupted(out):
    return write_corrupted([noise(0, 4, 8, 10)], out, **CELL)


def simulated(out):
    return write_drives(out, recordings=1, frames=4, width=38, height=30)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def saved_report(folder):
    return json.loads(lzma.decompress((folder / "report.json.xz").read_bytes()))


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(FIXTURES / name, tmp_path / name)


def test_a_benchmark_that_was_stopped_goes_on(copy):
    out = copy("benchmark-v1")
    units, expected = contents(out), saved_report(out)
    report = benchmark(out).to_dict()
    assert contents(out).items() >= units.items()
    assert report.keys() >= expected.keys()
    for family, cell in expected["detection"]["MDD"].items():
        auroc = report["detection"]["MDD"][family]["5"]["1"]["auroc"]
        # Rounding differs between processors.
        assert auroc == pytest.approx(cell["5"]["1"]["auroc"], abs=0.05)


def test_a_field_benchmark_gives_its_report_again(copy):
    out = copy("field-v1")
    units, expected = contents(out), saved_report(out)
    report = field(out).to_dict()
    assert contents(out).items() >= units.items()
    assert report.keys() >= expected.keys()
    assert report["trials"] == expected["trials"]


def test_a_corrupted_set_opens_and_is_not_written_again(copy):
    out = copy("corrupt-v1")
    assert (corrupted(out).written, corrupted(out).skipped) == (0, 1)
    frames = open_recording(out / "hot_pixel_5" / "frames").take(range(4))
    np.testing.assert_array_equal(frames, corrupt(noise(0, 4, 8, 10), "hot_pixel", 5))
    assert write_corrupted([noise(0, 4, 8, 10)], out, **CELL, overwrite=True).written == 1


def test_a_simulated_set_opens_and_is_not_written_again(copy):
    out = copy("simulate-v1")
    before, expected = contents(out), json.loads((out / "expected.json").read_text())
    [drive] = simulated(out)
    assert contents(out) == before
    assert open_recording(drive).take(range(4)).sum((1, 2, 3)).tolist() == expected


def test_a_degradation_sweep_saves_what_it_used_to(tmp_path):
    sweep(lambda found: found[0].take(range(4)).sum(), [noise(0, 4, 8, 10)], **CELL).save(tmp_path)
    saved = json.loads((FIXTURES / "degradation-v1" / "degradation.json").read_text())
    assert json.loads((tmp_path / "degradation.json").read_text()).items() >= saved.items()


@pytest.mark.parametrize(
    ("write", "name", "file"),
    [
        (benchmark, "benchmark-v1", "units/benchmark.json"),
        (field, "field-v1", "units/benchmark.json"),
        (corrupted, "corrupt-v1", "gen1c.json"),
        (simulated, "simulate-v1", "simulated.json"),
    ],
)
def test_a_newer_folder_is_refused_and_left_as_it_is(copy, write, name, file):
    out = copy(name)
    (out / file).write_text(json.dumps(json.loads((out / file).read_text()) | {"version": 99}))
    before = contents(out)
    with pytest.raises(InputError, match=f"{Path(file).name}: saved by a newer release"):
        write(out)
    assert contents(out) == before
