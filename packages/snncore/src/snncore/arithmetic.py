"""The neuron's arithmetic, written once.

These functions run as they are on tensors, under Numba and under Triton. So they use operators
only, call nothing but their arguments, and take values of any type.
"""

import typing as t  # Triton evaluates annotations, and lets in no global but a module.


class Dynamics(t.NamedTuple):
    """A neuron's fixed settings, in the form that the functions below and the kernels take."""

    threshold: float
    subtract: bool
    reset_by: float
    decay_input: bool
    detach_reset: bool
    arctan: bool
    steepness: float


def charge(voltage: t.Any, current: t.Any, leak: t.Any, decay_input: t.Any) -> t.Any:
    """The membrane potential before firing. `leak` is 1 / tau."""
    if decay_input:
        membrane = voltage + (current - voltage) * leak
    else:
        membrane = voltage * (1 - leak) + current
    return membrane


def fire(membrane: t.Any, threshold: t.Any) -> t.Any:
    """1 at or above the threshold, else 0. The last term keeps NaN from passing as silence."""
    return (membrane >= threshold) + membrane * 0


def reset(membrane: t.Any, spike: t.Any, subtract: t.Any, reset_by: t.Any) -> t.Any:
    """The voltage that the next step starts from."""
    return membrane - spike * reset_by if subtract else membrane * (1 - spike)


def surrogate_slope(excess: t.Any, arctan: t.Any, steepness: t.Any, sigmoid: t.Any) -> t.Any:
    """What stands in for the derivative of `fire`, at `excess` above the threshold."""
    if arctan:
        scaled = excess * steepness * 1.5707963267948966
        slope = steepness / (2 + 2 * scaled * scaled)
    else:
        level = sigmoid(excess * steepness)
        slope = level * (1 - level) * steepness
    return slope


def reset_backward(
    grad_voltage: t.Any, membrane: t.Any, spike: t.Any, subtract: t.Any, reset_by: t.Any
) -> tuple[t.Any, t.Any]:
    """The gradients of `reset` for the membrane and the spike."""
    if subtract:
        grad_membrane = grad_voltage
        grad_spike = -grad_voltage * reset_by
    else:
        grad_membrane = grad_voltage * (1 - spike)
        grad_spike = -grad_voltage * membrane
    return grad_membrane, grad_spike


def charge_backward(
    grad_membrane: t.Any, voltage: t.Any, current: t.Any, leak: t.Any, decay_input: t.Any
) -> tuple[t.Any, t.Any, t.Any]:
    """The gradients of `charge` for the voltage, the current and the leak."""
    if decay_input:
        grad_current = grad_membrane * leak
        grad_leak = grad_membrane * (current - voltage)
    else:
        grad_current = grad_membrane
        grad_leak = -grad_membrane * voltage
    return grad_membrane * (1 - leak), grad_current, grad_leak
