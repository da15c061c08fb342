"""Norm, neuron and pooling. A program takes a tile of one sample through all steps.

A tile's axes are [windows, pixels of a window, groups, channels of a group].
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from snncore.kernels.cuda.launch import launch
from snncore.kernels.cuda.step import constants, load, step, step_backward, store

TILE_ELEMENTS = 2048


class _Layout(NamedTuple):
    """What a kernel is compiled for. The last three are the tile's sides, powers of two."""

    groups: int
    group_channels: int
    pool: int
    tile_windows: int
    tile_groups: int
    tile_channels: int


def _plan(currents: Tensor, mix: Tensor, pool: int) -> tuple[int, tuple[int, int], Sequence[Any]]:
    """The tiles in a frame, the grid, and the sizes that both kernels take."""
    steps, batch, height, width, channels = currents.shape
    groups, group_channels = len(mix), channels // len(mix)
    tile_groups = triton.next_power_of_2(groups)
    tile_channels = min(triton.next_power_of_2(group_channels), 32 if tile_groups <= 2 else 16)
    tile_windows = max(1, TILE_ELEMENTS // (pool * pool * tile_groups * tile_channels))
    layout = _Layout(groups, group_channels, pool, tile_windows, tile_groups, tile_channels)
    tiles = triton.cdiv(triton.cdiv(height, pool) * triton.cdiv(width, pool), tile_windows)
    grid = (batch * tiles, triton.cdiv(group_channels, tile_channels))
    return tiles, grid, (steps, batch, height, width, tiles, layout)


def fire_pool_forward(currents: Tensor, filters: None, *arguments: Any) -> None:
    scale, shift, leak, mix, voltage, dynamics, pool, pooled, counts, final = arguments
    tiles, grid, sizes = _plan(currents, mix, pool)
    tile_counts = counts.new_empty((tiles, *counts.shape))
    tensors = (currents, scale, shift, leak, mix, voltage, pooled, tile_counts, final)
    launch(_forward, grid, *tensors, *sizes, constants(dynamics))
    torch.sum(tile_counts, 0, out=counts)


def fire_pool_backward(currents: Tensor, filters: None, *arguments: Any) -> None:
    scale, shift, leak, mix, voltage, dynamics, pool, *grads, channel_grads, grad_voltage = (
        arguments
    )
    tiles, grid, sizes = _plan(currents, mix, pool)
    history = scale.new_empty(currents.shape) if len(currents) > 1 else None
    tile_grads = scale.new_empty((tiles, *channel_grads.shape))
    tensors = (
        currents,
        scale,
        shift,
        leak,
        mix,
        voltage,
        *grads,
        tile_grads,
        grad_voltage,
        history,
    )
    launch(_backward, grid, *tensors, *sizes, constants(dynamics), num_warps=8)
    torch.sum(tile_grads, 0, out=channel_grads)


@triton.jit
def _tile(
    leaks: tl.tensor,
    mixes: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    tiles: tl.tensor,
    layout: tl.constexpr,
) -> Any:
    """Offsets within a frame, with their masks: by neuron, by channel and by pooled output."""
    window = tl.program_id(0) % tiles * layout.tile_windows
    window += tl.arange(0, layout.tile_windows)[:, None, None, None]
    pixel = tl.arange(0, layout.pool * layout.pool)[None, :, None, None]
    group = tl.arange(0, layout.tile_groups)[None, None, :, None]
    lane = tl.program_id(1) * layout.tile_channels
    lane += tl.arange(0, layout.tile_channels)[None, None, None, :]
    across = tl.cdiv(width, layout.pool)
    pooled_row, pooled_column = window // across, window % across
    row = pooled_row * layout.pool + pixel // layout.pool
    column = pooled_column * layout.pool + pixel % layout.pool
    channel = group * layout.group_channels + lane
    has_channel = (group < layout.groups) & (lane < layout.group_channels)
    neuron = (row * width + column) * (layout.groups * layout.group_channels) + channel
    has_neuron = (row < height) & (column < width) & has_channel
    output = (pooled_row * (width // layout.pool) + pooled_column) * layout.group_channels + lane
    has_output = (pooled_row < height // layout.pool) & (pooled_column < width // layout.pool)
    has_output &= lane < layout.group_channels
    leak, mix = load(leaks, group, group < layout.groups), load(mixes, group, group < layout.groups)
    return neuron, has_neuron, channel, has_channel, output, has_output, leak, mix


@triton.jit
def _frame_sizes(height: tl.tensor, width: tl.tensor, layout: tl.constexpr) -> Any:
    """The channels, the neurons and the pooled outputs of one frame."""
    channels = layout.groups * layout.group_channels
    outputs = (height // layout.pool) * (width // layout.pool) * layout.group_channels
    return channels, height * width * channels, outputs


@triton.jit
def _over_pixels(values: tl.tensor) -> Any:
    return tl.sum(tl.sum(values, 1, keep_dims=True), 0, keep_dims=True)


@triton.jit
def _forward(
    currents: tl.tensor,
    scales: tl.tensor,
    shifts: tl.tensor,
    leaks: tl.tensor,
    mixes: tl.tensor,
    initial: tl.tensor,
    pooled: tl.tensor,
    counts: tl.tensor,
    final: tl.tensor,
    steps: tl.tensor,
    batch: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    tiles: tl.tensor,
    layout: tl.constexpr,
    dynamics: tl.constexpr,
) -> None:
    neuron, has_neuron, channel, has_channel, output, has_output, leak, mix = _tile(
        leaks, mixes, height, width, tiles, layout
    )
    channels, neurons, outputs = _frame_sizes(height, width, layout)
    sample, tile = (tl.program_id(0) // tiles).to(tl.int64), (tl.program_id(0) % tiles).to(tl.int64)
    voltage = load(initial, sample * neurons + neuron, has_neuron)
    for t in range(steps):
        frame = t * batch + sample
        current = load(currents + frame * neurons, neuron, has_neuron)
        current *= load(scales + frame * channels, channel, has_channel)
        current += load(shifts + frame * channels, channel, has_channel)
        _, spike, voltage = step(voltage, current, leak, dynamics)
        fired = tl.sum(tl.where(has_neuron, spike, 0.0), 1, keep_dims=True)
        mixed = tl.sum(fired * mix, 2, keep_dims=True) / (layout.pool * layout.pool)
        store(pooled + frame * outputs, output, has_output, mixed)
        own_counts = counts + (tile * steps * batch + frame) * channels
        store(own_counts, channel, has_channel, tl.sum(fired, 0, keep_dims=True))
    store(final, sample * neurons + neuron, has_neuron, voltage)


@triton.jit
def _backward(
    currents: tl.tensor,
    scales: tl.tensor,
    shifts: tl.tensor,
    leaks: tl.tensor,
    mixes: tl.tensor,
    initial: tl.tensor,
    grad_pooled: tl.tensor,
    grad_counts: tl.tensor,
    grad_final: tl.tensor,
    grad_currents: tl.tensor,
    channel_grads: tl.tensor,
    grad_initial: tl.tensor,
    history: tl.tensor,
    steps: tl.tensor,
    batch: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    tiles: tl.tensor,
    layout: tl.constexpr,
    dynamics: tl.constexpr,
) -> None:
    neuron, has_neuron, channel, has_channel, output, has_output, leak, mix = _tile(
        leaks, mixes, height, width, tiles, layout
    )
    channels, neurons, outputs = _frame_sizes(height, width, layout)
    sample, tile = (tl.program_id(0) // tiles).to(tl.int64), (tl.program_id(0) % tiles).to(tl.int64)
    voltage = load(initial, sample * neurons + neuron, has_neuron)
    if history is not None:
        for t in range(steps - 1):
            frame = t * batch + sample
            store(history + frame * neurons, neuron, has_neuron, voltage)
            current = load(currents + frame * neurons, neuron, has_neuron)
            current *= load(scales + frame * channels, channel, has_channel)
            current += load(shifts + frame * channels, channel, has_channel)
            voltage = step(voltage, current, leak, dynamics)[2]
        tl.debug_barrier()  # Another thread may read what this one wrote.
    grad_voltage = load(grad_final, sample * neurons + neuron, has_neuron)
    for back in range(steps):
        frame = (steps - 1 - back) * batch + sample
        if back:
            voltage = load(history, frame * neurons + neuron, has_neuron)
        raw = load(currents + frame * neurons, neuron, has_neuron)
        scale = load(scales + frame * channels, channel, has_channel)
        current = raw * scale + load(shifts + frame * channels, channel, has_channel)
        grad_mixed = load(grad_pooled, frame * outputs + output, has_output)
        grad_mixed /= layout.pool * layout.pool
        grad_spike = grad_mixed * mix + load(grad_counts, frame * channels + channel, has_channel)
        grad_spike = tl.where(has_neuron, grad_spike, 0.0)
        spike, grad_voltage, grad_current, grad_leak = step_backward(
            voltage, current, leak, dynamics, 0.0, grad_spike, grad_voltage
        )
        store(grad_currents + frame * neurons, neuron, has_neuron, grad_current * scale)
        own = channel_grads + (tile * steps * batch + frame) * 4 * channels
        store(own, channel, has_channel, _over_pixels(grad_current * raw))
        store(own + channels, channel, has_channel, _over_pixels(grad_current))
        store(own + 2 * channels, channel, has_channel, _over_pixels(grad_leak))
        store(own + 3 * channels, channel, has_channel, _over_pixels(spike * grad_mixed))
    store(grad_initial, sample * neurons + neuron, has_neuron, grad_voltage)
