"""Spiking neurons and event handling."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from snncore.errors import InputError

if TYPE_CHECKING:
    from snncore.kernels.choice import plain_path
    from snncore.layers import SpikingConv2d
    from snncore.neurons import LIF, PLIF

__all__ = ["LIF", "PLIF", "InputError", "SpikingConv2d", "plain_path"]

# Loaded on first use, so that reading events does not wait for torch.
_HOMES = {
    "LIF": "neurons",
    "PLIF": "neurons",
    "SpikingConv2d": "layers",
    "plain_path": "kernels.choice",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
