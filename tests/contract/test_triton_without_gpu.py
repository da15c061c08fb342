"""The GPU kernels on a machine without one: run in Triton's interpreter, and compiled for GPUs."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from snncore import PLIF, SpikingConv2d
from snncore.kernels import ops

triton = pytest.importorskip("triton")
LEAST_PASSED = {
    "snncore/kernels/test_fused_against_plain.py": 31,
    "gen1c_mdd/test_descriptors.py": 20,
    "gen1c_mdd/test_front_end.py": 2,
}


@pytest.mark.skipif(
    triton.__version__.startswith("3.6."), reason="this interpreter's loops fail on current NumPy"
)
def test_kernels_agree_with_the_plain_path_in_the_interpreter():
    chosen = ["-k", "cuda and (each_device or not test_front_end)", *LEAST_PASSED]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-rpfE", "-p", "no:cacheprovider", *chosen],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"TRITON_INTERPRET": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    for file, least in LEAST_PASSED.items():
        assert done.stdout.count(f"PASSED {file}::") >= least


@pytest.mark.parametrize(("capability", "dtype"), [(80, torch.float32), (90, torch.bfloat16)])
def test_kernels_compile(monkeypatch, capability, dtype):
    from triton.backends.compiler import GPUTarget
    from triton.runtime.driver import driver

    from gen1c_mdd.kernels.cuda import block, maps, membranes
    from snncore.kernels import cuda

    class AbsentGpu:
        def get_current_target(self):
            return GPUTarget("cuda", capability, 32)

        def get_current_device(self):
            return f"sm_{capability}"

        def get_current_stream(self, device):
            return 0

    binaries = {}

    def compile_only(kernel, grid, *arguments, **options):
        binaries[kernel] = kernel.warmup(*arguments, grid=grid, **options).asm["cubin"]

    monkeypatch.setattr(driver, "_active", AbsentGpu())
    monkeypatch.setattr(ops, "_loops", lambda device_type, name: getattr(cuda, name))
    for module in (cuda.neuron, cuda.fire_pool, cuda.moments, block, maps):
        monkeypatch.setattr(module, "launch", compile_only)
    monkeypatch.setattr("snncore.neurons.require_finite", lambda *arguments: None)
    frames = torch.ones(3, 2, 8, 6, 6, dtype=dtype, requires_grad=True)
    (PLIF()(frames).sum() + SpikingConv2d(8, 32, pool=2).to(dtype)(frames).sum()).backward()
    weights = np.ones((128, 64, 3, 3), np.float32), np.ones(128, np.float32)
    layer = block.TiledBlock(*weights, 2, (True, 0.5, PLIF().dynamics), (16, 16), "cpu")
    spikes = torch.ones(1, 10, 16, 16, 64, dtype=torch.float16).permute(0, 1, 4, 2, 3)
    membranes.summary_tensors(layer(spikes)[0].to(dtype), (8, 8))
    assert len(binaries) == 10
    assert all(binary.startswith(b"\x7fELF") for binary in binaries.values())
