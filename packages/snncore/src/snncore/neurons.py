"""LIF and PLIF neurons, with time first and no hidden state."""

import math
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from snncore import plain
from snncore.arithmetic import Dynamics
from snncore.checks import checked_voltage, require_finite
from snncore.errors import InputError
from snncore.kernels import neuron as fused
from snncore.kernels.choice import fusable

DEFAULT_STEEPNESS = {"sigmoid": 4.0, "arctan": 2.0}


class Recording(NamedTuple):
    """Spikes and membranes [T, ...], and the voltage [...] to go on from."""

    spikes: Tensor
    membranes: Tensor
    voltage: Tensor


class LIF(nn.Module):
    """Leaky integrate-and-fire neurons, one for each element of a step.

    With the defaults, each step is `h = v + (x - v) / tau`; the neuron fires if `h >= threshold`,
    and `v` becomes 0 if it did and `h` if not.

    Args:
        tau: The time constant in steps, 1 or more. `math.inf` means no leak.
        threshold: The potential at or above which the neuron fires.
        reset: "hard" sets the voltage to 0 after a spike; "subtract" takes `reset_by` from it.
        reset_by: The threshold, unless given.
        decay_input: False adds the input whole: `h = v * (1 - 1 / tau) + x`.
        detach_reset: False lets gradients flow through the spike that causes a reset.
        surrogate: The smooth step whose derivative stands in for the spike's.
        steepness: The surrogate's alpha: 4 for "sigmoid" and 2 for "arctan", unless given.
    """

    def __init__(
        self,
        tau: float = 2.0,
        *,
        threshold: float = 1.0,
        reset: Literal["hard", "subtract"] = "hard",
        reset_by: float | None = None,
        decay_input: bool = True,
        detach_reset: bool = True,
        surrogate: Literal["sigmoid", "arctan"] = "sigmoid",
        steepness: float | None = None,
    ) -> None:
        super().__init__()
        if not tau >= 1:
            raise InputError(f"tau is {tau}; use a time constant of 1 step or more")
        if math.isinf(tau) and decay_input:
            raise InputError("with tau=inf a decayed input never arrives; pass decay_input=False")
        if reset not in ("hard", "subtract"):
            raise InputError(f"reset is {reset!r}; use 'hard' or 'subtract'")
        if reset == "hard" and reset_by is not None:
            raise InputError("a hard reset has no use for reset_by; pass reset='subtract' with it")
        if surrogate not in DEFAULT_STEEPNESS:
            raise InputError(f"surrogate is {surrogate!r}; use 'sigmoid' or 'arctan'")
        self.dynamics = Dynamics(
            threshold=_positive("threshold", threshold),
            subtract=reset == "subtract",
            reset_by=_positive("reset_by", threshold if reset_by is None else reset_by),
            decay_input=bool(decay_input),
            detach_reset=bool(detach_reset),
            arctan=surrogate == "arctan",
            steepness=_positive(
                "steepness", DEFAULT_STEEPNESS[surrogate] if steepness is None else steepness
            ),
        )
        self._set_tau(float(tau))

    def _set_tau(self, tau: float) -> None:
        self._tau = tau

    @property
    def tau(self) -> float:
        """The time constant, in steps."""
        return self._tau

    def leak(self, like: Tensor) -> Tensor:
        """1 / tau, as a scalar that suits the device and precision of `like`."""
        return torch.full((), 1 / self._tau, dtype=plain.state_dtype(like), device=like.device)

    def forward(self, currents: Tensor) -> Tensor:
        """Spikes for `currents` [T, ...], starting from rest."""
        return self._run(currents, None, None)[0]

    def stream(self, currents: Tensor, voltage: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Spikes for the next steps [T, ...], and the voltage to pass in with those after them."""
        return self._run(currents, voltage, None)[:2]

    def record(
        self,
        currents: Tensor,
        voltage: Tensor | None = None,
        *,
        at: Literal["before_reset", "after_reset"] = "after_reset",
    ) -> Recording:
        """As `stream`, with the membrane potential of every step."""
        if at not in ("before_reset", "after_reset"):
            raise InputError(f"at is {at!r}; use 'before_reset' or 'after_reset'")
        spikes, voltage, membranes = self._run(currents, voltage, at)
        assert membranes is not None
        return Recording(spikes, membranes, voltage)

    def _run(
        self, currents: Tensor, voltage: Tensor | None, record: str | None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        if currents.ndim == 0 or currents.shape[0] == 0:
            raise InputError(
                f"the currents have shape {tuple(currents.shape)}; pass [T, ...] with T at least 1"
            )
        if not currents.is_floating_point():
            currents = currents.float()
        voltage = checked_voltage(voltage, currents.shape[1:], currents)
        leak = self.leak(currents)
        run = fused.run_neurons if fusable(currents, leak) else plain.run_neurons
        result = run(currents, leak, voltage, self.dynamics, record)
        # A bad value at any step stays in the voltage, which is T times smaller than the input.
        require_finite(result[1], "the neurons' currents")
        return result

    def extra_repr(self) -> str:
        reset = "subtract" if self.dynamics.subtract else "hard"
        return f"threshold={self.dynamics.threshold:g}, reset={reset!r}"


class PLIF(LIF):
    """LIF neurons that learn their time constant: `1 / tau = sigmoid(w)`, one scalar `w` for all.

    The arguments are those of `LIF`; `tau` is the starting value.
    """

    def _set_tau(self, tau: float) -> None:
        if not 1 < tau < math.inf:
            raise InputError(f"tau is {tau}; a learned time constant starts finite and above 1")
        self.w = nn.Parameter(torch.tensor(math.log(1 / (tau - 1))))

    @property
    def tau(self) -> float:
        """The time constant learned so far, in steps."""
        return 1 / self.w.sigmoid().item()

    def leak(self, like: Tensor) -> Tensor:
        return self.w.to(plain.state_dtype(like)).sigmoid()


def _positive(name: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{name} is {value}; use a finite value above 0")
    return float(value)
