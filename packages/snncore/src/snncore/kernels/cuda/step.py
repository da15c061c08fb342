"""One step of the shared arithmetic on a tile, forward and backward."""

from collections.abc import Sequence
from typing import Any

import triton
import triton.language as tl

from snncore import arithmetic


def _shared(function: Any) -> Any:
    # The interpreter runs plain functions as they are, and refuses to wrap any that lack `tl`.
    return function if triton.knobs.runtime.interpret else triton.jit(function)


_charge = _shared(arithmetic.charge)
_fire = _shared(arithmetic.fire)
_reset = _shared(arithmetic.reset)
_surrogate_slope = _shared(arithmetic.surrogate_slope)
_reset_backward = _shared(arithmetic.reset_backward)
_charge_backward = _shared(arithmetic.charge_backward)


def constants(dynamics: Sequence[Any]) -> Any:
    """The settings as a constant, so that each kind of neuron compiles to its own code."""
    kinds = arithmetic.Dynamics.__annotations__.values()
    return arithmetic.Dynamics(*(kind(value) for kind, value in zip(kinds, dynamics, strict=True)))


@triton.jit
def load(start: tl.tensor, at: tl.tensor, inside: tl.tensor) -> Any:
    """A tile in float32. It is zero outside, and everywhere if the tensor is absent."""
    if start is None:
        values = tl.zeros(at.shape, tl.float32)
    else:
        values = tl.load(start + at, inside, 0.0).to(tl.float32)
    return values


@triton.jit
def store(start: tl.tensor, at: tl.tensor, inside: tl.tensor, values: tl.tensor) -> None:
    if start is not None:
        tl.store(start + at, values, inside)


@triton.jit
def step(voltage: tl.tensor, current: tl.tensor, leak: tl.tensor, dynamics: tl.constexpr) -> Any:
    """The membrane, the spike and the next voltage."""
    membrane = _charge(voltage, current, leak, dynamics.decay_input)
    spike = _fire(membrane, dynamics.threshold)
    return membrane, spike, _reset(membrane, spike, dynamics.subtract, dynamics.reset_by)


@triton.jit
def step_backward(
    voltage: tl.tensor,
    current: tl.tensor,
    leak: tl.tensor,
    dynamics: tl.constexpr,
    grad_membrane: tl.tensor,
    grad_spike: tl.tensor,
    grad_next: tl.tensor,
) -> Any:
    """The spike, and the gradients for the voltage, the current and the leak."""
    membrane, spike, _ = step(voltage, current, leak, dynamics)
    direct, through_spike = _reset_backward(
        grad_next, membrane, spike, dynamics.subtract, dynamics.reset_by
    )
    if not dynamics.detach_reset:
        grad_spike += through_spike
    excess = membrane - dynamics.threshold
    slope = _surrogate_slope(excess, dynamics.arctan, dynamics.steepness, tl.sigmoid)
    grad_voltage, grad_current, grad_leak = _charge_backward(
        grad_membrane + direct + grad_spike * slope, voltage, current, leak, dynamics.decay_input
    )
    return spike, grad_voltage, grad_current, grad_leak
