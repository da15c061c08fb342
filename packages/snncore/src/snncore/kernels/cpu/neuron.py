"""The neuron alone. A task takes one block of neurons through all steps, while it is in cache."""

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

from snncore.arithmetic import Dynamics
from snncore.kernels.cpu.lanes import LANES, inlined, spread, total
from snncore.kernels.cpu.memory import (
    FLOAT_BYTES,
    address,
    floats,
    load_or_zero,
    load_sized,
    moved,
    store,
    store_double,
    store_sized,
)
from snncore.kernels.cpu.step import step, step_backward
from snncore.kernels.cpu.threads import thread_count, threaded

# Long enough for the prefetcher, and short enough that a block's history stays in cache.
BLOCK = 4096


class _Job(NamedTuple):
    """Sizes and addresses. Going backward, `spikes`, `final` and `membranes` are gradients."""

    steps: int
    neurons: int
    size: int
    leak: float
    after_reset: bool
    currents: int
    voltage: int
    spikes: int
    final: int
    membranes: int
    history: int = 0
    grad_currents: int = 0
    grad_voltage: int = 0
    grad_leaks: int = 0


def neuron_forward(
    currents: Tensor,
    leak: Tensor,
    voltage: Tensor | None,
    dynamics: Sequence[Any],
    after_reset: bool,
    *outputs: Tensor | None,
) -> None:
    job = _Job(*_inputs(currents, leak, voltage, after_reset), *map(address, outputs))
    blocks = -(-job.neurons // BLOCK)
    _forward(job, Dynamics(*dynamics), blocks, thread_count(blocks, currents.numel()))


def neuron_backward(
    currents: Tensor,
    leak: Tensor,
    voltage: Tensor | None,
    dynamics: Sequence[Any],
    after_reset: bool,
    grad_spikes: Tensor | None,
    grad_final: Tensor | None,
    grad_membranes: Tensor | None,
    grad_currents: Tensor,
    grad_leak: Tensor,
    grad_voltage: Tensor | None,
) -> None:
    inputs = steps, neurons, *_ = _inputs(currents, leak, voltage, after_reset)
    blocks = -(-neurons // BLOCK)
    threads = thread_count(blocks, currents.numel())
    history = floats(leak, threads, steps, min(neurons, BLOCK))
    grad_leaks = (ctypes.c_double * blocks)()
    tensors = (grad_spikes, grad_final, grad_membranes, history, grad_currents, grad_voltage)
    job = _Job._make((*inputs, *map(address, tensors), ctypes.addressof(grad_leaks)))
    _backward(job, Dynamics(*dynamics), blocks, threads)
    grad_leak.fill_(sum(grad_leaks))


def _inputs(
    currents: Tensor, leak: Tensor, voltage: Tensor | None, after_reset: bool
) -> tuple[Any, ...]:
    steps = currents.shape[0]
    sizes = (steps, currents.numel() // steps, currents.element_size())
    return *sizes, leak.item(), after_reset, currents.data_ptr(), address(voltage)


def _forward_block(job: _Job, dynamics: Dynamics, block: int, thread: int) -> None:
    first = block * BLOCK
    last = min(first + BLOCK, job.neurons)
    leak = spread(job.leak)
    for t in range(job.steps):
        before = job.final if t else job.voltage
        for neuron in range(first, last, LANES):
            at, count = t * job.neurons + neuron, last - neuron
            current = load_sized(job.currents, job.size, at, count)
            voltage = load_or_zero(before, neuron, count)
            membrane, spike, voltage = step(voltage, current, leak, dynamics)
            store(job.final, neuron, count, voltage)
            store_sized(job.spikes, job.size, at, count, spike)
            if job.membranes:
                store(job.membranes, at, count, voltage if job.after_reset else membrane)


@inlined
def _replay(job: _Job, dynamics: Dynamics, first: int, width: int, history: int) -> None:
    """Fill row t of the history with the voltage after step t, for all steps but the last."""
    leak = spread(job.leak)
    before = moved(job.voltage, first, FLOAT_BYTES)
    for t in range(job.steps - 1):
        after = moved(history, t * width, FLOAT_BYTES)
        for neuron in range(0, width, LANES):
            count = width - neuron
            current = load_sized(job.currents, job.size, t * job.neurons + first + neuron, count)
            _, _, voltage = step(load_or_zero(before, neuron, count), current, leak, dynamics)
            store(after, neuron, count, voltage)
        before = after


def _backward_block(job: _Job, dynamics: Dynamics, block: int, thread: int) -> None:
    first = block * BLOCK
    width = min(BLOCK, job.neurons - first)
    history = moved(job.history, thread * job.steps * min(job.neurons, BLOCK), FLOAT_BYTES)
    _replay(job, dynamics, first, width, history)
    leak, zero, grad_leak_sum = spread(job.leak), spread(0), 0.0
    carried = moved(history, (job.steps - 1) * width, FLOAT_BYTES)
    grad_after = moved(job.final, first, FLOAT_BYTES)
    for t in range(job.steps - 1, -1, -1):
        before = moved(history, (t - 1) * width, FLOAT_BYTES)
        grad_before, grad_leaks = carried, zero
        if t == 0:
            before = moved(job.voltage, first, FLOAT_BYTES)
            grad_before = moved(job.grad_voltage, first, FLOAT_BYTES)
        for neuron in range(0, width, LANES):
            at, count = t * job.neurons + first + neuron, width - neuron
            grad_recorded = load_or_zero(job.membranes, at, count)
            grad_next = load_or_zero(grad_after, neuron, count)
            _, grad_voltage, grad_current, grad_leak = step_backward(
                load_or_zero(before, neuron, count),
                load_sized(job.currents, job.size, at, count),
                leak,
                dynamics,
                zero if job.after_reset else grad_recorded,
                load_sized(job.spikes, job.size, at, count) if job.spikes else zero,
                grad_next + grad_recorded if job.after_reset else grad_next,
            )
            store_sized(job.grad_currents, job.size, at, count, grad_current)
            if grad_before:
                store(grad_before, neuron, count, grad_voltage)
            grad_leaks += grad_leak
        grad_leak_sum += total(grad_leaks)
        grad_after = carried
    store_double(job.grad_leaks, block, grad_leak_sum)


_forward = threaded(_forward_block)
_backward = threaded(_backward_block)
