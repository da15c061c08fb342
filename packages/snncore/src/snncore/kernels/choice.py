"""Whether a tensor takes the fused path or the plain one."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from shutil import which

import torch
from torch import Tensor

from snncore.checks import is_eager

FUSED_DTYPES: dict[str, tuple[torch.dtype, ...]] = {"cpu": (torch.float32, torch.bfloat16)}
# Triton comes with torch's CUDA builds for Linux, and needs a C compiler to start a kernel.
# Without either, a GPU takes the plain path.
if find_spec("triton") and ("CC" in os.environ or which("gcc") or which("clang")):
    FUSED_DTYPES["cuda"] = (torch.float32, torch.bfloat16, torch.float16)


class _Switch(threading.local):
    plain = False


_switch = _Switch()


@contextmanager
def plain_path() -> Iterator[None]:
    """Run this thread's neurons and layers as ordinary PyTorch operations, with no kernels."""
    before, _switch.plain = _switch.plain, True
    try:
        yield
    finally:
        _switch.plain = before


def fusable(currents: Tensor, *others: Tensor) -> bool:
    """Whether a kernel can take `currents`, together with the float32 tensors `others`."""
    device = currents.device
    return (
        not _switch.plain
        and currents.dtype in FUSED_DTYPES.get(device.type, ())
        and currents.numel() > 0
        and all(other.dtype == torch.float32 and other.device == device for other in others)
        and (is_eager(currents) or _is_compiled_to_run())
    )


def takes_triton(fused: Tensor) -> bool:
    """Whether the kernels for a fusable tensor are Triton's, and not Numba's."""
    return fused.is_cuda


def _is_compiled_to_run() -> bool:
    """An exported graph has to run without this package, so it gets the plain path."""
    return torch.compiler.is_compiling() and not torch.compiler.is_exporting()
