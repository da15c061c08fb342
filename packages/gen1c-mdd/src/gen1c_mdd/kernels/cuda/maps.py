"""Moment maps: making them over time, and pooling and comparing them over space.

Every variance is measured from one of its own values, so whatever is flat gives exactly zero.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from gen1c_mdd.descriptors.summary import VARIANCE_FLOOR, Size
from snncore.kernels.cuda.launch import launch
from snncore.kernels.cuda.step import load

TILE_ELEMENTS = 512


def _tile(lanes: int, most: int) -> tuple[int, int]:
    """The rows and lanes of a tile."""
    lanes = min(triton.next_power_of_2(lanes), most)
    return TILE_ELEMENTS // lanes, lanes


def moment_maps(membranes: Tensor) -> tuple[Tensor, Tensor]:
    """Mean and variance maps `[n, 2, H, W, C]` and the pooled kurtosis `[n, C]` (Eqs. 1 and 2)."""
    frames, steps, channels, height, width = membranes.shape
    membranes = membranes.flatten(3)
    rows, lanes = _tile(channels, 64 if membranes.stride(2) == 1 else 16)
    grid = (triton.cdiv(height * width, rows), triton.cdiv(channels, lanes), frames)
    maps = membranes.new_empty((frames, 2, height, width, channels), dtype=torch.float32)
    kurtoses = maps.new_empty((frames, grid[0], channels))
    sizes = (*membranes.stride(), height * width, channels, steps, rows, lanes)
    launch(_moment_maps, grid, membranes, maps, kurtoses, VARIANCE_FLOOR, *sizes)
    return maps, kurtoses.sum(1) / (height * width) - 3


def pool(means: Tensor, variances: Tensor | None, spans: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and variance `[n, 2, S, X]` of each span of the rows of `[n, 2, L, X]`.

    `spans` holds each first row and length. With `variances`, each row stands for as many values.
    """
    frames, _, length, inner = means.shape
    rows, lanes = _tile(inner, TILE_ELEMENTS)
    pooled = means.new_empty((2, frames, 2, len(spans), inner)).unbind()
    grid = (triton.cdiv(inner, lanes), triton.cdiv(len(spans), rows), 2 * frames)
    launch(_pool, grid, means, variances, spans, *pooled, length, inner, len(spans), rows, lanes)
    return pooled[0], pooled[1]


def contrast(maps: Tensor, inverse_variances: Tensor, valid: Size) -> Tensor:
    """The C maps `[n, 2, (h - 2)(w - 2)]`: each 3×3 window's largest ratio of deviations."""
    frames, _, height, width, channels = maps.shape
    locations = max(valid[0] - 2, 0) * max(valid[1] - 2, 0)
    ratios = maps.new_empty((frames, 2, locations))
    if locations:
        rows, lanes = _tile(channels, 32)
        sizes = (height * width, width, valid[1] - 2, locations, channels, rows, lanes)
        grid = (triton.cdiv(locations, rows), 2 * frames)
        launch(_contrast, grid, maps, inverse_variances, ratios, *sizes)
    return ratios


@triton.jit
def _moment_maps(
    membranes: tl.tensor,
    maps: tl.tensor,
    kurtoses: tl.tensor,
    floor: tl.tensor,
    frame_stride: tl.tensor,
    step_stride: tl.tensor,
    channel_stride: tl.tensor,
    pixel_stride: tl.tensor,
    pixels: tl.tensor,
    channels: tl.tensor,
    steps: tl.constexpr,
    rows: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    frame = tl.program_id(2).to(tl.int64)
    pixel = tl.program_id(0).to(tl.int64) * rows + tl.arange(0, rows)[:, None]
    channel = tl.program_id(1).to(tl.int64) * lanes + tl.arange(0, lanes)[None, :]
    inside = (pixel < pixels) & (channel < channels)
    start = frame * frame_stride + pixel * pixel_stride + channel * channel_stride
    first, total, at = load(membranes, start, inside), tl.zeros((rows, lanes), tl.float32), start
    # Unrolled, a frame's ten steps are read once for both loops.
    for _ in tl.range(steps, loop_unroll_factor=10):
        total += load(membranes, at, inside) - first
        at += step_stride
    mean, at = first + total * (1 / steps), start
    second, fourth = tl.zeros((rows, lanes), tl.float32), tl.zeros((rows, lanes), tl.float32)
    for _ in tl.range(steps, loop_unroll_factor=10):
        deviation = load(membranes, at, inside) - mean
        square = deviation * deviation
        second += square
        fourth += square * square
        at += step_stride
    variance = tl.maximum(second * (1 / steps), floor)
    own = (2 * frame * pixels + pixel) * channels + channel
    tl.store(maps + own, mean, inside)
    tl.store(maps + own + pixels * channels, variance, inside)
    kurtosis = tl.sum(fourth * (1 / steps) / (variance * variance), 0, keep_dims=True)
    tile = frame * tl.num_programs(0) + tl.program_id(0)
    tl.store(kurtoses + tile * channels + channel, kurtosis, channel < channels)


@triton.jit
def _pool(
    means: tl.tensor,
    variances: tl.tensor,
    spans: tl.tensor,
    pooled_means: tl.tensor,
    pooled_variances: tl.tensor,
    length: tl.tensor,
    inner: tl.tensor,
    count: tl.tensor,
    rows: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    plane = tl.program_id(2).to(tl.int64)
    span = tl.program_id(1) * rows + tl.arange(0, rows)[:, None]
    lane = tl.program_id(0) * lanes + tl.arange(0, lanes)[None, :]
    own = (span < count) & (lane < inner)
    first = tl.load(spans + 2 * span, span < count, 0)
    size = tl.load(spans + 2 * span + 1, span < count, 1)
    at = (plane * length + first) * inner + lane
    pivot = load(means, at, own)
    mean, scatter = tl.zeros((rows, lanes), tl.float32), tl.zeros((rows, lanes), tl.float32)
    for index in tl.range(tl.max(size), loop_unroll_factor=4):  # Welford's update
        inside = own & (index < size)
        value = load(means, at, inside) - pivot
        change = tl.where(inside, value - mean, 0.0)
        mean += change * (1.0 / (index + 1))
        scatter += change * (value - mean) + load(variances, at, inside)
        at += inner
    at = (plane * count + span) * inner + lane
    tl.store(pooled_means + at, pivot + mean, own)
    tl.store(pooled_variances + at, scatter / size, own)


@triton.jit
def _contrast(
    maps: tl.tensor,
    inverse_variances: tl.tensor,
    ratios: tl.tensor,
    pixels: tl.tensor,
    width: tl.tensor,
    across: tl.tensor,
    locations: tl.tensor,
    channels: tl.tensor,
    rows: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    plane = tl.program_id(1).to(tl.int64)
    location = tl.program_id(0) * rows + tl.arange(0, rows)[:, None]
    corner = plane * pixels + location // across * width + location % across
    largest = tl.zeros((rows, lanes), tl.float32)
    for first in range(0, channels, lanes):
        channel = first + tl.arange(0, lanes)[None, :]
        inside = (location < locations) & (channel < channels)
        pivot = load(maps, corner * channels + channel, inside)
        total, squares = tl.zeros((rows, lanes), tl.float32), tl.zeros((rows, lanes), tl.float32)
        for cell in tl.static_range(1, 9):
            at = (corner + cell // 3 * width + cell % 3) * channels + channel
            deviation = load(maps, at, inside) - pivot
            total += deviation
            squares += deviation * deviation
        inverse = load(inverse_variances, plane * channels + channel, channel < channels)
        largest = tl.maximum(largest, (9 * squares - total * total) * inverse)
    ratio = tl.sqrt_rn(tl.max(largest, 1, keep_dims=True) * (1 / 81))
    tl.store(ratios + plane * locations + location, ratio, location < locations)
