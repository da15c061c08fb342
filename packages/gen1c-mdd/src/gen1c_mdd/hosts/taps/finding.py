"""Finding the neuron modules of a network."""

from collections.abc import Sequence

from torch import nn

from gen1c_mdd.hosts.taps import for_norse, for_snncore, for_snntorch, for_spikingjelly
from gen1c_mdd.hosts.taps.probe import Probe, Unreadable
from snncore.app.progress import some_of
from snncore.errors import InputError

Layers = str | nn.Module | Sequence[str | nn.Module]
LIBRARIES = (for_snncore, for_spikingjelly, for_snntorch, for_norse)


def probe_for(name: str, module: nn.Module) -> Probe | None:
    probes = (library.probe_for(name or type(module).__name__, module) for library in LIBRARIES)
    return next(filter(None, probes), None)


def find_probes(network: nn.Module, layers: Layers | None = None) -> list[Probe]:
    """A probe for each neuron module that is, or lies within, one of `layers`."""
    if not isinstance(network, nn.Module):
        raise InputError(f"the network is a {type(network).__name__}; pass a torch.nn.Module")
    probes = list(filter(None, (probe_for(*named) for named in network.named_modules())))
    if not probes:
        raise InputError(
            f"{type(network).__name__} holds no neuron modules of snncore, SpikingJelly, snnTorch "
            "or Norse; pass a network that does, or give its membranes to a Describer"
        )
    if layers is not None:
        probes = _chosen(network, probes, layers)
    for probe in probes:
        if isinstance(probe, Unreadable):
            raise probe.unreadable()
    return probes


def listed(probes: Sequence[Probe]) -> str:
    return some_of([repr(probe.name) for probe in probes], shown=8)


def _chosen(network: nn.Module, probes: list[Probe], layers: Layers) -> list[Probe]:
    modules = dict(network.named_modules(remove_duplicate=False))
    choices = [layers] if isinstance(layers, str | nn.Module) else list(layers)
    if not choices:
        raise InputError(f"layers is empty; choose among {listed(probes)}")
    chosen: set[Probe] = set()
    for choice in choices:
        root = modules.get(choice) if isinstance(choice, str) else choice
        within = set(root.modules()) if isinstance(root, nn.Module) else set()
        found = {probe for probe in probes if {probe.module, fused_neuron(probe)} & within}
        if not found:
            label = type(choice).__name__ if isinstance(choice, nn.Module) else repr(choice)
            raise InputError(
                f"the network has no neurons at {label}; choose among {listed(probes)}"
            )
        chosen |= found
    return [probe for probe in probes if probe in chosen]


def fused_neuron(probe: Probe) -> nn.Module | None:
    """The neuron module that the probe's layer stands in for, and so need not run itself."""
    return probe.module.neuron if isinstance(probe, for_snncore.FusedProbe) else None
