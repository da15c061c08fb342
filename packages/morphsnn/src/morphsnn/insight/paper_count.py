"""The work of a pass as the paper's Appendix G counts it.

A spike costs one addition for each synapse that it reaches (Eq. 44), whether or not it was pooled
or weighted on the way. Layers that read no spikes cost a MAC for every synapse (Eq. 45). Neurons,
norms, gates and diffusion cost nothing, as in Table 8.
"""

from morphsnn.insight import layer_counts as count
from morphsnn.insight.cost import Cost
from morphsnn.model import MorphSNN, Trace
from morphsnn.model.joints import Projection
from morphsnn.model.other_nodes import RandomNodes
from morphsnn.model.stage import Stage
from morphsnn.model.trace import Layer, StageTrace
from snncore.operations import ADDITION_J, MAC_J


def paper_costs(model: MorphSNN, trace: Trace) -> list[Cost]:
    """Each layer's cost for the whole batch, under the names that `effective_costs` gives."""
    spiking, batch = model.config.neuron != "gelu", trace.stem.rates.shape[1]

    def cost(name: str, additions: int, dense_macs: int) -> Cost:
        return Cost.scattered(name, 0, additions) if spiking else Cost.gathered(name, dense_macs)

    def layer_cost(name: str, layer: Layer, spikes: int) -> Cost:
        return cost(name, spikes * count.fan_out(layer.conv), count.dense_macs(layer))

    costs = [Cost.gathered("Stem", count.dense_macs(trace.stem))]
    arriving = count.spikes(trace.stem)
    for number, (stage, seen) in enumerate(zip(model.stages, trace.stages, strict=True), 1):
        assert isinstance(stage, Stage)
        fired = [count.spikes(layer) for layer in (seen.source, *seen.nodes)]
        nodes = zip(seen.nodes, _heard(stage, fired), strict=True)
        costs.append(layer_cost(f"Stage {number} source", seen.source, arriving))
        costs.append(Cost.total(f"Stage {number} nodes", [layer_cost("", *each) for each in nodes]))
        if model.config.plastic:
            costs.append(plasticity_cost(f"Stage {number} graph", seen))
        width = stage.shortcut.conv.out_channels if isinstance(stage.shortcut, Projection) else 0
        dense_macs = seen.output[..., 0].numel() * seen.source.conv.in_channels * width
        costs.append(cost(f"Stage {number} readout", arriving * width, dense_macs))
        arriving = sum(fired)
    head = cost("Head", arriving * model.config.classes, batch * model.head.weight.numel())
    return [*costs, head]


def plasticity_cost(name: str, seen: StageTrace) -> Cost:
    """Eqs. 42 and 43."""
    assert seen.graphs is not None
    steps, batch, height, width, channels = seen.signal.shape
    nodes = seen.graphs.shape[-1]
    additions = channels * height * width + (2 * nodes * channels + nodes**2) * (channels - 1)
    macs = nodes * channels * (3 * channels + 2) + nodes**2 * (channels + 2)
    return Cost.gathered(name, steps * batch * macs, steps * batch * additions)


def diffusion_bound_j(model: MorphSNN, trace: Trace) -> float:
    """Eqs. 39 to 41, for one sample: the energy of diffusing whole maps by dense products."""
    if model.config.random_graph_seed is not None:
        return 0.0
    energy_j = 0.0
    for stage, seen in zip(model.config.stages, trace.stages, strict=True):
        sums = model.config.diffusion_steps * stage.nodes * seen.signal[:, 0].numel()
        energy_j += sums * (stage.nodes * (MAC_J - ADDITION_J) + (stage.nodes - 1) * ADDITION_J)
    return energy_j


def _heard(stage: Stage, fired: list[int]) -> list[int]:
    """The spikes that reach each layer of nodes, given those of the source and of each layer."""
    if not isinstance(stage.nodes, RandomNodes):
        return fired[:1]
    return [
        sum(spikes for spikes, edge in zip(fired, row, strict=True) if edge)
        for row in stage.nodes.edges[1:].tolist()
    ]
