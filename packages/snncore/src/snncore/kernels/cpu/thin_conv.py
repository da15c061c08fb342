"""A 3×3 convolution of a few padded planes [C, H + 2, W + 2], one output row at a time.

Filters are [C * 9, C']. A `line` below is the three taps of one filter row in one plane.
"""

from typing import NamedTuple

from torch import Tensor

from snncore.kernels.cpu.lanes import LANES, Lanes, inlined, multiply_add, spread, total
from snncore.kernels.cpu.memory import (
    FLOAT_BYTES,
    add_to,
    address,
    load,
    load_one,
    moved,
    store,
    store_double,
)
from snncore.kernels.cpu.threads import thread_count, threaded
from snncore.kernels.thin_conv import MIN_WIDTH

# Terms that are added in float32 before they join a float64 sum. Bytes squared stay exact.
FLOAT32_TERMS = 256

Three = tuple[Lanes, Lanes, Lanes]


class Images(NamedTuple):
    """Sizes without the padding, and the address of the first plane."""

    planes: int
    height: int
    width: int
    start: int


@inlined
def _line_start(images: Images, frame: int, row: int, plane: int, filter_row: int) -> int:
    padded_row = (frame * images.planes + plane) * (images.height + 2) + row + filter_row
    return images.start + padded_row * (images.width + 2) * FLOAT_BYTES


@inlined
def _convolve_line(line: int, column: int, taps: Three, current: Lanes) -> Lanes:
    current = multiply_add(load_one(line, column), taps[0], current)
    current = multiply_add(load_one(line, column + 1), taps[1], current)
    return multiply_add(load_one(line, column + 2), taps[2], current)


@inlined
def convolve_row(
    images: Images, frame: int, row: int, filters: int, channels: int, currents: int
) -> None:
    """Write one row's currents, [W, C']. Four pixels go together, and share each load of a tap."""
    for channel in range(0, channels, LANES):
        count = channels - channel
        for first in range(0, images.width, MIN_WIDTH):
            column = min(first, images.width - MIN_WIDTH)
            a = b = c = d = spread(0)
            for plane in range(images.planes):
                for filter_row in range(3):
                    line = _line_start(images, frame, row, plane, filter_row)
                    at = (plane * 9 + filter_row * 3) * channels + channel
                    taps = (
                        load(filters, at, count),
                        load(filters, at + channels, count),
                        load(filters, at + 2 * channels, count),
                    )
                    a = _convolve_line(line, column, taps, a)
                    b = _convolve_line(line, column + 1, taps, b)
                    c = _convolve_line(line, column + 2, taps, c)
                    d = _convolve_line(line, column + 3, taps, d)
            at = column * channels + channel
            store(currents, at, count, a)
            store(currents, at + channels, count, b)
            store(currents, at + 2 * channels, count, c)
            store(currents, at + 3 * channels, count, d)


@inlined
def _correlate_line(line: int, column: int, grad: Lanes, sums: Three) -> Three:
    return (
        multiply_add(load_one(line, column), grad, sums[0]),
        multiply_add(load_one(line, column + 1), grad, sums[1]),
        multiply_add(load_one(line, column + 2), grad, sums[2]),
    )


@inlined
def _add_line(grad_filters: int, at: int, channels: int, count: int, sums: Three) -> None:
    add_to(grad_filters, at, count, sums[0])
    add_to(grad_filters, at + channels, count, sums[1])
    add_to(grad_filters, at + 2 * channels, count, sums[2])


@inlined
def add_filter_gradient(
    images: Images, frame: int, row: int, grad_currents: int, channels: int, grad_filters: int
) -> None:
    """Add what one row's gradient, [W, C'], contributes to that of the filters."""
    pitch = (images.width + 2) * FLOAT_BYTES
    for channel in range(0, channels, LANES):
        count = channels - channel
        for plane in range(images.planes):
            line = _line_start(images, frame, row, plane, 0)
            top = middle = bottom = (spread(0), spread(0), spread(0))
            for column in range(images.width):
                grad = load(grad_currents, column * channels + channel, count)
                top = _correlate_line(line, column, grad, top)
                middle = _correlate_line(line + pitch, column, grad, middle)
                bottom = _correlate_line(line + 2 * pitch, column, grad, bottom)
            at = plane * 9 * channels + channel
            _add_line(grad_filters, at, channels, count, top)
            _add_line(grad_filters, at + 3 * channels, channels, count, middle)
            _add_line(grad_filters, at + 6 * channels, channels, count, bottom)


def patch_moments(images: Tensor, sums: Tensor, products: Tensor) -> None:
    """Each frame's sum of 3×3 patches [K] and of their outer products [K, K], in float64."""
    steps, batch, planes, padded_height, padded_width = images.shape
    job = Images(planes, padded_height - 2, padded_width - 2, address(images))
    threads = thread_count(steps * batch, images.numel() * 9)
    _patch_moments(job, (address(sums), address(products)), steps * batch, threads)


@inlined
def _sum_products(images: Images, own: int, other: int) -> tuple[float, float, float, float]:
    """Over a frame, the sum of the tap at `own`, and of its product with each tap of a line."""
    rows_at_once = max(1, FLOAT32_TERMS * LANES // images.width)
    alone_sum = left_sum = middle_sum = right_sum = 0.0
    for top in range(0, images.height, rows_at_once):
        alone = left = middle = right = spread(0)
        for row in range(top, min(top + rows_at_once, images.height)):
            for column in range(0, images.width, LANES):
                at, count = row * (images.width + 2) + column, images.width - column
                value = load(own, at, count)
                alone += value
                left = multiply_add(value, load(other, at, count), left)
                middle = multiply_add(value, load(other, at + 1, count), middle)
                right = multiply_add(value, load(other, at + 2, count), right)
        alone_sum, left_sum = alone_sum + total(alone), left_sum + total(left)
        middle_sum, right_sum = middle_sum + total(middle), right_sum + total(right)
    return alone_sum, left_sum, middle_sum, right_sum


def _measure_patches(images: Images, outputs: tuple[int, int], frame: int, thread: int) -> None:
    sums, products = outputs
    taps = images.planes * 9
    for tap in range(taps):
        own = moved(_line_start(images, frame, 0, tap // 9, tap % 9 // 3), tap % 3, FLOAT_BYTES)
        # The matrix is symmetric, so the lines up to the tap's own are enough.
        for line in range(tap // 3 + 1):
            found = _sum_products(images, own, _line_start(images, frame, 0, line // 3, line % 3))
            store_double(sums, frame * taps + tap, found[0])
            for offset, product in enumerate(found[1:]):
                store_double(products, (frame * taps + tap) * taps + line * 3 + offset, product)
                store_double(products, (frame * taps + line * 3 + offset) * taps + tap, product)


_patch_moments = threaded(_measure_patches)
