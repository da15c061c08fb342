"""One step of scale, shift, neuron, pooling and mixing on a strip: one row of pooling windows.

A strip is contiguous in every tensor, and small enough that its voltages stay in cache. The
loops over a window always run 2×2 and skip what lies outside it, so that the compiler unrolls them.
"""

from typing import NamedTuple

from snncore.arithmetic import Dynamics
from snncore.kernels.cpu.lanes import LANES, inlined, multiply_add, spread
from snncore.kernels.cpu.memory import (
    add_to,
    load,
    load_one,
    load_or_zero,
    load_sized,
    store,
    store_sized,
)
from snncore.kernels.cpu.step import step, step_backward


class Strip(NamedTuple):
    """Sizes, and addresses that point at this strip and step.

    In the backward pass, `pooled` and `counts` hold their gradients.
    """

    rows: int
    width: int
    pool: int
    groups: int
    group_channels: int
    currents: int
    current_size: int
    scale: int
    shift: int
    leak: int
    mix: int
    pooled: int
    pooled_size: int
    counts: int


@inlined
def strip_forward(strip: Strip, dynamics: Dynamics, before: int, after: int) -> None:
    """Go from the voltages at `before` to those at `after`. Absent outputs are left out."""
    channels, share = strip.groups * strip.group_channels, spread(1 / strip.pool**2)
    for window in range(-(-strip.width // strip.pool)):
        left = window * strip.pool
        right = min(left + strip.pool, strip.width)
        for offset in range(0, strip.group_channels, LANES):
            count, mixed = strip.group_channels - offset, spread(0)
            for group in range(strip.groups):
                channel = group * strip.group_channels + offset
                scale, shift = load(strip.scale, channel, count), load(strip.shift, channel, count)
                leak, fired = load_one(strip.leak, group), spread(0)
                for row in range(2):
                    for column in (left, left + 1):
                        if row >= strip.rows or column >= right:
                            continue
                        at = (row * strip.width + column) * channels + channel
                        raw = load_sized(strip.currents, strip.current_size, at, count)
                        voltage = load_or_zero(before, at, count)
                        _, spike, voltage = step(voltage, raw * scale + shift, leak, dynamics)
                        store(after, at, count, voltage)
                        fired += spike
                if strip.counts:
                    add_to(strip.counts, channel, count, fired)
                mixed = multiply_add(fired, load_one(strip.mix, group), mixed)
            if strip.pooled and right - left == strip.pool:
                at = window * strip.group_channels + offset
                store_sized(strip.pooled, strip.pooled_size, at, count, mixed * share)


@inlined
def strip_backward(
    strip: Strip,
    dynamics: Dynamics,
    before: int,
    grad_after: int,
    grad_before: int,
    grad_currents: int,
    channel_grads: int,
) -> None:
    """The step's gradients. Those of scale, shift, leak and mix are added to `channel_grads`."""
    channels, share = strip.groups * strip.group_channels, spread(1 / strip.pool**2)
    zero = spread(0)
    for window in range(-(-strip.width // strip.pool)):
        left = window * strip.pool
        right = min(left + strip.pool, strip.width)
        for offset in range(0, strip.group_channels, LANES):
            count, grad_mixed = strip.group_channels - offset, zero
            if strip.pooled and right - left == strip.pool:
                at = window * strip.group_channels + offset
                grad_mixed = load_sized(strip.pooled, strip.pooled_size, at, count) * share
            for group in range(strip.groups):
                channel = group * strip.group_channels + offset
                scale, shift = load(strip.scale, channel, count), load(strip.shift, channel, count)
                leak = load_one(strip.leak, group)
                grad_spike = multiply_add(
                    grad_mixed,
                    load_one(strip.mix, group),
                    load_or_zero(strip.counts, channel, count),
                )
                grad_scale = grad_shift = grad_leaks = fired = zero
                for row in range(2):
                    for column in (left, left + 1):
                        if row >= strip.rows or column >= right:
                            continue
                        at = (row * strip.width + column) * channels + channel
                        raw = load_sized(strip.currents, strip.current_size, at, count)
                        spike, grad_voltage, grad_current, grad_leak = step_backward(
                            load_or_zero(before, at, count),
                            raw * scale + shift,
                            leak,
                            dynamics,
                            zero,
                            grad_spike,
                            load_or_zero(grad_after, at, count),
                        )
                        store(grad_before, at, count, grad_voltage)
                        store_sized(
                            grad_currents, strip.current_size, at, count, grad_current * scale
                        )
                        grad_scale = multiply_add(grad_current, raw, grad_scale)
                        grad_shift += grad_current
                        grad_leaks += grad_leak
                        fired += spike
                add_to(channel_grads, channel, count, grad_scale)
                add_to(channel_grads, channels + channel, count, grad_shift)
                add_to(channel_grads, 2 * channels + channel, count, grad_leaks)
                add_to(channel_grads, 3 * channels + channel, count, fired * grad_mixed)
