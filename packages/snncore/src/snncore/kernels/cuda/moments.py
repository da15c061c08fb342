"""Each frame's mean and variance by channel, and their gradient."""

import triton
import triton.language as tl
from torch import Tensor

from snncore.kernels.cuda.launch import launch
from snncore.kernels.cuda.step import load


def moments_forward(currents: Tensor, mean: Tensor, variance: Tensor) -> None:
    steps, batch, height, width, channels = currents.shape
    pixels, lanes = height * width, 16
    rows = min(512, triton.next_power_of_2(pixels))
    grid = (steps * batch, triton.cdiv(channels, lanes))
    launch(_forward, grid, currents, mean, variance, pixels, channels, rows, lanes, num_warps=8)


def moments_backward(currents: Tensor, mean: Tensor, *grads: Tensor) -> None:
    """Add what comes through the mean and the variance to the currents' gradient."""
    steps, batch, height, width, channels = currents.shape
    pixels, rows, lanes = height * width, 64, 32
    grid = (steps * batch * triton.cdiv(pixels, rows), triton.cdiv(channels, lanes))
    launch(_backward, grid, currents, mean, *grads, pixels, channels, rows, lanes)


@triton.jit
def _forward(
    currents: tl.tensor,
    means: tl.tensor,
    variances: tl.tensor,
    pixels: tl.tensor,
    channels: tl.tensor,
    rows: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    frame = tl.program_id(0).to(tl.int64)
    channel = tl.program_id(1) * lanes + tl.arange(0, lanes)
    own = channel < channels
    currents += frame * pixels * channels
    # Sums are taken around the middle pixel's value, so a large mean costs no precision.
    pivot = load(currents, pixels // 2 * channels + channel, own)
    sums, squares = tl.zeros((rows, lanes), tl.float32), tl.zeros((rows, lanes), tl.float32)
    for first in range(0, pixels, rows):
        pixel = first + tl.arange(0, rows)[:, None]
        inside = (pixel < pixels) & own[None, :]
        values = load(currents, pixel * channels + channel[None, :], inside)
        offset = tl.where(inside, values - pivot[None, :], 0.0)
        sums += offset
        squares += offset * offset
    mean_offset = tl.sum(sums, 0) / pixels
    variance = tl.sum(squares, 0) / pixels - mean_offset * mean_offset
    tl.store(means + frame * channels + channel, mean_offset + pivot, own)
    tl.store(variances + frame * channels + channel, tl.maximum(variance, 0.0), own)


@triton.jit
def _backward(
    currents: tl.tensor,
    means: tl.tensor,
    grad_means: tl.tensor,
    grad_variances: tl.tensor,
    grad_currents: tl.tensor,
    pixels: tl.tensor,
    channels: tl.tensor,
    rows: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    tiles = tl.cdiv(pixels, rows)
    frame = (tl.program_id(0) // tiles).to(tl.int64)
    pixel = tl.program_id(0) % tiles * rows + tl.arange(0, rows)[:, None]
    channel = tl.program_id(1) * lanes + tl.arange(0, lanes)[None, :]
    by_frame, own = frame * channels + channel, channel < channels
    at, inside = (frame * pixels + pixel) * channels + channel, (pixel < pixels) & own
    centred = load(currents, at, inside) - load(means, by_frame, own)
    pull = 2 * centred * load(grad_variances, by_frame, own) + load(grad_means, by_frame, own)
    tl.store(grad_currents + at, load(grad_currents, at, inside) + pull / pixels, inside)
