"""The work of a pass on a chip that skips zeros, from the values that each layer really read.

An input of 1 costs an addition at each of its synapses, and any other but 0 a multiply-accumulate
(MAC). Spikes that were pooled or mixed are fractions, so most layers need MACs.
"""

from torch import Tensor

from morphsnn.insight import layer_counts as count
from morphsnn.insight.cost import Cost
from morphsnn.insight.paper_count import plasticity_cost
from morphsnn.model import MorphSNN, Trace
from morphsnn.model.joints import Gate, Projection
from morphsnn.model.other_nodes import RandomNodes
from morphsnn.model.stage import Stage
from morphsnn.model.trace import Layer, StageTrace
from morphsnn.model.units import average_pool, distinct_steps


def effective_costs(model: MorphSNN, trace: Trace, features: Tensor) -> list[Cost]:
    """Each layer's cost for the whole batch."""
    spiking = model.config.neuron != "gelu"
    costs = [_layer("Stem", trace.stem, spiking)]
    for number, (stage, seen) in enumerate(zip(model.stages, trace.stages, strict=True), 1):
        assert isinstance(stage, Stage)
        nodes = [_layer("", layer, spiking) for layer in seen.nodes]
        if isinstance(stage.nodes, RandomNodes):
            nodes.append(_predecessors(stage.nodes, seen))
        costs.append(_layer(f"Stage {number} source", seen.source, spiking))
        costs.append(Cost.total(f"Stage {number} nodes", nodes))
        if model.config.plastic:
            graph = [plasticity_cost("", seen), _shares(seen, model.config.diffusion_steps)]
            costs.append(Cost.total(f"Stage {number} graph", graph))
        costs.append(Cost.total(f"Stage {number} readout", _readout(stage, seen)))
    head_macs = count.nonzero(features) * model.config.classes
    return [*costs, Cost.gathered("Head", head_macs, count.nonzero(trace.stages[-1].output))]


def _layer(name: str, layer: Layer, spiking: bool) -> Cost:
    inputs, updates = distinct_steps(layer.inputs), count.updates(layer)
    active = inputs != 0
    synapses = count.synapses(layer.conv, active)
    if not spiking:  # Each output is normalised, weighted into its pool or readout, and stored.
        return Cost.total(
            name, [Cost.gathered("", synapses), Cost("", 2 * updates, in_out=updates)]
        )
    additions, spikes = count.synapses(layer.conv, inputs == 1), count.spikes(layer)
    # A neuron has a MAC for its norm and one for its leak, and a subtraction for its threshold.
    # Each spike is added to its pool or readout.
    neurons = Cost(
        "", 2 * updates, updates + spikes, 2 * updates, in_out=count.nonzero(active) + spikes
    )
    return Cost.total(name, [Cost.scattered("", synapses - additions, additions), neurons])


def _predecessors(nodes: RandomNodes, seen: StageTrace) -> Cost:
    from_source, *from_others = map(int, nodes.edges.sum(0).tolist())
    sent = zip(from_others, map(count.spikes, seen.nodes), strict=True)
    additions = sum(edges * spikes for edges, spikes in sent)
    return Cost.gathered("", from_source * count.nonzero(seen.signal), additions)


def _shares(seen: StageTrace, diffusion_steps: int) -> Cost:
    """Diffusion moves one number for each node, which then scales that node's norm."""
    assert seen.graphs is not None
    return Cost.gathered("", diffusion_steps * seen.graphs.numel() + seen.nodes[0].rates.numel())


def _readout(stage: Stage, seen: StageTrace) -> list[Cost]:
    """The source's term, the gate and the shortcut. The nodes' spikes are counted with them."""
    costs = [Cost.gathered("", count.nonzero(seen.signal))]
    if isinstance(stage.gate, Gate):
        weights = stage.gate.squeeze.weight.numel() + stage.gate.excite.weight.numel()
        values = count.nonzero(seen.output)
        costs.append(Cost.gathered("", weights * seen.output.shape[1] + values, values))
    if stage.config.shortcuts:
        costs.append(Cost.gathered("", additions=count.nonzero(seen.source.inputs)))
    if isinstance(stage.shortcut, Projection):
        pooled = average_pool(seen.source.inputs, stage.shortcut.pool)
        synapses = count.synapses(stage.shortcut.conv, pooled != 0)
        costs.append(Cost.gathered("", synapses + seen.output.numel()))
    return costs
