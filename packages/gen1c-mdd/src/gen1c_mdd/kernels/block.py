"""Convolution, neurons and moments in one pass over a layer, with no membranes stored."""

from typing import NamedTuple

import numpy as np

from gen1c_mdd.kernels.maps import (
    KURTOSIS,
    SPIKE_RATE,
    VECTOR_BYTES,
    Layer,
    moments,
    put,
    summarise_block,
)
from gen1c_mdd.kernels.spike_lists import COUNT_SHIFT, ROW_SHIFT, STEPS
from gen1c_mdd.kernels.vectors import (
    add_wide,
    load_wide,
    narrow,
    store_uint16,
    store_wide,
    widen,
)
from snncore.arithmetic import Dynamics
from snncore.kernels.cpu.lanes import LANES, inlined, multiply_add, spread
from snncore.kernels.cpu.memory import load, pointer, store
from snncore.kernels.cpu.step import step
from snncore.kernels.cpu.threads import threaded

# A task takes a group of up to this many blocks, whose weights then stay in the core's cache.
MAX_GROUP = 4
_STEP_STRIDE = MAX_GROUP * LANES
_CURRENTS_BYTES = STEPS * MAX_GROUP * VECTOR_BYTES
_TOTALS_BYTES = 2 * MAX_GROUP * 2 * VECTOR_BYTES


class Block(NamedTuple):
    """One layer's input and weights, with its norm folded in. The last four are from `Dynamics`."""

    height: int
    width: int
    channels: int
    stride: int
    starts: int
    entries: int
    dense: int  # 0, or the convolution's result [STEPS, pixels, blocks, 16] in place of the lists
    group: int
    weights: int  # [groups, 3, 3, channels, group, 16]
    bias: int
    masks: int
    sample_stride: int  # these three are a `Sampling`
    sample_starts: int
    samples: int
    recurrent: bool
    leak: float
    threshold: float
    subtract: bool
    reset_by: float
    decay_input: bool


def own_bytes(group: int, pixels: int) -> int:
    """The scratch memory that one thread needs, for `Results`."""
    return _CURRENTS_BYTES + _TOTALS_BYTES + group * 2 * pixels * VECTOR_BYTES


@inlined
def _add_entries(
    job: Block, first: int, last: int, weights: int, currents: int, group: int
) -> None:
    entries = pointer(job.entries, np.int64)
    for index in range(first, last):
        entry = entries[index]
        row, place = (entry >> ROW_SHIFT) * group * LANES, (entry & 255) * _STEP_STRIDE
        count = spread(np.int32(entry >> COUNT_SHIFT & 255))
        for lane in range(0, group * LANES, LANES):
            weight, current = load(weights, row + lane, LANES), load(currents, place + lane, LANES)
            store(currents, place + lane, LANES, multiply_add(weight, count, current))


@inlined
def _convolve(job: Block, task: int, y: int, x: int, currents: int) -> None:
    """Each input spike adds its weights to one output pixel's currents."""
    starts, left = pointer(job.starts, np.int32), x * job.stride - 1
    for tap_row in range(3):
        row = y * job.stride - 1 + tap_row
        if 0 <= row < job.height:
            first = starts[row * job.width + max(left, 0)]
            last = starts[row * job.width + min(left + 3, job.width)]
            # An entry's own x then selects the tap within the row.
            taps = (task * 3 + tap_row) * 3 - left
            weights = job.weights + taps * job.channels * job.group * VECTOR_BYTES
            if job.group == MAX_GROUP:  # Constants let the compiler unroll.
                _add_entries(job, first, last, weights, currents, MAX_GROUP)
            elif job.group == 2:
                _add_entries(job, first, last, weights, currents, 2)
            else:
                _add_entries(job, first, last, weights, currents, 1)


@inlined
def _sample(job: Block, first_block: int, cell: int, membranes: int) -> None:
    starts, samples = pointer(job.sample_starts, np.int64), pointer(job.samples, np.float32)
    values = pointer(membranes, np.float32)
    for channel in range(job.group * LANES):
        start = starts[first_block * LANES + channel]
        if start >= 0:
            for time in range(STEPS):
                samples[start + cell * STEPS + time] = values[time * _STEP_STRIDE + channel]


def _run_block(layer: Layer, job: Block, task: int, thread: int) -> None:
    currents = layer.scratch + thread * layer.scratch_bytes + layer.sums_bytes
    totals = currents + _CURRENTS_BYTES
    maps = totals + _TOTALS_BYTES
    pixels, first_block = layer.height * layer.width, task * job.group
    leak = spread(job.leak)
    dynamics = Dynamics(job.threshold, job.subtract, job.reset_by, job.decay_input, True, True, 0.0)
    for index in range(2 * job.group):
        store_wide(totals, index, widen(spread(0)))
    cell = 0
    for y in range(layer.height):
        next_sampled = 0 if job.sample_stride and y % job.sample_stride == 0 else -1
        for x in range(layer.width):
            pixel = y * layer.width + x
            for member in range(job.group):
                block = first_block + member
                bias = load(job.bias, block * LANES, LANES)
                for time in range(STEPS):
                    store(currents, time * _STEP_STRIDE + member * LANES, LANES, bias)
                if job.dense:
                    for time in range(STEPS):
                        place = ((time * pixels + pixel) * layer.blocks + block) * LANES
                        current = load(job.dense, place, LANES) + bias
                        store(currents, time * _STEP_STRIDE + member * LANES, LANES, current)
            if not job.dense:
                _convolve(job, task, y, x, currents)
            for member in range(job.group):
                voltage = spikes = bits = spread(0)
                for time in range(STEPS):
                    place = time * _STEP_STRIDE + member * LANES
                    before = voltage if job.recurrent else spread(0)
                    _, spike, voltage = step(before, load(currents, place, LANES), leak, dynamics)
                    store(currents, place, LANES, voltage)
                    spikes, bits = spikes + spike, multiply_add(spike, 1 << time, bits)
                store_uint16(job.masks, (first_block + member) * pixels + pixel, bits)
                mean, variance, kurtosis = moments(
                    currents, member * LANES, _STEP_STRIDE, STEPS, LANES
                )
                store(maps, (2 * member * pixels + pixel) * LANES, LANES, mean)
                store(maps, ((2 * member + 1) * pixels + pixel) * LANES, LANES, variance)
                add_wide(totals, 2 * member, kurtosis)
                add_wide(totals, 2 * member + 1, spikes)
            if x == next_sampled:
                _sample(job, first_block, cell, currents)
                cell, next_sampled = cell + 1, x + job.sample_stride
    for member in range(job.group):
        block = first_block + member
        put(layer, KURTOSIS, block, narrow(load_wide(totals, 2 * member)) / pixels - 3)
        put(layer, SPIKE_RATE, block, narrow(load_wide(totals, 2 * member + 1)) / (STEPS * pixels))
        summarise_block(layer, maps + 2 * member * pixels * VECTOR_BYTES, block, thread)


run_block = threaded(_run_block)
