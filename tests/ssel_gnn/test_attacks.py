import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.data import Data

from snncore.errors import InputError
from ssel_gnn import attacks
from ssel_gnn.attacks.block_search import BlockSearch, PRBCDAttack
from ssel_gnn.baselines import GCN
from ssel_gnn.graphs.synthetic import citation_like


def rng(seed=0):
    return np.random.default_rng(seed)


def pairs(data):
    return {(min(edge), max(edge)) for edge in data.edge_index.T.tolist() if edge[0] != edge[1]}


def accuracy(model, attacked, graph):
    return float((model.predict(attacked) == graph.y)[graph.test_mask].float().mean())


@pytest.fixture(scope="module")
def graph():
    graph = citation_like(300, 3)
    graph.x = graph.x.to_dense()
    return graph


@pytest.fixture(scope="module")
def gcn(graph):
    return GCN().fit(graph)


@pytest.fixture(scope="module")
def blind(graph):
    blind = copy.copy(graph)
    blind.y = graph.y.where(~graph.test_mask, -1)
    return blind


@pytest.fixture(
    params=[
        name for name in attacks.__all__ if name.endswith(("edges", "noise", "pepper", "prbcd"))
    ]
)
def attack(request, graph, gcn):
    more = {
        "look_alike_edges": (graph.train_mask,),
        "prbcd": (graph.test_mask, gcn.differentiable(graph), 3),
    }.get(request.param, ())
    return lambda data, ratio, seed: getattr(attacks, request.param)(data, ratio, rng(seed), *more)


def same(one, other):
    return pairs(one) == pairs(other) and torch.equal(one.x.to_dense(), other.x.to_dense())


def test_an_attack_is_seeded_and_leaves_its_input(attack, blind):
    before, state = blind.clone(), torch.get_rng_state()
    first = attack(blind, 0.3, 0)
    assert same(first, attack(blind, 0.3, 0))
    assert not same(first, attack(blind, 0.3, 1))
    assert not same(first, blind)
    assert same(attack(blind, 0, 0), blind)
    assert all(torch.equal(blind[key], before[key]) for key in ("x", "y", "edge_index"))
    assert torch.equal(state, torch.get_rng_state())


def test_an_attack_ignores_how_the_graph_is_stored(attack, blind):
    messy, once = copy.copy(blind), torch.tensor(sorted(pairs(blind))).T
    edges = torch.cat([once.flip(0), once[:, :50], torch.tensor([[4], [4]])], dim=1)
    messy.edge_index, messy.x = edges[:, rng().permutation(edges.shape[1])], blind.x.to_sparse()
    assert same(attack(messy, 0.3, 0), attack(blind, 0.3, 0))


@pytest.mark.parametrize("ratio", [-0.1, 25, float("nan")])
def test_a_level_outside_0_to_1_is_refused(attack, blind, ratio):
    with pytest.raises(InputError, match="from 0 to 1"):
        attack(blind, ratio, 0)


@given(st.integers(1, 12), st.floats(0, 1), st.floats(0, 1))
def test_random_edges_spend_their_budget_exactly(nodes, density, ratio):
    linked = np.triu(rng().random((nodes, nodes)) < density, 1)
    graph = Data(edge_index=torch.tensor(np.stack(linked.nonzero())), num_nodes=nodes)
    clean = pairs(graph)
    budget, room = round(ratio * len(clean)), nodes * (nodes - 1) // 2 - len(clean)
    for attack, added, removed in [
        (attacks.add_edges, budget, 0),
        (attacks.remove_edges, 0, budget),
        (attacks.flip_edges, budget - budget // 2, budget // 2),
    ]:
        attacked = attack(graph, ratio, rng())
        found = pairs(attacked)
        assert (len(found - clean), len(clean - found)) == (min(added, room), removed)
        assert attacked.num_edges == 2 * len(found)


def test_a_million_nodes_need_no_list_of_pairs():
    ring = torch.arange(1_000_000)
    graph = Data(edge_index=torch.stack([ring, ring.roll(1)])[:, :1000], num_nodes=len(ring))
    assert attacks.add_edges(graph, 0.5, rng()).num_edges == 3000


def test_gaussian_noise_follows_each_features_scale():
    x = torch.tensor(rng(5).normal(size=(5000, 2)) * [1, 1000]).float()
    noise = attacks.gaussian_noise(Data(x=x), 0.5, rng()).x - x
    assert noise.std(dim=0).tolist() == pytest.approx([0.5, 500], rel=0.05)


def test_salt_and_pepper_per_entry_and_with_the_density_kept():
    x = torch.tensor(rng(5).random((1000, 400)) < 0.02).float()
    filled = attacks.salt_and_pepper(Data(x=x), 0.6, rng()).x
    assert float(filled[x == 0].mean()) == pytest.approx(0.3, abs=0.01)
    assert float(filled[x == 1].mean()) == pytest.approx(0.7, abs=0.02)
    moved = attacks.sparse_salt_and_pepper(Data(x=x), 0.6, rng()).x
    assert moved.count_nonzero() == x.count_nonzero()
    assert float(moved[x == 1].mean()) == pytest.approx(0.4, abs=0.03)


def test_attacks_on_features_refuse_a_graph_without_or_with_too_many(graph):
    bare = copy.copy(graph)
    bare.x = None
    with pytest.raises(InputError, match="no features"):
        attacks.gaussian_noise(bare, 0.1, rng())
    with pytest.raises(InputError, match="no features"):
        attacks.look_alike_edges(bare, 0.1, rng(), graph.train_mask)
    bare.x = torch.zeros(0, 0).to_sparse().sparse_resize_((100_000, 100_000), 2, 0)
    with pytest.raises(InputError, match="limit"):
        attacks.salt_and_pepper(bare, 0.1, rng())


def test_look_alikes_cross_classes_and_hide_from_the_cosine(graph, blind):
    attacked = attacks.look_alike_edges(blind, 0.25, rng(), graph.train_mask)
    added = torch.tensor(sorted(pairs(attacked) - pairs(graph))).T
    assert added.shape[1] == round(0.25 * len(pairs(graph)))
    assert attacked.num_edges == 2 * (len(pairs(graph)) + added.shape[1])
    assert graph.train_mask[added].any(dim=0).all()
    assert (graph.y[added[0]] != graph.y[added[1]]).float().mean() > 0.95
    auroc = attacks.added_edge_auroc(attacks.unlike_features(attacked), attacked, graph)
    assert auroc["all_edges"] < 0.5


def test_prbcd_does_far_more_harm_than_random_edges(graph, blind, gcn):
    attacked = attacks.prbcd(blind, 0.25, rng(), graph.test_mask, gcn.differentiable(blind))
    assert len(pairs(attacked) ^ pairs(graph)) <= round(0.25 * len(pairs(graph)))
    at_random = attacks.flip_edges(blind, 0.25, rng())
    assert accuracy(gcn, attacked, graph) < accuracy(gcn, at_random, graph) - 0.15


@pytest.mark.parametrize("relaxed", [False, True])
def test_prbcd_changes_the_graph_as_pyg_does(relaxed):
    every = torch.triu_indices(12, 12, 1)
    edge_index, block = torch.cat([every[:, 3:-4:3], every[:, 3:-4:3].flip(0)], 1), every[:, ::2]
    flips = torch.tensor(rng().random(block.shape[1])).float()
    flips = flips.requires_grad_() if relaxed else flips.round()
    search, given = (
        BlockSearch(None, 1),
        (edge_index, torch.ones(edge_index.shape[1]), block, flips),
    )
    search.num_nodes, search.device = 12, "cpu"
    ours, theirs = (
        torch.zeros(12, 12).index_put(tuple(ends), weight, accumulate=True)
        for ends, weight in (
            kind._get_modified_adj(search, *given) for kind in (BlockSearch, PRBCDAttack)
        )
    )
    assert_close(ours, theirs)
    if relaxed:
        assert_close(*(torch.autograd.grad(each.exp().sum(), flips) for each in (ours, theirs)))


def test_auroc_by_hand():
    clean = Data(edge_index=torch.tensor([[0, 2, 3], [1, 3, 4]]), num_nodes=5)
    attacked = Data(edge_index=torch.tensor([[0, 2, 3, 4], [1, 3, 4, 0]]), num_nodes=5)
    attacked.train_mask = torch.arange(5) == 0
    found = attacks.added_edge_auroc(torch.tensor([0.9, 0.1, 0.2, 0.5]), attacked, clean)
    assert found == {"all_edges": pytest.approx(2 / 3), "training_edges": 0.0}
    rule = attacks.added_edge_auroc(attacks.touches_training_node(attacked), attacked, clean)
    assert rule == {"all_edges": pytest.approx(5 / 6), "training_edges": 0.5}
    assert attacks.added_edge_auroc(torch.ones(4), attacked, attacked)["all_edges"] is None
