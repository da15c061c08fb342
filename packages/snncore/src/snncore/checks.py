"""Checks on the tensors that callers hand to neurons and models."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from snncore.errors import InputError
from snncore.plain import state_dtype


def require_finite(values: Tensor, name: str) -> None:
    """Refuse NaN and infinity.

    Reading a value back would stall an accelerator and cannot be traced. There nothing is
    checked, and the neurons pass NaN on to the output.
    """
    if not values.is_cpu or not is_eager(values):
        return
    values = values.detach()
    if not math.isfinite(values.sum()) and not values.isfinite().all():
        raise InputError(f"{name} hold NaN or infinity; check the data and what computes them")


def live_weight(conv: torch.nn.Conv2d) -> Tensor:
    """The weight of a layer that is never called, and so never runs a hook that would update it."""
    if "weight" in vars(conv) and conv._forward_pre_hooks:
        raise InputError(
            "fused layers cannot run the hooks of torch.nn.utils.prune or weight_norm; "
            "use torch.nn.utils.parametrize"
        )
    return conv.weight


def is_eager(tensor: Tensor) -> bool:
    """Whether the tensor has real memory, outside any tracer, compiler or `torch.func`."""
    return not (
        torch.compiler.is_compiling()
        or type(tensor) not in (Tensor, torch.nn.Parameter)
        or torch.jit.is_tracing()  # type: ignore[attr-defined]
        or torch._C._are_functorch_transforms_active()
    )


def checked_voltage(voltage: Tensor | None, shape: Sequence[int], like: Tensor) -> Tensor | None:
    """The state to go on from, in the precision that `like` needs."""
    if voltage is None:
        return None
    if voltage.shape != tuple(shape):
        raise InputError(
            f"the voltage has shape {tuple(voltage.shape)}, but this input needs {tuple(shape)}; "
            "pass the state of the same stream, or None to start from rest"
        )
    if voltage.device != like.device:
        raise InputError(
            f"the voltage is on {voltage.device} and the input on {like.device}; move one of them"
        )
    return voltage.to(state_dtype(like))
