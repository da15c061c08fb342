"""The graph's arithmetic, against values worked out by hand and against whole matrices."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from morphsnn.model.graph import Plasticity, Wiring, diffusion_operator, prune, source_shares


def test_pruning_keeps_every_tie():
    graph = torch.tensor([[0.5, 0.2, 0.2, 0.1], [0.25, 0.25, 0.25, 0.25], [0.1, 0.2, 0.3, 0.4]])
    assert (prune(graph, 2) > 0).tolist() == [[1, 1, 1, 0], [1, 1, 1, 1], [0, 0, 1, 1]]
    assert torch.equal(prune(graph, 9), graph)


def test_pruned_edges_get_no_gradient():
    graph = torch.tensor([[0.1, 0.2, 0.3, 0.4]], requires_grad=True)
    prune(graph, 2).sum().backward()
    assert graph.grad.tolist() == [[0, 0, 1, 1]]


def test_shares_on_a_path():
    """0 - 1 - 2 has degrees 1, 2, 1, so each hop scales by 1 / sqrt(2)."""
    path = torch.tensor([[0.0, 2, 0], [0, 0, 2], [0, 0, 0]])
    assert source_shares(path, 1)[:, 0].tolist() == pytest.approx([0.5**0.5, 0], abs=1e-5)
    assert source_shares(path, 2)[:, 0].tolist() == pytest.approx([0, 0.5], abs=1e-5)


def test_a_node_without_edges_gets_nothing():
    assert source_shares(torch.zeros(3, 3), 2).tolist() == [[0], [0]]


@given(st.integers(2, 12), st.integers(1, 5), st.integers(0, 99))
def test_shares_equal_diffusing_the_whole_signal(nodes, steps, seed):
    graph = prune(torch.rand(nodes, nodes, generator=torch.Generator().manual_seed(seed)), 2)
    operator = diffusion_operator(graph)
    signal = torch.zeros(nodes, 3)
    signal[0] = torch.tensor([1.0, 2.0, 3.0])
    assert torch.equal(operator, operator.T)
    assert_close(
        source_shares(graph, steps) * signal[0], (operator.matrix_power(steps) @ signal)[1:]
    )


@given(st.integers(3, 20), st.sampled_from([4, 12, 32, 156]), st.integers(1, 9))
def test_nodes_with_equal_histories_tie_to_the_bit(nodes, width, batch):
    torch.manual_seed(0)
    plasticity = Plasticity(nodes, width, trace_decay=0.6, graph_momentum=0.2).eval()
    source, rates = torch.rand(2, batch, 1, width)
    wiring = plasticity.start(source[:, 0])
    for _ in range(3):
        wiring = plasticity.rewire(wiring, source, plasticity.scorers(torch.float32))
        assert torch.equal(wiring.graph[..., 1:], wiring.graph[..., 1:2].expand(-1, -1, nodes - 1))
        wiring = plasticity.remember(wiring, source, rates.repeat(1, nodes - 1, 1))


def test_the_previous_graph_gets_no_gradient():
    plasticity = Plasticity(3, 4, trace_decay=0.6, graph_momentum=0.2)
    before = Wiring(torch.rand(1, 3, 3, requires_grad=True), torch.rand(1, 3, 4))
    after = plasticity.rewire(before, torch.rand(1, 1, 4), plasticity.scorers(torch.float32))
    after.graph.square().sum().backward()
    assert before.graph.grad is None
    assert plasticity.attention.grad is not None
