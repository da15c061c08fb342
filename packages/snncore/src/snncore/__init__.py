"""Spiking neurons and event handling."""

from typing import TYPE_CHECKING

from snncore.errors import InputError
from snncore.exports import on_first_use

if TYPE_CHECKING:
    from snncore.kernels.choice import plain_path
    from snncore.layers import SpikingConv2d
    from snncore.neurons import LIF, PLIF

__all__ = ["LIF", "PLIF", "InputError", "SpikingConv2d", "plain_path"]

_MODULES = {
    "neurons": ("LIF", "PLIF"),
    "layers": ("SpikingConv2d",),
    "kernels.choice": ("plain_path",),
}
__getattr__, __dir__ = on_first_use(__name__, _MODULES)
