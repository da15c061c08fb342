"""Each frame's mean and variance by channel, and their gradient. A task is one frame."""

from typing import NamedTuple

from torch import Tensor

from snncore.kernels.cpu.lanes import LANES, multiply_add, spread
from snncore.kernels.cpu.memory import (
    add_to,
    address,
    load,
    load_sized,
    moved,
    store,
    store_sized,
)
from snncore.kernels.cpu.threads import thread_count, threaded

# Pixels that are summed in registers before they join the frame's total.
RUN = 32


class _Frames(NamedTuple):
    pixels: int
    channels: int
    size: int
    currents: int
    mean: int


def _frames(currents: Tensor, mean: Tensor) -> _Frames:
    _, _, height, width, channels = currents.shape
    return _Frames(
        height * width, channels, currents.element_size(), address(currents), address(mean)
    )


def moments_forward(currents: Tensor, mean: Tensor, variance: Tensor) -> None:
    frames = currents.shape[0] * currents.shape[1]
    threads = thread_count(frames, currents.numel())
    _forward(_frames(currents, mean), address(variance), frames, threads)


def moments_backward(currents: Tensor, mean: Tensor, *grads: Tensor) -> None:
    """Add what comes through the mean and the variance to the currents' gradient."""
    frames = currents.shape[0] * currents.shape[1]
    threads = thread_count(frames, currents.numel())
    _backward(_frames(currents, mean), tuple(map(address, grads)), frames, threads)


def _measure_frame(job: _Frames, variance: int, frame: int, thread: int) -> None:
    channels, size = job.channels, job.size
    currents = moved(job.currents, frame * job.pixels * channels, size)
    # Sums are taken around the middle pixel's value, so a large mean costs no precision.
    pivots = moved(currents, job.pixels // 2 * channels, size)
    for channel in range(0, channels, LANES):
        store(job.mean, frame * channels + channel, channels - channel, spread(0))
        store(variance, frame * channels + channel, channels - channel, spread(0))
    for first in range(0, job.pixels, RUN):
        for channel in range(0, channels, LANES):
            count = channels - channel
            pivot = load_sized(pivots, size, channel, count)
            sums, squares = spread(0), spread(0)
            for pixel in range(first, min(first + RUN, job.pixels)):
                offset = load_sized(currents, size, pixel * channels + channel, count) - pivot
                sums, squares = sums + offset, multiply_add(offset, offset, squares)
            add_to(job.mean, frame * channels + channel, count, sums)
            add_to(variance, frame * channels + channel, count, squares)
    for channel in range(0, channels, LANES):
        at, count = frame * channels + channel, channels - channel
        offset = load(job.mean, at, count) / job.pixels
        spread_around_mean = load(variance, at, count) / job.pixels - offset * offset
        store(job.mean, at, count, offset + load_sized(pivots, size, channel, count))
        store(variance, at, count, spread_around_mean * (spread_around_mean >= 0))


def _add_gradient(job: _Frames, grads: tuple[int, int, int], frame: int, thread: int) -> None:
    grad_mean, grad_variance, grad_currents = grads
    channels, size, share = job.channels, job.size, spread(1 / job.pixels)
    for pixel in range(frame * job.pixels, (frame + 1) * job.pixels):
        for channel in range(0, channels, LANES):
            at, count = pixel * channels + channel, channels - channel
            by_frame = frame * channels + channel
            centred = load_sized(job.currents, size, at, count) - load(job.mean, by_frame, count)
            pull = multiply_add(
                centred + centred,
                load(grad_variance, by_frame, count),
                load(grad_mean, by_frame, count),
            )
            grad = multiply_add(pull, share, load_sized(grad_currents, size, at, count))
            store_sized(grad_currents, size, at, count, grad)


_forward = threaded(_measure_frame)
_backward = threaded(_add_gradient)
