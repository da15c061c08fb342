"""Machines whose GPU or memory cannot do all that is asked."""

import mmap
import runpy
from functools import partial

import numpy as np
import pytest
import torch

from snncore.app import command
from snncore.kernels import choice


@pytest.mark.parametrize("has_compiler", [True, False])
def test_a_gpu_takes_the_kernels_only_if_triton_has_a_compiler(monkeypatch, tmp_path, has_compiler):
    pytest.importorskip("triton")
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "gcc").touch(0o755 if has_compiler else 0o644)
    assert ("cuda" in runpy.run_path(choice.__file__)["FUSED_DTYPES"]) == has_compiler


def run_raising(error):
    app = command.new_app("")

    @app.command()
    def work(size: int):
        raise error

    command.run(app, "tool", ["1"])


@pytest.mark.parametrize("allocate", [bytearray, np.empty, torch.empty, partial(mmap.mmap, -1)])
def test_a_full_host_is_one_line(allocate, capsys):
    with pytest.raises((MemoryError, RuntimeError, OSError)) as shortage:
        allocate(2**58)
    with pytest.raises(SystemExit, match="1"):
        run_raising(shortage.value)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Error: the computer's memory is full")


def test_a_full_gpu_is_one_line_and_other_faults_are_not_hidden(capsys):
    with pytest.raises(SystemExit, match="1"):
        run_raising(torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"))
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Error: the GPU's memory is full")
    with pytest.raises(RuntimeError, match="a fault"):
        run_raising(RuntimeError("a fault"))
