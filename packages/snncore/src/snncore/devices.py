"""Choosing where to compute, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from snncore.errors import InputError
from snncore.launch import this_launch


def choose_device(name: str) -> torch.device:
    """The named device, once it is known to work; "auto" is CUDA if present, else the CPU.

    Under torchrun, a machine's ranks take its GPUs in turn, and each makes its own the current one.
    """
    launch = this_launch()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and launch.by_torchrun and torch.cuda.is_available():
        name = f"cuda:{launch.local_rank % torch.cuda.device_count()}"
    try:
        probe = torch.zeros(1, device=name)
        probe.item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"device {name!r} is not available here; use auto, cpu, or a GPU such as cuda:0"
        ) from error
    if probe.is_cuda and launch.by_torchrun:
        torch.cuda.set_device(probe.device)
    return probe.device


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def without_tf32() -> Iterator[None]:
    """A GPU's convolutions round to 11 bits by default, so other neurons fire than on a CPU."""
    cudnn: Any = torch.backends.cudnn
    # torch refuses to read `allow_tf32` once a caller has switched it off by the newer name.
    if cudnn.conv.fp32_precision != "tf32":
        yield
        return
    cudnn.allow_tf32 = False
    try:
        yield
    finally:
        cudnn.allow_tf32 = True
