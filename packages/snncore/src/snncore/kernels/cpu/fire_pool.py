"""Norm, neuron and pooling. A task takes a band of one sample's strips through all steps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from snncore.arithmetic import Dynamics
from snncore.kernels.cpu.lanes import inlined
from snncore.kernels.cpu.memory import FLOAT_BYTES, address, floats, moved
from snncore.kernels.cpu.strip import Strip, strip_backward, strip_forward
from snncore.kernels.cpu.thin_conv import Images, add_filter_gradient, convolve_row
from snncore.kernels.cpu.threads import thread_count, threaded
from snncore.kernels.fire_pool import map_shape

# Samples are cut into bands until there are this many tasks, so that small batches fill a CPU too.
MIN_TASKS = 32
MIN_BAND_ELEMENTS = 1 << 14


class _Job(NamedTuple):
    """Sizes and addresses. In the backward pass, `pooled`, `counts` and `final` hold gradients."""

    steps: int
    batch: int
    height: int
    width: int
    channels: int
    groups: int
    pool: int
    bands: int
    planes: int
    current_size: int
    source: int
    filters: int
    scale: int
    shift: int
    leak: int
    mix: int
    voltage: int
    pooled_size: int
    pooled: int
    counts: int
    final: int
    scratch: int
    grad_origin: int = 0
    channel_grads: int = 0
    grad_voltage: int = 0


class _Plan:
    """How one call is cut into tasks, and the scratch strips that each thread needs for it."""

    def __init__(self, inputs: Sequence[Any], pool: int, backward: bool) -> None:
        source, filters, _, _, _, mix, _ = inputs
        shape = steps, batch, height, width, channels = map_shape(source, filters)
        elements = steps * height * width * channels
        self.bands = min(
            -(-height // pool), -(-MIN_TASKS // batch), -(-elements // MIN_BAND_ELEMENTS)
        )
        self.tasks = batch * self.bands
        self.threads = thread_count(self.tasks, batch * elements)
        strips = 2 * steps if backward else 2
        self.scratch = floats(source, self.threads, strips, pool * width * channels)
        sizes = (*shape, mix.shape[0], pool, self.bands, source.shape[2], source.element_size())
        self.fields = (*sizes, *map(address, inputs))

    def job(self, *tensors: Tensor | None) -> _Job:
        """The job with the addresses from `pooled` on."""
        pooled_size = 0 if tensors[0] is None else tensors[0].element_size()
        fields = (*self.fields, pooled_size, *map(address, tensors))
        return _Job(*fields)


def fire_pool_forward(*arguments: Any) -> None:
    *inputs, dynamics, pool, pooled, counts, final = arguments
    plan = _Plan(inputs, pool, backward=False)
    band_counts = floats(counts, plan.bands, *counts.shape).zero_()
    job = plan.job(pooled, band_counts, final, plan.scratch)
    _forward(job, Dynamics(*dynamics), plan.tasks, plan.threads)
    torch.sum(band_counts, 0, out=counts)


def fire_pool_backward(*arguments: Any) -> None:
    *inputs, dynamics, pool = arguments[:-6]
    grad_pooled, grad_counts, grad_final, grad_origin, channel_grads, grad_voltage = arguments[-6:]
    plan, thin = _Plan(inputs, pool, backward=True), inputs[1] is not None
    origin = floats(grad_origin, plan.tasks, *grad_origin.shape).zero_() if thin else grad_origin
    band_grads = floats(channel_grads, plan.bands, *channel_grads.shape).zero_()
    grads = (grad_pooled, grad_counts, grad_final)
    job = plan.job(*grads, plan.scratch, origin, band_grads, grad_voltage)
    _backward(job, Dynamics(*dynamics), plan.tasks, plan.threads)
    torch.sum(band_grads, 0, out=channel_grads)
    if thin:
        torch.sum(origin, 0, out=grad_origin)


@inlined
def _tops(job: _Job, band: int) -> range:
    """The first row of each strip in a band."""
    strips = -(-job.height // job.pool)
    first, last = band * strips // job.bands, (band + 1) * strips // job.bands
    return range(first * job.pool, last * job.pool, job.pool)


@inlined
def _rows_at(job: _Job, start: int, size: int, frame: int, top: int) -> int:
    return moved(start, (frame * job.height + top) * job.width * job.channels, size)


@inlined
def _scratch_strip(job: _Job, index: int) -> int:
    return job.scratch + index * job.pool * job.width * job.channels * FLOAT_BYTES


@inlined
def _convolve_strip(job: _Job, frame: int, top: int, currents: int) -> None:
    images = Images(job.planes, job.height, job.width, job.source)
    for row in range(top, min(top + job.pool, job.height)):
        at = _rows_at(job, currents, FLOAT_BYTES, 0, row - top)
        convolve_row(images, frame, row, job.filters, job.channels, at)


@inlined
def _strip(job: _Job, frame: int, top: int, convolved: int, pooled: int, counts: int) -> Strip:
    rows, group_channels = min(job.pool, job.height - top), job.channels // job.groups
    pooled_row = frame * (job.height // job.pool) + top // job.pool
    pooled = moved(pooled, pooled_row * (job.width // job.pool) * group_channels, job.pooled_size)
    return Strip(
        rows,
        job.width,
        job.pool,
        job.groups,
        group_channels,
        convolved if job.filters else _rows_at(job, job.source, job.current_size, frame, top),
        job.current_size,
        moved(job.scale, frame * job.channels, FLOAT_BYTES),
        moved(job.shift, frame * job.channels, FLOAT_BYTES),
        job.leak,
        job.mix,
        pooled if rows == job.pool else 0,
        job.pooled_size,
        moved(counts, frame * job.channels, FLOAT_BYTES),
    )


def _forward_band(job: _Job, dynamics: Dynamics, task: int, thread: int) -> None:
    sample, band = divmod(task, job.bands)
    voltage, convolved = _scratch_strip(job, 2 * thread), _scratch_strip(job, 2 * thread + 1)
    counts = moved(job.counts, band * job.steps * job.batch * job.channels, FLOAT_BYTES)
    for top in _tops(job, band):
        before = _rows_at(job, job.voltage, FLOAT_BYTES, sample, top)
        final = _rows_at(job, job.final, FLOAT_BYTES, sample, top)
        for t in range(job.steps):
            frame = t * job.batch + sample
            if job.filters:
                _convolve_strip(job, frame, top, convolved)
            after = final if final and t == job.steps - 1 else voltage
            strip = _strip(job, frame, top, convolved, job.pooled, counts)
            strip_forward(strip, dynamics, before, after)
            before = after


def _backward_band(job: _Job, dynamics: Dynamics, task: int, thread: int) -> None:
    # Scratch strip t holds the voltage after step t, and strip T + t that step's convolution. The
    # last voltage is not needed, so its strip carries the voltage's gradient.
    sample, band = divmod(task, job.bands)
    voltages, convolutions = 2 * thread * job.steps, (2 * thread + 1) * job.steps
    carried, frames = _scratch_strip(job, convolutions - 1), job.steps * job.batch
    images = Images(job.planes, job.height, job.width, job.source)
    grad_filters = moved(job.grad_origin, task * job.planes * 9 * job.channels, FLOAT_BYTES)
    for top in _tops(job, band):
        initial = before = _rows_at(job, job.voltage, FLOAT_BYTES, sample, top)
        for t in range(job.steps):
            frame, convolved = t * job.batch + sample, _scratch_strip(job, convolutions + t)
            if job.filters:
                _convolve_strip(job, frame, top, convolved)
            if t < job.steps - 1:
                after = _scratch_strip(job, voltages + t)
                strip_forward(_strip(job, frame, top, convolved, 0, 0), dynamics, before, after)
                before = after
        grad_after = _rows_at(job, job.final, FLOAT_BYTES, sample, top)
        grad_initial = _rows_at(job, job.grad_voltage, FLOAT_BYTES, sample, top)
        for t in range(job.steps - 1, -1, -1):
            frame, convolved = t * job.batch + sample, _scratch_strip(job, convolutions + t)
            strip = _strip(job, frame, top, convolved, job.pooled, job.counts)
            grad_currents = convolved
            if not job.filters:
                grad_currents = _rows_at(job, job.grad_origin, job.current_size, frame, top)
            strip_backward(
                strip,
                dynamics,
                _scratch_strip(job, voltages + t - 1) if t else initial,
                grad_after,
                grad_initial if grad_initial and t == 0 else carried,
                grad_currents,
                moved(job.channel_grads, (band * frames + frame) * 4 * job.channels, FLOAT_BYTES),
            )
            grad_after = carried
            for row in range(strip.rows if job.filters else 0):
                grad_row = _rows_at(job, grad_currents, FLOAT_BYTES, 0, row)
                add_filter_gradient(images, frame, top + row, grad_row, job.channels, grad_filters)


_forward = threaded(_forward_band)
_backward = threaded(_backward_band)
