"""What a fitted classifier promises."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Data

from snncore import InputError
from ssel_fits import accuracy, changed, fit
from ssel_gnn import SSELClassifier, load_graph
from ssel_gnn.nn import encoder
from ssel_gnn.saving import FORMAT
from ssel_gnn.topology import evidence
from ssel_gnn.training import batches

SAVED = Path(__file__).parent / "fixtures" / "run-v1"


def test_it_learns_and_every_spiking_layer_fires(fitted, graph):
    assert accuracy(fitted, graph) > 0.8
    rates = fitted.firing_rates(graph)
    assert len(rates) == 4 + (fitted.form == "spiking")
    assert min(rates.values()) > 0.02


def test_silencing_the_spikes_destroys_the_accuracy(fitted, graph):
    with fitted.model_.encoder.neuron.register_forward_hook(lambda _, __, spikes: spikes * 0):
        assert accuracy(fitted, graph) < 0.35


def test_a_layer_that_never_fires_is_an_error(graph, monkeypatch):
    monkeypatch.setattr(encoder, "RESTING_CURRENT", -100.0)
    with pytest.raises(InputError, match="encoder neurons never fire"):
        fit(graph, epochs=1)


@pytest.mark.parametrize("without", [None, "val_mask", "train_mask"])
def test_no_test_label_reaches_training_selection_or_suspicion(graph, without):
    graph = copy.copy(graph)
    if without:
        del graph[without]
    lying = changed(graph, y=torch.where(graph.test_mask, 77, graph.y))
    honest, other = fit(graph, epochs=6), fit(lying, epochs=6)
    assert honest.choices_ == other.choices_
    assert torch.equal(honest.predict_proba(graph), other.predict_proba(lying))
    assert torch.equal(honest.score_edges(graph), other.score_edges(lying))


def test_order_direction_repeats_and_loops_of_edges_change_nothing(fitted, graph):
    order = torch.randperm(graph.num_edges, generator=torch.Generator().manual_seed(0))
    shuffled = graph.edge_index[:, order]
    one_way = shuffled[:, shuffled[0] < shuffled[1]]
    messy = changed(
        graph, edge_index=torch.cat([one_way, one_way[:, :9], torch.full((2, 1), 5)], 1)
    )
    again = fit(messy, form=fitted.form)
    assert torch.equal(again.predict_proba(messy), fitted.predict_proba(graph))
    assert torch.equal(
        fitted.score_edges(changed(graph, edge_index=shuffled.flip(0))),
        fitted.score_edges(graph)[order],
    )
    assert again.score_edges(messy).argmin() == messy.num_edges - 1


def test_predictions_follow_edges_that_are_changed_in_place(fitted, graph):
    graph = graph.clone()
    before = fitted.predict_proba(graph)
    graph.edge_index[1] = graph.edge_index[1].roll(97)
    assert (fitted.predict_proba(graph) - before).abs().max() > 0.1


def test_other_edges_need_no_new_search_for_neighbours(fitted, graph, monkeypatch):
    fitted.predict(graph)
    monkeypatch.setattr(evidence, "feature_neighbours", lambda *_: pytest.fail("it searched"))
    assert len(fitted.predict(changed(graph, edge_index=graph.edge_index[:, :50]))) == 400


def test_a_saved_model_labels_new_nodes(graph, tmp_path):
    old = graph.train_mask | graph.val_mask | (torch.arange(400) % 2 == 0)
    dense = changed(graph, x=graph.x.to_dense())
    part = Data(
        **{k: dense[k] for k in ("x", "y", "edge_index", "train_mask", "val_mask")}
    ).subgraph(old)
    first = fit(part)
    first.save(tmp_path / "model")
    loaded, unlabelled = (
        SSELClassifier.load(tmp_path / "model", "cpu"),
        Data(graph.x, graph.edge_index),
    )
    assert torch.equal(loaded.predict_proba(unlabelled), first.predict_proba(graph))
    assert (loaded.predict(unlabelled) == graph.y)[~old].float().mean() > 0.75
    assert len(loaded.score_edges(unlabelled)) == graph.num_edges
    with pytest.raises(InputError, match="already exists"):
        first.save(tmp_path / "model")


def test_it_works_with_float64_as_torch_s_default(fitted, graph, tmp_path):
    expected = fitted.predict_proba(graph)
    torch.set_default_dtype(torch.float64)
    try:
        assert accuracy(fit(graph, form=fitted.form), graph) > 0.8
        fitted.save(tmp_path / "model")
        loaded = SSELClassifier.load(tmp_path / "model")
        assert loaded.predict_proba(graph).equal(expected)
        assert loaded.score_edges(graph).isfinite().all()
        assert loaded.refine(graph).weight.dtype == torch.float32
    finally:
        torch.set_default_dtype(torch.float32)


def test_mini_batches_learn_too(graph, monkeypatch):
    monkeypatch.setattr(batches, "WHOLE_UP_TO_NODES", 100)
    monkeypatch.setattr("ssel_gnn.training.fit.SEEDS", 16)
    assert accuracy(fit(graph, epochs=40), graph) > 0.8


def test_the_refined_graph_holds_observed_edges_and_added_neighbours(graph):
    refined = fit(graph, variant="paper-threshold", epochs=2).refine(graph)
    given, pairs = (
        list(map(tuple, each.T.tolist())) for each in (graph.edge_index, refined.edge_index)
    )
    assert len(set(pairs)) == len(pairs)
    assert all(source < target for source, target in pairs)
    assert {pair for pair, seen in zip(pairs, refined.observed, strict=True) if seen} <= set(given)
    assert refined.weight.min() > 0
    plain = fit(graph, variant="without-ssel", epochs=2).refine(graph)
    assert plain.observed.all()
    assert plain.weight.tolist() == [1] * (graph.num_edges // 2)


def test_the_differentiable_model_is_the_one_that_predicts(fitted, graph):
    weight = torch.ones(graph.num_edges, requires_grad=True)
    logits = fitted.differentiable(graph)(graph.x, graph.edge_index, weight)
    assert torch.equal(logits.argmax(1), fitted.predict(graph))
    assert (torch.autograd.grad(logits[:, 0].sum(), weight)[0] != 0).float().mean() > 0.9


def test_operations_follow_from_the_spikes(fitted, graph):
    rates, steps = fitted.firing_rates(graph), fitted.model_.settings.steps
    ours, sparse, dense = (
        {layer.name: layer for layer in layers}
        for layers in (
            fitted.operations(graph),
            *(fitted.twin_operations(graph, s) for s in (True, False)),
        )
    )
    spikes = (rates["encoder neurons"] + rates["attention neurons"]) * steps * 400 * 32
    assert (ours["Readout"].macs, ours["Readout"].additions) == (0, round(spikes) * 4)
    assert dense["Encoder"].macs == graph.x.numel() * 32
    assert ours["Encoder"].macs == sparse["Encoder"].macs == graph.x.to_dense().count_nonzero() * 32
    assert dense["Readout"].energy_j == pytest.approx(400 * 64 * 4 * 4.6e-12)
    assert all(sparse[name].macs <= dense[name].macs for name in dense)


def test_fitting_leaves_torch_s_generator_alone_and_follows_the_seed(graph):
    state = torch.get_rng_state()
    with torch.no_grad():
        first, again, other = (fit(graph, seed=s, epochs=5).predict_proba(graph) for s in (3, 3, 4))
    assert torch.equal(state, torch.get_rng_state())
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"x": torch.full((400, 3), torch.nan)}, "NaN"),
        ({"x": torch.ones(399, 3), "num_nodes": 400}, "399 rows for 400 nodes"),
        ({"edge_index": torch.tensor([[0], [400]])}, "names node 400"),
        ({"y": torch.zeros(400, dtype=torch.long)}, "fewer than two classes"),
        ({"y": torch.zeros(400)}, "whole number"),
        ({"train_mask": torch.ones(400, 10, dtype=torch.bool)}, "several splits"),
        ({"train_mask": torch.ones(400, dtype=torch.bool)}, "keep them apart"),
        ({"test_mask": torch.ones(400, dtype=torch.bool)}, "train_mask and test_mask share"),
        ({"train_mask": None, "test_mask": torch.arange(7)}, "not a list of nodes"),
    ],
)
def test_bad_graphs_are_named(graph, fields, message):
    with pytest.raises(InputError, match=message):
        fit(changed(graph, **fields), epochs=1)


def test_other_mistakes_are_named(fitted, graph, tmp_path):
    with pytest.raises(InputError, match="has 3 features"):
        fitted.predict(Data(torch.ones(400, 3), graph.edge_index))
    with pytest.raises(InputError, match="feature_names differ"):
        fitted.predict(changed(graph, feature_names=graph.feature_names[::-1]))
    with pytest.raises(InputError, match="class_names differ"):
        fitted.score_edges(changed(graph, class_names=graph.class_names[::-1]))
    with pytest.raises(InputError, match="not trained"):
        SSELClassifier().predict(graph)
    with pytest.raises(InputError, match="hidden is 0"):
        SSELClassifier(hidden=0)
    fitted.save(path := tmp_path / "m")
    saved = FORMAT.read(path)
    for change in ({"hidden": 4096}, {"hops": 10**9}, {"unheard_of": 1}):
        FORMAT.write(
            path, saved.tensors, saved.metadata | {"settings": saved.metadata["settings"] | change}
        )
        with pytest.raises(InputError, match="m: is damaged"):
            SSELClassifier.load(path)


def test_a_version_1_file_opens():
    expected = json.loads((SAVED / "expected.json").read_text())
    for form, shares in expected.items():
        found = SSELClassifier.load(SAVED / f"{form}.safetensors").predict_proba(
            load_graph(SAVED / "graph")
        )
        # Rounding differs between processors, and may move a spike.
        assert_close(found, torch.tensor(shares), rtol=0, atol=0.05)


RING = """
import re, pathlib, sys, torch
from ssel_gnn import SSELClassifier, predict, train
from ssel_gnn.graphs.fields import Fields

def peak_mb():
    status = pathlib.Path("/proc/self/status").read_text()
    return int(re.search(r"VmHWM:\\s*(\\d+)", status)[1]) / 1024

before, nodes = peak_mb(), torch.arange(100_000)
y = torch.cat([nodes * 3 // 100_000, torch.tensor([-1])])
x = torch.randn(100_001, 8) + y[:, None]
data = Fields(x=x, edge_index=torch.stack([nodes, nodes.roll(1)]), y=y)
fitted = SSELClassifier(epochs=3, device="cpu").fit(data)
assert fitted.predict_proba(data).isfinite().all() and fitted.score_edges(data).isfinite().all()
assert not {"torch_geometric", "torch._dynamo"} & sys.modules.keys()
print(peak_mb() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_ring_of_100_000_nodes_and_an_isolated_one_need_no_gigabyte_and_no_pyg():
    assert float(subprocess.check_output([sys.executable, "-c", RING])) < 1000
