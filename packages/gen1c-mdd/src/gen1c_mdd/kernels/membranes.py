"""Summarising membranes that are already in memory, in one pass over them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gen1c_mdd.descriptors.summary import LayerSummary, Size
from gen1c_mdd.kernels.maps import KURTOSIS, VECTOR_BYTES, Layer, moments, put, summarise_block
from gen1c_mdd.kernels.results import Results, block_count
from gen1c_mdd.kernels.spike_lists import STEPS
from gen1c_mdd.kernels.vectors import narrow, prefetch, transpose, widen
from snncore.kernels.cpu.lanes import LANES, Lanes, inlined, spread, total
from snncore.kernels.cpu.memory import FLOAT_BYTES, pointer, store
from snncore.kernels.cpu.threads import thread_count, threaded

RUN = 4096  # pixels of one channel that are read in a row: long runs are prefetched best
STAGING_STRIDE = RUN + LANES  # not a power of two, or the rows would share cache sets
STAGING_BYTES = 2 * STAGING_STRIDE * VECTOR_BYTES


class Membranes(NamedTuple):
    """The address and layout of one layer's float32 membranes."""

    start: int
    steps: int
    channels: int
    channels_last: bool


def summarise(membranes: Tensor, valid: Size) -> LayerSummary:
    """As `plain.summarise`, for a CPU tensor."""
    steps, channels, height, width = membranes.shape
    channels_last = membranes.is_contiguous(memory_format=torch.channels_last)
    membranes = membranes.float() if channels_last else membranes.float().contiguous()
    blocks = block_count(channels)
    threads = thread_count(blocks, membranes.numel())
    # Transposing writes whole tiles, which may reach 15 pixels past the last map.
    own_bytes = STAGING_BYTES + (2 * height * width + LANES) * VECTOR_BYTES
    results = Results(1, channels, (height, width), valid, threads, own_bytes)
    given = Membranes(membranes.data_ptr(), steps, channels, channels_last)
    _run(results.layer(0), given, blocks, threads)
    return results.summary()


@inlined
def _moments(given: Membranes, index: int, stride: int, count: int) -> tuple[Lanes, ...]:
    if given.steps == STEPS and count >= LANES:  # Constants keep all the steps in registers.
        ahead = 32 * (given.channels if given.channels_last else LANES)
        for step in range(STEPS):
            prefetch(given.start, index + step * stride + ahead)
        return moments(given.start, index, stride, STEPS, LANES)
    return moments(given.start, index, stride, given.steps, count)


@inlined
def _maps_from_pixels(layer: Layer, given: Membranes, block: int, maps: int) -> None:
    pixels, kurtoses = layer.height * layer.width, widen(spread(0))
    for pixel in range(pixels):
        mean, variance, kurtosis = _moments(
            given,
            pixel * given.channels + block * LANES,
            pixels * given.channels,
            given.channels - block * LANES,
        )
        store(maps, pixel * LANES, LANES, mean)
        store(maps, (pixels + pixel) * LANES, LANES, variance)
        kurtoses += widen(kurtosis)
    put(layer, KURTOSIS, block, narrow(kurtoses) / pixels - 3)


@inlined
def _maps_from_planes(layer: Layer, given: Membranes, block: int, staging: int, maps: int) -> None:
    """Lanes run along each channel's pixels here, and the maps are transposed a run at a time."""
    pixels = layer.height * layer.width
    kurtoses = pointer(
        layer.per_channel + (KURTOSIS * layer.blocks + block) * VECTOR_BYTES, np.float32
    )
    # Backwards, so that the part of a last tile that spills into the next map is written over.
    for first in range((pixels - 1) // RUN * RUN, -1, -RUN):
        length = min(RUN, pixels - first)
        for lane in range(LANES):
            channel, in_run = block * LANES + lane, spread(0)
            for pixel in range(0, length, LANES):
                mean, variance, kurtosis = _moments(
                    given,
                    channel * pixels + first + pixel,
                    pixels * given.channels,
                    length - pixel if channel < given.channels else 0,
                )
                store(staging, lane * STAGING_STRIDE + pixel, LANES, mean)
                store(staging, (LANES + lane) * STAGING_STRIDE + pixel, LANES, variance)
                in_run += kurtosis
            kurtoses[lane] += (total(in_run) - 3 * length) / pixels
        for which in range(2):
            for pixel in range(0, length, LANES):
                source = staging + (which * LANES * STAGING_STRIDE + pixel) * FLOAT_BYTES
                target = maps + (which * pixels + first + pixel) * VECTOR_BYTES
                transpose(source, STAGING_STRIDE, target)


def _summarise_membranes(layer: Layer, given: Membranes, block: int, thread: int) -> None:
    staging = layer.scratch + thread * layer.scratch_bytes + layer.sums_bytes
    maps = staging + STAGING_BYTES
    if given.channels_last:
        _maps_from_pixels(layer, given, block, maps)
    else:
        _maps_from_planes(layer, given, block, staging, maps)
    summarise_block(layer, maps, block, thread)


_run = threaded(_summarise_membranes)
