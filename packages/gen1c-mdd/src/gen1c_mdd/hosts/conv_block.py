"""One block of the front end, as PyTorch modules and in the form that the kernels take."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.summary import Floats, Size
from gen1c_mdd.hosts.event_driven import FoldedBlock
from snncore import PLIF
from snncore.errors import InputError

Form = TypeVar("Form")

# Outside the modules, since a copy of one must not share the addresses that this holds.
_folded: "WeakKeyDictionary[ConvBlock, tuple[list[Tensor], object, object]]"
_folded = WeakKeyDictionary()


class ConvBlock(nn.Module):
    """A 3×3 convolution, BatchNorm and PLIF neurons."""

    def __init__(self, in_channels: int, channels: int, stride: int, bias: bool) -> None:
        super().__init__()
        self.conv = nn.Conv2d(in_channels, channels, 3, stride, padding=1, bias=bias)
        self.norm: Any = nn.BatchNorm2d(channels)
        self.neuron = PLIF(surrogate="arctan")

    def currents(self, spikes: Tensor) -> Tensor:
        """Always with the stored statistics, so that no result depends on the rest of a batch."""
        norm = self.norm
        statistics = norm.running_mean, norm.running_var, norm.weight, norm.bias
        return functional.batch_norm(self.conv(spikes), *statistics, eps=norm.eps)

    def folded(self, form: Callable[..., Form], recurrent: bool, *where: object) -> Form:
        """`form(weight, bias, stride, neurons, *where)`, with the input's size first in `where`.

        Folding again costs a quarter of a frame, so it is done only after a change.
        """
        state = list(self.state_dict().values())
        settings = (form, recurrent, where, self.fixed_settings(), state[0].device, len(state))
        old_state, old_settings, folded = _folded.get(self, ([], None, None))
        if settings != old_settings or not all(map(_equal, state, old_state)):
            folded = form(*self._fold(recurrent), *where)
            _folded[self] = [values.clone() for values in state], settings, folded
        return cast(Form, folded)

    def _fold(self, recurrent: bool) -> tuple[Any, ...]:
        state = self.arrays()
        finite = all(np.isfinite(values).all() for values in state.values())
        if not finite or state["norm.running_var"].min() < 0:
            raise InputError(
                "the host's weights hold NaN, infinity or a negative variance; load sound ones"
            )
        scale = state["norm.weight"] / np.sqrt(state["norm.running_var"] + self.norm.eps)
        bias = (state["conv.bias"] - state["norm.running_mean"]) * scale + state["norm.bias"]
        neurons = (recurrent, 1 / self.neuron.tau, self.neuron.dynamics)
        weight = state["conv.weight"] * scale[:, None, None, None]
        return weight, bias, self.conv.stride[0], neurons

    def probe(self, input_size: Size) -> FoldedBlock:
        """The convolution alone: its neurons take their input whole, and never fire."""
        state = self.arrays()
        mute = self.neuron.dynamics._replace(threshold=math.inf)
        weights = state["conv.weight"], state["conv.bias"]
        return FoldedBlock(*weights, self.conv.stride[0], (False, 1.0, mute), input_size)

    def calibrate(self, probed: Features) -> None:
        """Set the norm from features whose last layer is `probe`."""
        channels = self.conv.out_channels
        means, over_time, _ = np.hsplit(probed.phi[:, -3 * channels :].astype(float), 3)
        over_space = probed.dispersion[:, -2 * channels : -channels]
        variance = (over_time + over_space).mean(0) + means.var(0)
        self.norm.running_mean.copy_(torch.from_numpy(means.mean(0)))
        self.norm.running_var.copy_(torch.from_numpy(variance))

    def is_calibrated(self) -> bool:
        """Whether the norm has left its starting values, by `calibrate` or by loading weights."""
        return bool(self.norm.running_mean.any() or (self.norm.running_var != 1).any())

    def arrays(self) -> dict[str, Floats]:
        """The weights and statistics by name, with zeros for a bias that the block lacks."""
        state = {
            name: tensor.to("cpu", torch.float32).numpy()
            for name, tensor in self.state_dict().items()
            if tensor.is_floating_point()
        }
        return {"conv.bias": np.zeros(self.conv.out_channels, np.float32), **state}

    def geometry(self) -> tuple[Any, ...]:
        conv = self.conv
        return tuple(conv.weight.shape), conv.stride, conv.padding, conv.dilation, conv.padding_mode

    def fixed_settings(self) -> tuple[Any, ...]:
        """What shapes the membranes and is not among the weights."""
        tau = None if isinstance(self.neuron, PLIF) else self.neuron.tau
        return self.norm.eps, tau, *self.neuron.dynamics[:4]


def _equal(one: Tensor, other: Tensor) -> bool:
    """On a CPU, NumPy compares several times as fast."""
    if one.is_cpu:
        return np.array_equal(one.float().numpy(), other.float().numpy())
    return torch.equal(one, other)
