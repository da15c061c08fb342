"""Norm, neuron and pooling as functions, for layers that arrange them in their own way.

Feature maps here are [T, B, H, W, C]: what `convolve` returns and the kernels read.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from snncore import plain
from snncore.arithmetic import Dynamics
from snncore.checks import checked_voltage
from snncore.errors import InputError
from snncore.kernels import conv, fire_pool, moments
from snncore.kernels.choice import fusable
from snncore.norms import Moments


class Fired(NamedTuple):
    """What `fire_and_pool` returns.

    Attributes:
        pooled: Spikes, averaged over each window and mixed over groups: [T, B, H/p, W/p, C].
        rates: Each channel's mean firing over the frame: [T, B, G * C].
        voltage: The state to go on from, [B, H, W, G * C], if it was asked for.
    """

    pooled: Tensor
    rates: Tensor
    voltage: Tensor | None


def check_pool(pool: int) -> None:
    if pool not in (1, 2):
        raise InputError(f"pool is {pool}; use 1 or 2")


def convolve(maps: Tensor, weight: Tensor) -> Tensor:
    """One 3×3 convolution with padding 1, over all steps and samples."""
    frames = maps.flatten(0, 1).permute(0, 3, 1, 2)
    weight = weight.contiguous(memory_format=torch.channels_last)
    currents = conv.convolve(frames, weight)
    return currents.permute(0, 2, 3, 1).view(*maps.shape[:-1], weight.shape[0])


def split_with_moments(currents: Tensor, steps: int) -> tuple[Sequence[Tensor], Moments]:
    """Runs of `steps` steps, and each frame's mean and variance by channel, [T, B, C].

    Go on with the runs and not with `currents`: then their gradients and those of the moments
    are joined in a single pass.
    """
    if fusable(currents):
        return moments.split_with_moments(currents, steps)
    return currents.split(steps), plain.frame_moments(currents)


def fire_and_pool(
    currents: Tensor,
    scale: Tensor,
    shift: Tensor,
    leak: Tensor,
    dynamics: Dynamics,
    *,
    mix: Tensor | None = None,
    pool: int = 1,
    voltage: Tensor | None = None,
    keep_voltage: bool = False,
) -> Fired:
    """Scale and shift currents, run neurons on them, and pool and mix the spikes, in one pass.

    Args:
        currents: [T, B, H, W, G * C], for G groups of C channels.
        scale, shift: [T or 1, B or 1, G * C].
        leak: Each group's 1 / tau, [G].
        mix: Each group's weight in the output, [G]. Ones, unless given.
        pool: The side of the averaging window, 1 or 2. An odd edge is left out of `pooled`.
        voltage: The state to start from; None is rest.
    """
    channels = currents.shape[-1]
    check_pool(pool)
    if leak.ndim != 1 or channels % leak.shape[0] or (mix is not None and mix.shape != leak.shape):
        raise InputError(f"leak and mix need one value for each equal group of {channels} channels")
    voltage = checked_voltage(voltage, currents.shape[1:], currents)
    if mix is None:
        mix = torch.ones_like(leak)
    arguments = (currents, scale, shift, leak, mix, voltage, dynamics, pool)
    if fusable(currents, scale, shift, leak, mix):
        return Fired(*fire_pool.fire_and_pool(*arguments, keep_voltage=keep_voltage))
    pooled, rates, voltage = plain.fire_and_pool(*arguments)
    return Fired(pooled, rates, voltage if keep_voltage else None)
