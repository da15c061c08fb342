"""With no extras installed, whatever needs one names the command that installs it."""

import json

import faery
import numpy as np
import pytest
from packaging.requirements import Requirement
from PIL import Image

from bare import ROOT, distribution

READ = """
import sys
from snncore import InputError
from snncore.events import read_events
for name in sys.argv[1:]:
    try:
        print(len(read_events(name)))
    except InputError as error:
        print(error)
"""
FAILING_COMMANDS = """
import json, sys
from morphsnn.cli import main
for arguments in json.loads(sys.argv[1]):
    try:
        main(arguments)
    except SystemExit as stop:
        assert stop.code == 1
"""
RUN = ROOT / "tests/morphsnn/fixtures/run-v1"
MONITOR = ROOT / "tests/gen1c_mdd/fixtures/monitor-v4/monitor.safetensors"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, events = tmp_path_factory.mktemp("files"), np.zeros(20, faery.EVENTS_DTYPE)
    events["t"] = np.arange(20) * 300
    for name in ("a.aedat4", "a.es", "a.raw"):
        faery.events_stream_from_array(events, (30, 20)).to_file(folder / name)
    for name in ("a.h5", "a.mat"):
        (folder / name).write_bytes(bytes(200))
    for name in ("day", "night"):
        (folder / "pictures" / name).mkdir(parents=True)
        for shade in range(8):
            picture = Image.new("RGB", (8, 8), (shade, len(name), 0))
            picture.save(folder / "pictures" / name / f"{shade}.png")
    return folder


def assert_names_the_command(line, extra, libraries):
    assert line.endswith(f"needs the extra {extra}; run: pip install {libraries}")
    named = Requirement(extra)
    brought = {
        each.name
        for each in map(Requirement, distribution(named.name).requires)
        if each.marker and each.marker.evaluate({"extra": min(named.extras)})
    }
    assert set(libraries.split()) <= brought


def test_event_formats(installed, files):
    needs = {"a.aedat4": "faery", "a.es": "faery", "a.h5": "h5py hdf5plugin", "a.mat": "scipy"}
    paths = [files / name for name in ("a.raw", *needs)]
    read, *refusals = installed("snncore").python(READ, *paths).splitlines()
    assert read == "20"
    for line, (name, libraries) in zip(refusals, needs.items(), strict=True):
        assert line.startswith(f"{files / name}: ")
        assert_names_the_command(line, "snncore[formats]", libraries)


def test_morphsnn_s_commands(installed, files):
    augment = ["train", files / "pictures", "--rand-augment=5", "--out=run"]
    cases = [
        (["predict", RUN, files / "a.h5"], "snncore[formats]", "h5py hdf5plugin"),
        (["export", RUN, "--out=a.onnx"], "morphsnn[onnx]", "onnx onnxruntime onnxscript"),
        (["download", "n-mnist", "--out=a"], "morphsnn[datasets]", "tonic"),
        (["download", "cifar10", "--out=a"], "morphsnn[images]", "torchvision"),
        (augment, "morphsnn[images]", "torchvision"),
    ]
    commands = json.dumps([arguments for arguments, *_ in cases], default=str)
    printed = installed("morphsnn").run("python", "-c", FAILING_COMMANDS, commands).stderr
    errors = [line for line in printed.splitlines() if line.startswith("Error: ")]
    for line, (_, extra, libraries) in zip(errors, cases, strict=True):
        assert_names_the_command(line, extra, libraries)


def test_gen1c_s_commands(installed, files):
    done = installed("gen1c-mdd").run("gen1c", "watch", MONITOR, files / "a.aedat4", status=1)
    (line,) = done.stderr.splitlines()
    assert_names_the_command(line, "snncore[formats]", "faery")
