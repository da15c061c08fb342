"""PyG data, Planetoid sets, NumPy archives, published attacks, splits and the simulation."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from torch_geometric.data import Data
from torch_geometric.datasets import Planetoid
from torch_geometric.utils import homophily, to_dense_adj

from snncore.errors import InputError
from ssel_gnn.graphs import load_graph, planetoid, with_split
from ssel_gnn.graphs.build import MASKS
from ssel_gnn.graphs.published import nettack_targets, published_graph, published_rates
from ssel_gnn.graphs.synthetic import citation_like


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("torch_geometric.io.fs.cp", refuse)


class LeavesAMark:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def pairs(graph):
    return set(map(tuple, graph.edge_index.T.tolist()))


def test_data_is_completed_in_a_copy_and_keeps_its_names():
    masks = torch.tensor([[1, 0], [0, 1], [0, 0]]).bool()
    edges = torch.tensor([[0, 1], [1, 0]])
    mine = Data(torch.eye(3), edges, y=torch.tensor([[0], [2], [1]]), train_mask=masks)
    graph = load_graph(mine, split=1)
    assert "node_ids" not in mine
    assert (graph.y.tolist(), graph.train_mask.tolist()) == ([0, 2, 1], [False, True, False])
    for each in (graph, graph.clone(), graph.to("cpu"), with_split(graph)):
        assert each.node_ids == each.class_names == each.feature_names == ["0", "1", "2"]
    with pytest.raises(InputError, match="has 1 node_ids; give 3"):
        load_graph(Data(torch.eye(3), edges, node_ids=["a"]))


@pytest.mark.filterwarnings("ignore")  # PyG's reading of old pickles
@pytest.mark.parametrize("name", ["Cora", "CiteSeer"])
def test_planetoid_is_what_pyg_loads_and_its_folder_is_untouched(data, tmp_path, name):
    shutil.copytree(
        data / "graphs/planetoid" / name, tmp_path / name, copy_function=shutil.copyfile
    )
    by_name, by_path = load_graph(name.upper(), root=tmp_path), load_graph(tmp_path / name)
    assert [path.name for path in (tmp_path / name).iterdir()] == ["raw"]
    (tmp_path / name).chmod(0o700)
    peer = Planetoid(str(tmp_path), name)[0]
    for graph in (by_name, by_path):
        assert pairs(graph) == pairs(peer)
        assert all(torch.equal(graph[key].to_dense(), peer[key]) for key in ("x", "y", *MASKS))


def test_planetoid_s_index_may_change_its_line_ends_and_nothing_else(data, tmp_path):
    raw = tmp_path / "raw"
    shutil.copytree(data / "graphs/planetoid/Cora/raw", raw, copy_function=shutil.copyfile)
    index = raw / "ind.cora.test.index"
    lines = index.read_bytes().split()
    index.write_bytes(b"\r\n".join([*lines, b""]))
    assert load_graph(raw).test_mask.sum() == 1000
    index.write_bytes(b"\n".join([*lines[::-1], b""]))
    with pytest.raises(InputError, match="not the published Cora"):
        load_graph(raw)


def test_a_download_lands_in_the_cache_once(data, tmp_path, monkeypatch):
    fetched = []

    def fetch(url, folder, log):
        fetched.append(shutil.copy(data / "graphs/planetoid/Cora/raw" / Path(url).name, folder))

    monkeypatch.setattr("torch_geometric.io.fs.cp", fetch)
    monkeypatch.setenv("PYG_HOME", str(tmp_path))
    assert load_graph("cora").num_nodes == load_graph("Cora").num_nodes == 2708
    assert len(fetched) == len(list((tmp_path / "planetoid/Cora/raw").iterdir())) == 8


def test_a_failed_download_says_what_to_do(tmp_path):
    with pytest.raises(InputError, match=r"could not be downloaded.*--root"):
        load_graph("pubmed", root=tmp_path)


@pytest.mark.parametrize("name", ["Cora", "PubMed"])
def test_a_folder_that_only_looks_like_planetoid_is_not_unpickled(tmp_path, monkeypatch, name):
    raw = tmp_path / name / "raw"
    raw.mkdir(parents=True)
    for part in (*planetoid.PICKLES, "test.index"):
        (raw / f"ind.{name.lower()}.{part}").write_bytes(
            pickle.dumps(LeavesAMark(tmp_path / "ran"))
        )
    monkeypatch.chdir(tmp_path)
    for source in (raw, raw.parent, name):
        with pytest.raises(InputError, match="pickles"):
            load_graph(source)
    assert not (tmp_path / "ran").exists()


def test_pickles_in_an_archive_are_never_opened(tmp_path):
    path, pickled = tmp_path / "graph.npz", np.array([LeavesAMark(tmp_path / "ran")])
    np.savez(path, edges=[[0, 1], [2, 1], [1, 1]], names=pickled)
    assert pairs(load_graph(path)) == {(0, 1), (1, 0), (1, 2), (2, 1)}
    np.savez(path, edges=pickled)
    with pytest.raises(InputError, match="not a graph of plain arrays"):
        load_graph(path)
    assert not (tmp_path / "ran").exists()


CSR = {"adj_data": [1], "adj_indices": [1], "adj_indptr": [0, 1, 1], "adj_shape": [2, 2]}


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"other": [1]}, "neither adj_indptr nor edges"),
        ({"edges": [[0, 10**12]]}, "nodes, over the limit"),
        ({"edges": [[0, 40_000_000]]}, "far more than its edges can join"),
        ({"edges": [[0, 1]], "node_features": [[0], [1e39]]}, "finite numbers"),
        ({"edges": [[0, 2]], "node_labels": [0, 1]}, "none of its 2 nodes"),
        ({"edges": [[0, 1]], "node_features": [[0], [np.nan]]}, "finite numbers"),
        ({**CSR, "adj_shape": [10**12, 10**12]}, "over the limit"),
        ({**CSR, "adj_indices": [5]}, "damaged"),
        ({**CSR, "labels": [0]}, "not 2 class numbers"),
    ],
)
def test_a_bad_archive_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "graph.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_graph(tmp_path / "graph.npz")


def test_real_archives_of_both_layouts(data):
    coauthors = load_graph(data / "graphs/coauthor_cs.npz")
    assert (coauthors.x.shape, coauthors.x.is_sparse) == ((18333, 6805), True)
    assert (coauthors.num_edges, "train_mask" in coauthors) == (163788, False)
    path = data / "graphs/chameleon_filtered.npz"
    with np.load(path) as arrays:
        assert load_graph(path, split=3).val_mask.tolist() == arrays["val_masks"][3].tolist()
    with pytest.raises(InputError, match="choose from 0 to 9"):
        load_graph(path, split=10)


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [("cora", 2485, 5069), ("citeseer", 2110, 3668), ("polblogs", 1222, 16714)],
)
def test_published_graphs_have_the_published_sizes(data, name, nodes, edges):
    folder = data / "graphs/prognn"
    clean, attacked = published_graph(folder, name), published_graph(folder, name, "meta", 0.25)
    assert (clean.num_nodes, clean.num_edges // 2) == (nodes, edges)
    assert len(pairs(clean) ^ pairs(attacked)) / clean.num_edges == pytest.approx(0.25, abs=0.01)
    parts = sum(clean[mask].long() for mask in MASKS)
    assert parts.max() == 1
    assert parts.sum() >= nodes - 1  # Rounding left one node out of Cora's and Citeseer's splits.
    assert clean.test_mask[nettack_targets(folder, name)].all()
    assert published_rates(folder, name, "meta") == [0.05, 0.1, 0.15, 0.2, 0.25]
    with pytest.raises(InputError, match=r"at rate 0\.3"):
        published_graph(folder, name, "meta", 0.3)


@given(st.lists(st.integers(-1, 3), min_size=1, max_size=60), st.booleans())
def test_a_split_divides_the_labelled_nodes_and_trains_on_every_class(labels, test):
    y = torch.tensor(labels)
    graph = with_split(Data(y=y, num_nodes=len(y)), test=test)
    assert ("test_mask" in graph) == test
    assert torch.equal(sum(graph[mask].long() for mask in MASKS[: 2 + test]), (y >= 0).long())
    assert set(y[graph.train_mask].tolist()) == set(labels) - {-1}


def test_a_split_is_stratified_seeded_and_keeps_the_given_parts():
    y = torch.tensor([0] * 60 + [1] * 20)
    mine = Data(y=y, num_nodes=80, test_mask=torch.arange(80) < 10)
    graph = with_split(mine, 1)
    assert [y[graph[mask]].bincount().tolist() for mask in MASKS] == [[40, 16], [10, 4], [10]]
    assert torch.equal(graph.val_mask, with_split(mine, 1).val_mask)
    assert not torch.equal(graph.val_mask, with_split(mine, 2).val_mask)
    assert "val_mask" not in mine


@pytest.mark.parametrize("options", [{}, {"subtopics": True}, {"gaussian": True, "features": 64}])
def test_simulated_features_are_middling_and_edges_help(options):
    graph = citation_like(**options)
    assert torch.equal(graph.edge_index, citation_like(**options).edge_index)
    assert homophily(graph.edge_index, graph.y) == pytest.approx(0.85, abs=0.03)

    def accuracy(x):
        model = LogisticRegression().fit(x[graph.train_mask], graph.y[graph.train_mask])
        return model.score(x[graph.test_mask], graph.y[graph.test_mask])

    x, links = graph.x.to_dense(), to_dense_adj(graph.edge_index, max_num_nodes=600)[0]
    assert 0.4 < accuracy(x) < 0.8
    assert accuracy((x + links @ x) / (1 + links.sum(1, keepdim=True))) > accuracy(x) + 0.1
