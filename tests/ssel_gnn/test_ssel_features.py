"""Features of any kind and scale, or none."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Data

from snncore import InputError
from ssel_fits import accuracy, changed, fit, noise_graph
from ssel_gnn import SSELClassifier
from ssel_gnn.attacks import gaussian_noise
from ssel_gnn.graphs.synthetic import citation_like
from ssel_gnn.settings import TRUST_LIKENESS


def test_without_features_nodes_are_known_by_their_ids(graph):
    bare = changed(graph, x=None, num_nodes=400, node_ids=[f"n{i}" for i in range(400)])
    del bare.feature_names
    fitted = fit(bare, epochs=60)
    assert accuracy(fitted, bare) > 0.7
    with pytest.raises(InputError, match="only by their ids"):
        fitted.predict(changed(bare, node_ids=list(range(400))))
    backwards = Data(edge_index=399 - graph.edge_index, num_nodes=401)
    backwards.node_ids = [*bare.node_ids[::-1], "new"]
    assert_close(
        fitted.predict_proba(backwards)[:400].flip(0), fitted.predict_proba(bare), atol=0.02, rtol=0
    )


@pytest.mark.parametrize("gaussian", [False, True])
def test_the_scale_of_features_does_not_matter(gaussian):
    graph = citation_like(300, 3, features=40 if gaussian else 300, gaussian=gaussian)
    expected = fit(graph, epochs=5).predict_proba(graph)
    for factor in (2.0**-20, 2.0**20):
        scaled = changed(graph, x=graph.x.to_dense() * factor)
        assert torch.equal(fit(scaled, epochs=5).predict_proba(scaled), expected)


@pytest.mark.parametrize("columns", [1, 2])
def test_the_size_of_a_few_features_is_seen(columns):
    """Their sign or angle alone tells two of the four classes."""
    torch.manual_seed(0)
    y = torch.arange(480) % 4
    graph = noise_graph(y[:, None] + 0.1 * torch.randn(480, columns), y)
    assert accuracy(SSELClassifier(epochs=50).fit(graph), graph) > 0.95


def test_a_table_of_one_hot_and_large_columns_is_not_taken_for_word_counts():
    torch.manual_seed(0)
    y = torch.arange(480) % 2
    age, income = 30 + 15 * y + 3 * torch.randn(480), 5e4 + 1e4 * torch.randn(480)
    graph = noise_graph(
        torch.column_stack([torch.eye(12)[torch.randint(12, (480,))], age, income]), y
    )
    assert accuracy(fit(graph), graph) > 0.9


def test_constant_features_count_as_none(graph):
    bare = changed(graph, x=None, num_nodes=400)
    ones = changed(graph, x=torch.ones(400, 1))
    assert torch.equal(fit(ones, epochs=10).predict(ones), fit(bare, epochs=10).predict(bare))


def test_isolated_new_nodes_do_not_move_the_gate(graph):
    fitted = fit(graph, epochs=5)
    fitted.model_.trust.prior.copy_(torch.tensor(TRUST_LIKENESS))
    x = graph.x.to_dense()
    crowded = Data(torch.cat([x, x[:1].expand(300, -1)]), graph.edge_index)
    passed = [fitted.refine(each).observed.sum() for each in (graph, crowded)]
    assert 0 < passed[0] == passed[1] < graph.num_edges / 2


def test_feature_neighbours_fade_as_noise_makes_them_less_near(graph):
    fitted = fit(graph, epochs=5)
    fitted.model_.settings = replace(fitted.model_.settings, neighbour_weight=0.2)
    noisy = gaussian_noise(graph, 1.0, np.random.default_rng(0))
    clean, faded = (
        refined.weight[~refined.observed].mean() for refined in map(fitted.refine, (graph, noisy))
    )
    assert 0.1 < clean < 0.2
    assert faded < clean / 2
