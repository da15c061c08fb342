"""The plain path: short PyTorch code that specifies what the fused kernels compute.

It also serves float64, devices without kernels, `torch.func` and export.
"""

import math

import torch
from torch import Tensor

from snncore.arithmetic import Dynamics, charge, fire, reset
from snncore.norms import Moments


def state_dtype(currents: Tensor) -> torch.dtype:
    """Voltages and statistics are at least float32: 16 bits would swallow small inputs."""
    return torch.float64 if currents.dtype == torch.float64 else torch.float32


def run_neurons(
    currents: Tensor,
    leak: Tensor,
    voltage: Tensor | None,
    dynamics: Dynamics,
    record: str | None = None,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """Spikes, the final voltage, and the membranes "before_reset" or "after_reset" if asked."""
    steps = currents.to(state_dtype(currents)).unbind()
    if voltage is None:
        voltage = torch.zeros_like(steps[0])
    spikes, membranes = [], []
    for current in steps:
        membrane = charge(voltage, current, leak, dynamics.decay_input)
        spike = _spike(membrane, dynamics)
        trigger = spike.detach() if dynamics.detach_reset else spike
        voltage = reset(membrane, trigger, dynamics.subtract, dynamics.reset_by)
        spikes.append(spike.to(currents.dtype))
        if record:
            membranes.append(voltage if record == "after_reset" else membrane)
    return torch.stack(spikes), voltage, torch.stack(membranes) if record else None


def _spike(membrane: Tensor, dynamics: Dynamics) -> Tensor:
    spike: Tensor = fire(membrane.detach(), dynamics.threshold)
    is_recorded = torch.compiler.is_exporting() or torch.jit.is_tracing()  # type: ignore[attr-defined]
    if is_recorded and not torch.is_grad_enabled():
        return spike  # A graph for inference would compute the rest for nothing.
    excess = (membrane - dynamics.threshold) * dynamics.steepness
    smooth = torch.atan(excess * (math.pi / 2)) / math.pi if dynamics.arctan else excess.sigmoid()
    # Adds exactly zero, and gives the spike every derivative of the smooth step.
    return spike + (smooth - smooth.detach())


def fire_and_pool(
    currents: Tensor,
    scale: Tensor,
    shift: Tensor,
    leak: Tensor,
    mix: Tensor,
    voltage: Tensor | None,
    dynamics: Dynamics,
    pool: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """See `snncore.functional.fire_and_pool`."""
    steps, batch, height, width, channels = currents.shape
    groups = mix.shape[0]
    normed = currents * scale[:, :, None, None] + shift[:, :, None, None]
    leaks = leak[:, None].expand(groups, channels // groups).flatten()
    spikes, voltage, _ = run_neurons(normed, leaks, voltage, dynamics)
    rows, columns = height // pool, width // pool
    windows = spikes[:, :, : rows * pool, : columns * pool].reshape(
        steps, batch, rows, pool, columns, pool, groups, -1
    )
    pooled = (windows.mean((3, 5)) * mix[:, None]).sum(-2)
    return pooled.to(currents.dtype), spikes.mean((2, 3)), voltage


def frame_moments(currents: Tensor) -> Moments:
    """The mean and variance over each frame's pixels: [T, B, H, W, C] to two [T, B, C]."""
    variance, mean = torch.var_mean(currents.to(state_dtype(currents)), (2, 3), correction=0)
    return Moments(mean, variance)
