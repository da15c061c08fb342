"""The candidates and ablations, and what validation chooses among them."""

import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch.testing import assert_close
from torch_geometric.data import Data

from ssel_fits import accuracy, changed, fit, noise_graph
from ssel_gnn import SSELClassifier
from ssel_gnn.graphs.published import published_graph
from ssel_gnn.graphs.synthetic import citation_like
from ssel_gnn.settings import VARIANTS
from ssel_gnn.training import selection


def test_a_node_s_degree_can_decide_its_class():
    """Features and neighbours' classes say nothing here."""
    torch.manual_seed(0)
    y = torch.arange(480) % 2
    graph = noise_graph(torch.randn(480, 8), y)
    ends = torch.arange(480).repeat_interleave(2 + 18 * y)
    graph.edge_index = ends[torch.randperm(len(ends))].view(2, -1)
    assert accuracy(fit(graph, epochs=40), graph) > 0.85


def test_an_ablation_is_tuned_afresh_and_keeps_what_it_leaves_out(graph, monkeypatch):
    tried, train = [], selection.fit_model

    def fit_model(model, *arguments):
        tried.append(model.settings)
        return train(model, *arguments)._replace(merit=model.settings.weight_decay)

    monkeypatch.setattr(selection, "fit_model", fit_model)
    fitted = fit(graph, variant="without-entropy", epochs=1)
    assert fitted.choices_["retuned"] == {"weight_decay": 0.08}
    assert fitted.model_.settings.weight_decay == 0.08
    assert {each.npsi_weight for each in tried} == {0}
    assert fit(graph, epochs=1).choices_["retuned"] == {}


@pytest.mark.parametrize("classes", [2, 3])
def test_a_rare_class_is_found(classes):
    graph = citation_like(1200, classes, seed=9, gaussian=True, features=24, edges=5000)
    torch.manual_seed(0)
    part = torch.rand(1200)
    masks = {"train_mask": part < 0.3, "val_mask": part > 0.8}
    graph = Data(graph.x, graph.edge_index, y=graph.y, **masks).subgraph(
        (graph.y > 0) | (torch.rand(1200) < 0.065 * (classes - 1))
    )
    graph.test_mask = ~graph.train_mask & ~graph.val_mask
    right = (SSELClassifier(epochs=80).fit(graph).predict(graph) == graph.y).float()
    assert right[graph.test_mask & (graph.y == 0)].mean() > 0.5
    assert right[graph.test_mask & (graph.y > 0)].mean() > 0.9


def test_an_attacker_faces_the_control_with_its_training_edges_dropped(graph):
    fitted = fit(graph, variant="drop-training-edges", epochs=2)
    weight = torch.ones(graph.num_edges, requires_grad=True)
    logits = fitted.differentiable(graph)(graph.x, graph.edge_index, weight)
    assert torch.equal(logits.argmax(1), fitted.predict(graph))
    (slope,) = torch.autograd.grad(logits[:, 0].sum(), weight)
    assert not slope[graph.train_mask[graph.edge_index].any(0)].any()


@pytest.mark.parametrize("form", ["diffusion", "spiking"])
def test_with_features_alone_no_edge_counts(graph, form, monkeypatch):
    alone = {"features alone": selection.candidates(True)["features alone"]}
    monkeypatch.setattr(selection, "candidates", lambda *_: alone)
    fitted, bare = fit(graph, form=form), changed(graph, edge_index=graph.edge_index[:, :0])
    assert fitted.model_.settings.edge_use == "ignores every edge"
    assert_close(fitted.predict_proba(graph), fitted.predict_proba(bare))
    assert fitted.operations(graph) == fitted.operations(bare)
    assert fitted.refine(graph).edge_index.shape == (2, 0)
    assert fitted.score_edges(graph).std() > 0


@pytest.mark.parametrize("variant", list(VARIANTS)[1:])
def test_every_ablation_trains(graph, variant):
    assert accuracy(fit(graph, variant=variant, epochs=10), graph) > 0.4


def test_under_metattack_it_stays_accurate_and_finds_the_edges(data):
    folder = data / "graphs" / "prognn"
    clean, attacked = published_graph(folder, "cora"), published_graph(folder, "cora", "meta", 0.25)
    fitted = SSELClassifier().fit(attacked)
    assert accuracy(fitted, attacked) > 0.78
    codes, known = (each.edge_index[0] * 10**5 + each.edge_index[1] for each in (attacked, clean))
    touching = attacked.train_mask[attacked.edge_index].any(0)
    planted = ~torch.isin(codes, known)
    assert roc_auc_score(planted[touching], fitted.score_edges(attacked)[touching]) > 0.85
