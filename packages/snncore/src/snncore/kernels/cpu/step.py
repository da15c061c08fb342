"""One step of the shared arithmetic on lanes, forward and backward."""

from snncore import arithmetic
from snncore.arithmetic import Dynamics
from snncore.kernels.cpu.lanes import Lanes, inlined, sigmoid

_charge = inlined(arithmetic.charge)
_fire = inlined(arithmetic.fire)
_reset = inlined(arithmetic.reset)
_surrogate_slope = inlined(arithmetic.surrogate_slope)
_reset_backward = inlined(arithmetic.reset_backward)
_charge_backward = inlined(arithmetic.charge_backward)


@inlined
def step(
    voltage: Lanes, current: Lanes, leak: Lanes, dynamics: Dynamics
) -> tuple[Lanes, Lanes, Lanes]:
    """The membrane, the spike and the next voltage."""
    membrane = _charge(voltage, current, leak, dynamics.decay_input)
    spike = _fire(membrane, dynamics.threshold)
    return membrane, spike, _reset(membrane, spike, dynamics.subtract, dynamics.reset_by)


@inlined
def step_backward(
    voltage: Lanes,
    current: Lanes,
    leak: Lanes,
    dynamics: Dynamics,
    grad_membrane: Lanes,
    grad_spike: Lanes,
    grad_next: Lanes,
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The spike, and the gradients for the voltage, the current and the leak."""
    membrane, spike, _ = step(voltage, current, leak, dynamics)
    direct, through_spike = _reset_backward(
        grad_next, membrane, spike, dynamics.subtract, dynamics.reset_by
    )
    if not dynamics.detach_reset:
        grad_spike += through_spike
    excess = membrane - dynamics.threshold
    slope = _surrogate_slope(excess, dynamics.arctan, dynamics.steepness, sigmoid)
    grad_voltage, grad_current, grad_leak = _charge_backward(
        grad_membrane + direct + grad_spike * slope, voltage, current, leak, dynamics.decay_input
    )
    return spike, grad_voltage, grad_current, grad_leak
