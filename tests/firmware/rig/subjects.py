"""What the tests of boards and links run: models and builds, each made once in a run."""

import copy
import os
from pathlib import Path

import numpy as np
import pytest
from torch import nn

from gen1c_mdd import Monitor, corrupt, simulate_drive
from gen1c_mdd.cli import main
from gen1c_mdd.efficient import EfficientMDD
from gen1c_mdd.export import TOLERANCES, model_sources
from gen1c_mdd.hosts.taps.loading import as_host
from gen1c_mdd.recordings.writing import write_recording
from host_board import cmake_build
from offline_platformio import build_all, images_in
from snncore import LIF

SMALL_SENSOR = {"width": 22, "height": 14}


def once(make):
    """Remembers what `make` gives, by all its arguments but pytest's `tmp_path_factory`."""
    made = {}

    def remembered(factory, *arguments, **settings):
        key = (*arguments, *settings.items())
        if key not in made:
            made[key] = make(factory, *arguments, **settings)
        return made[key]

    return remembered


def write_sources(model, folder):
    for name, text in model_sources(model, folder.name).items():
        (folder / name).write_text(text)
    return folder


def small_drives(count):
    drives = (simulate_drive(seed, 40, **SMALL_SENSOR) for seed in range(count))
    return [np.concatenate(list(each.chunks())) for each in drives]


class TinyNetwork(nn.Module):
    """Its rows have an odd number of values, so int16 rows in a packet are not all aligned."""

    def __init__(self):
        super().__init__()
        self.first, self.second = LIF(), LIF()

    def forward(self, counts):
        currents = counts[:3, ..., 4:9, 8:13] / 4
        return self.first(currents), self.second(currents[..., :3, :3])


def tiny_model():
    *fitting, calibration = small_drives(3)
    return EfficientMDD.fit(as_host(TinyNetwork()), fitting, [calibration], window=2)


class Small:
    """A monitor whose frames pass through an emulated UART quickly, and a recording for it."""

    def __init__(self, folder):
        *clean, frames = small_drives(5)
        self.monitor = Monitor.fit(clean, host_width=1, window=3)
        self.model = self.monitor.efficient
        self.path, self.export = folder / "monitor.safetensors", folder
        self.monitor.save(self.path)
        write_sources(self.model, folder)
        # A window that it was fitted on, one with a fault, and one frame more.
        hot = corrupt(frames[:4], "hot_pixel", severity=5, seed=0, recording=0)
        self.frames = np.concatenate([clean[0][:3], hot])
        self.recording = folder / "recording"
        write_recording(self.recording, self.monitor.open(self.frames))

    def samples(self, precision):
        samples = self.model.sample(self.monitor.host, self.frames)
        return self.model.quantise(samples) if precision == "int16" else samples

    def results(self, precision):
        return list(map(self.model.stream(precision).push, self.samples(precision)))


@once
def small(factory):
    return Small(factory.mktemp("small"))


@once
def small_sequential(factory):
    """The same monitor with its sequential alarm on, and a recording that outlasts an alarm."""
    option, folder = copy.copy(small(factory)), factory.mktemp("sequential")
    option.model, option.recording = option.model.with_sequential(), folder / "recording"
    option.export = write_sources(option.model, folder)
    option.frames = np.concatenate([option.frames[:4], small_drives(1)[0][4:26]])
    write_recording(option.recording, option.monitor.open(option.frames))
    return option


@once
def built(factory, model, **settings):
    return cmake_build(factory.mktemp("cmake"), model, **settings)


def host_program(factory, model):
    return built(factory, model, EMDD_SANITIZE="ON") / "emdd_board"


@once
def platformio_images(factory, model):
    """Those in the folder that EMDD_IMAGES names, so that one run builds once; or else new ones."""
    shared = os.environ.get("EMDD_IMAGES")
    return images_in(Path(shared)) if shared else build_all(factory.mktemp("pio"), model)


def assert_same(verdicts, results, precision):
    """Each of a board's verdicts, as a dictionary, against Python's result."""
    close = {"rel": TOLERANCES[precision], "abs": TOLERANCES[precision]}
    for verdict, result in zip(verdicts, results, strict=True):
        assert not verdict["fault"]
        assert verdict["alarm"] == result.alarm
        assert verdict["window_complete"] == result.window_complete
        assert verdict["score"] == pytest.approx(result.score, **close)
        assert verdict["window_mean"] == pytest.approx(result.window_mean, **close)
        assert list(verdict["branches"]) == pytest.approx(list(result.branches), **close)
        if expected := getattr(result, "sequential", None):
            found = verdict["sequential"]
            assert found["branches"] == pytest.approx(expected.branches, **close)
            assert (found["alarm"], found["onset"]) == (expected.alarm, expected.onset)
            assert tuple(found["standing"]) == expected.standing


def gen1c_stream(capsys, *arguments, fails=False):
    """The command's two outputs; or its one line of error, if it `fails`."""
    with pytest.raises(SystemExit) as stopped:
        main(["stream", *map(str, arguments)])
    out, err = capsys.readouterr()
    assert bool(stopped.value.code) == fails, err
    if not fails:
        return out, err
    (line,) = (line for line in err.splitlines() if line.startswith("Error: "))
    return line
