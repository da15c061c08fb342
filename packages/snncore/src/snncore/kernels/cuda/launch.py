"""Starting a Triton kernel."""

from typing import Any

import torch


def launch(kernel: Any, grid: tuple[int, ...], *arguments: Any, **options: Any) -> None:
    """Run on the GPU of the first argument, which need not be the current one."""
    with torch.cuda.device_of(arguments[0]):
        # Unfused, each operation rounds as PyTorch's does, so both fire on the same inputs.
        kernel[grid](*arguments, enable_fp_fusion=False, **options)
