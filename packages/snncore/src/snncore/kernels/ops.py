"""The kernels, as `torch.library` operators.

Each one writes to contiguous tensors that its caller made. So shapes are worked out once for all
devices, and a device's subpackage holds a function of the same name with nothing but the loops.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

from snncore.kernels.choice import FUSED_DTYPES

_library = torch.library.Library("snncore", "DEF")


def contiguous(tensor: Tensor | None) -> Tensor | None:
    return None if tensor is None else tensor.contiguous()


@cache
def _loops(device_type: str, name: str) -> Any:
    return getattr(import_module(f"snncore.kernels.{device_type}"), name)


def _define(name: str, inputs: str, outputs: str) -> Callable[..., None]:
    """Register a kernel. `outputs` are the names of the tensors it fills; "?" marks optional."""

    def run(*arguments: Any) -> None:
        _loops(arguments[0].device.type, name)(*arguments)

    filled = ", ".join(
        f"Tensor(out{index}!){'?' * output.endswith('?')} {output.rstrip('?')}"
        for index, output in enumerate(outputs.split())
    )
    _library.define(f"{name}({inputs}, {filled}) -> ()", tags=torch.Tag.needs_exact_strides)
    for device_type in FUSED_DTYPES:
        _library.impl(name, run, device_type.upper())
    _library.impl(name, lambda *arguments: None, "Meta")
    operator = getattr(torch.ops.snncore, name).default

    def call(*arguments: Any) -> None:
        # The dispatcher costs more than a small kernel, and only the compiler needs it.
        (operator if torch.compiler.is_compiling() else run)(*arguments)

    return call


_NEURON = "Tensor currents, Tensor leak, Tensor? voltage, float[] dynamics, bool after_reset"
_FIRE_POOL = (
    "Tensor source, Tensor? filters, Tensor scale, Tensor shift, Tensor leak, Tensor mix, "
    "Tensor? voltage, float[] dynamics, int pool"
)

neuron_forward = _define("neuron_forward", _NEURON, "spikes final membranes?")
neuron_backward = _define(
    "neuron_backward",
    f"{_NEURON}, Tensor? grad_spikes, Tensor? grad_final, Tensor? grad_membranes",
    "grad_currents grad_leak grad_voltage?",
)
fire_pool_forward = _define("fire_pool_forward", _FIRE_POOL, "pooled counts final?")
fire_pool_backward = _define(
    "fire_pool_backward",
    f"{_FIRE_POOL}, Tensor? grad_pooled, Tensor? grad_counts, Tensor? grad_final",
    "grad_source_or_filters channel_grads grad_voltage?",
)
moments_forward = _define("moments_forward", "Tensor currents", "mean variance")
moments_backward = _define(
    "moments_backward",
    "Tensor currents, Tensor mean, Tensor grad_mean, Tensor grad_variance",
    "grad_currents",
)
patch_moments = _define("patch_moments", "Tensor images", "sums products")
