"""Operations and energy, against values worked by hand and those that the paper works out."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from morphsnn import Classifier, Framing, ModelConfig, MorphSNN, StageConfig, create_model
from morphsnn.framing import ImageFraming
from morphsnn.insight.activity import measure_activity
from morphsnn.insight.cost import Cost
from morphsnn.insight.layer_counts import synapses


def activity_of(model, framing, frames):
    names = [str(index) for index in range(model.config.classes)]
    return measure_activity(Classifier(model, names, framing), frames.split(2))


def by_name(costs):
    return {cost.name: cost for cost in costs}


def relay(nodes=2, **changes):
    """Each neuron fires if anything is at its own place. The input has a 1 and a 3."""
    stages = (StageConfig(1, nodes, pool_output=False),)
    config = ModelConfig(3, stem_width=1, pool_stem=False, stages=stages, plastic=False, **changes)
    model = MorphSNN(config)
    for name, tensor in model.state_dict().items():
        if name.endswith("conv.weight"):
            tensor.zero_()[..., 1, 1] = 100
        elif name.endswith("edges"):
            tensor.copy_(torch.ones_like(tensor).tril(-1))
    frames = torch.zeros(3, 1, 2, 4, 4)
    frames[:, 0, 0, 0, 0], frames[:, 0, 1, 1, 2] = 1, 3
    return activity_of(model, Framing(4, 4, bins=1), frames)


def test_a_small_network_counted_by_hand():
    found = relay()
    # The corner has 4 synapses and the inner place 9. Each layer fires 2 spikes.
    assert found.effective == [
        Cost("Stem", 9 + 2 * 16, 4 + 16 + 2, 2 * (13 + 16), 13, 2 + 2, 13),
        Cost("Stage 1 source", 2 * 16, 13 + 16 + 2, 2 * (13 + 16), 13, 2 + 2, 13),
        Cost("Stage 1 nodes", 8 + 2 * 4, 4 + 2, 2 * (8 + 4), 8, 2 + 2, 8),  # Pooled to 0.25.
        Cost("Stage 1 readout", 2, 0, 0, 2, 2, 0),
        Cost("Head", 3, 2, 0, 3, 5, 0),
    ]
    arithmetic = [(cost.macs, cost.additions) for cost in found.paper]
    assert arithmetic == [(16 * 2 * 9, 0), (0, 2 * 9), (0, 2 * 9), (0, 0), (0, 4 * 3)]
    assert found.effective[0].total_j * 1e12 == pytest.approx(
        41 * 4.6 + 22 * 0.9 + (58 + 13 + 4) * 100 + 13 * 0.9
    )
    assert (found.rates.stem, found.rates.stages) == (2 / 16, [[2 / 16, 2 / 4]])
    assert found.rates.overall == pytest.approx(6 / 36)
    assert found.silent_shares == [0.5]


def test_a_random_graphs_nodes_hear_all_their_predecessors():
    found = relay(nodes=3, random_graph_seed=0)
    assert by_name(found.paper)["Stage 1 nodes"].additions == (2 + 2 + 2) * 9
    nodes = by_name(found.effective)["Stage 1 nodes"]
    assert (nodes.macs, nodes.additions) == (2 * (8 + 2 * 4) + 2 * 2, 2 * (4 + 2) + 2)
    assert found.diffusion_bound_j == 0


def test_morphann_has_macs_and_no_potentials():
    found = relay(neuron="gelu")
    assert found.rates is None
    assert [cost.macs for cost in found.paper] == [16 * 2 * 9, 16 * 9, 4 * 9, 0, 3]
    assert found.effective[1] == Cost("Stage 1 source", 13 + 2 * 16, 0, 0, 13, 13 + 16, 0)


@pytest.mark.parametrize("steps", [4, 5])
def test_the_figures_of_appendix_g1(steps):
    model = create_model("dvs-gesture", stages=(StageConfig(),))
    found = activity_of(model, Framing(128, 128, steps), torch.zeros(1, steps, 2, 128, 128))
    graph = by_name(found.paper)["Stage 1 graph"]
    if steps == 5:
        assert found.diffusion_bound_j == pytest.approx(0.0718e-3, rel=1e-3)
    else:  # The paper says T = 5 here too, but its figures are those of 4 steps.
        assert (graph.additions, graph.macs) == pytest.approx((1.93e5, 9.45e4), rel=2e-3)


def test_a_still_image_is_convolved_once_as_in_table_8():
    model = create_model("cifar10", stages=(StageConfig(4, 2),), shortcuts=True)
    found = activity_of(model, ImageFraming(32), torch.zeros(3, 1, 3, 32, 32, dtype=torch.uint8))
    assert sum(cost.macs for cost in found.paper) == pytest.approx(1.77e6, rel=1e-3)
    assert found.effective[0].parameters == (3 * 32 - 2) ** 2 * 3 * 64


def test_the_traffic_model_gives_table_9_from_table_8():
    ann = Cost.gathered("MorphANN", macs=400_200_000).breakdown_j
    assert [1e3 * ann[part] for part in ("potentials", "parameters", "in_out", "operations")] == (
        pytest.approx([0, 39.8431, 39.8192, 1.8412], rel=0.01)
    )
    static = Cost.scattered("Static", additions=69_690_000).breakdown_j
    assert [1e3 * static[part] for part in ("potentials", "parameters", "addresses")] == (
        pytest.approx([13.3569, 6.6785, 0.0602], rel=0.05)
    )


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([(3, 1), (7, 2), (1, 1)]))
def test_synapses_are_what_a_convolution_of_ones_adds_up(height, width, geometry):
    size, stride = geometry
    conv = torch.nn.Conv2d(3, 5, size, stride, size // 2, bias=False)
    torch.nn.init.ones_(conv.weight)
    active = torch.rand(2, 2, height, width, 3, generator=torch.Generator().manual_seed(0)) < 0.3
    expected = conv(active.flatten(0, 1).permute(0, 3, 1, 2).float()).sum()
    assert synapses(conv, active) == round(expected.item())
