"""The neuron alone. A program takes one block of neurons through all steps, in registers."""

from collections.abc import Sequence
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from snncore.kernels.cuda.launch import launch
from snncore.kernels.cuda.step import constants, load, step, step_backward, store

FORWARD_BLOCK = 512
BACKWARD_BLOCK = 256
# The backward pass keeps each step's voltage and current in registers, so it goes in runs.
MAX_RUN = 32


def neuron_forward(
    currents: Tensor,
    leak: Tensor,
    voltage: Tensor | None,
    dynamics: Sequence[Any],
    after_reset: bool,
    *outputs: Tensor | None,
) -> None:
    steps, neurons = len(currents), currents.numel() // len(currents)
    settings = (steps, neurons, constants(dynamics), after_reset, FORWARD_BLOCK)
    grid = (triton.cdiv(neurons, FORWARD_BLOCK),)
    launch(_forward, grid, currents, leak, voltage, *outputs, *settings)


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
    neurons = currents.numel() // len(currents)
    runs = [slice(first, first + MAX_RUN) for first in range(0, len(currents), MAX_RUN)]
    starts = [voltage]
    for run in runs[:-1]:
        starts.append(leak.new_empty(neurons))
        neuron_forward(currents[run], leak, starts[-2], dynamics, False, None, starts[-1], None)
    grid = (triton.cdiv(neurons, BACKWARD_BLOCK),)
    grad_leaks = leak.new_empty((len(runs), *grid))
    for index, run in reversed(list(enumerate(runs))):
        grad_start = leak.new_empty(neurons) if index else grad_voltage
        launch(
            *(_backward, grid, currents[run], leak, starts[index]),
            *(None if grad is None else grad[run] for grad in (grad_spikes, grad_membranes)),
            *(grad_final, grad_currents[run], grad_leaks[index], grad_start),
            *(len(currents[run]), neurons, constants(dynamics), after_reset, BACKWARD_BLOCK),
        )
        grad_final = grad_start
    torch.sum(grad_leaks, (0, 1), out=grad_leak)


@triton.jit
def _forward(
    currents: tl.tensor,
    leaks: tl.tensor,
    initial: tl.tensor,
    spikes: tl.tensor,
    final: tl.tensor,
    membranes: tl.tensor,
    steps: tl.tensor,
    neurons: tl.tensor,
    dynamics: tl.constexpr,
    after_reset: tl.constexpr,
    block: tl.constexpr,
) -> None:
    own = tl.program_id(0).to(tl.int64) * block + tl.arange(0, block)
    inside, leak = own < neurons, tl.load(leaks)
    voltage, at = load(initial, own, inside), own
    for _ in range(steps):
        membrane, spike, voltage = step(voltage, load(currents, at, inside), leak, dynamics)
        store(spikes, at, inside, spike)
        store(membranes, at, inside, voltage if after_reset else membrane)
        at += neurons
    store(final, own, inside, voltage)


@triton.jit
def _backward(
    currents: tl.tensor,
    leaks: tl.tensor,
    initial: tl.tensor,
    grad_spikes: tl.tensor,
    grad_membranes: tl.tensor,
    grad_final: tl.tensor,
    grad_currents: tl.tensor,
    grad_leaks: tl.tensor,
    grad_initial: tl.tensor,
    steps: tl.constexpr,
    neurons: tl.tensor,
    dynamics: tl.constexpr,
    after_reset: tl.constexpr,
    block: tl.constexpr,
) -> None:
    own = tl.program_id(0).to(tl.int64) * block + tl.arange(0, block)
    inside, leak = own < neurons, tl.load(leaks)
    voltage, at = load(initial, own, inside), own
    history = ()  # type: Any
    for _t in tl.static_range(steps):
        current = load(currents, at, inside)
        history += ((voltage, current),)
        voltage = step(voltage, current, leak, dynamics)[2]
        at += neurons
    grad_voltage, grad_leak_sum = load(grad_final, own, inside), tl.zeros((block,), tl.float32)
    # Results are stored last: a load cannot start early if a store stands before it.
    results = ()  # type: Any
    for t in tl.static_range(steps - 1, -1, -1):
        at -= neurons
        voltage, current = history[t]
        grad_recorded = load(grad_membranes, at, inside)
        _, grad_voltage, grad_current, grad_leak = step_backward(
            voltage,
            current,
            leak,
            dynamics,
            0.0 if after_reset else grad_recorded,
            load(grad_spikes, at, inside),
            grad_voltage + grad_recorded if after_reset else grad_voltage,
        )
        results += (grad_current,)
        grad_leak_sum += grad_leak
    for t in tl.static_range(steps):
        store(grad_currents, at, inside, results[steps - 1 - t])
        at += neurons
    store(grad_initial, own, inside, grad_voltage)
    tl.store(grad_leaks + tl.program_id(0), tl.sum(grad_leak_sum))
