import copy
import errno
import json
import multiprocessing
import shutil
from pathlib import Path

import filelock
import pytest
import torch

from snncore.errors import InputError
from ssel_gnn.baselines import GCN
from ssel_gnn.classifier import SSELClassifier
from ssel_gnn.graphs import load_graph
from ssel_gnn.graphs.published import nettack_targets, published_graph
from ssel_gnn.graphs.synthetic import citation_like
from ssel_gnn.report import ATTACKS, MODELS, run_attacks
from ssel_gnn.report.store import Store
from ssel_gnn.settings import VARIANTS

FIXTURES = Path(__file__).parent / "fixtures"
QUICK = {"name": "toy", "seeds": 1, "epochs": 8, "prbcd_steps": 2, "jobs": 1}
SMALL = {**QUICK, "attacks": ["add"], "levels": [0.5], "models": ["gcn"], "ablations": False}


@pytest.fixture(scope="module")
def graph():
    return citation_like(150, 3, features=150)


@pytest.fixture
def fitted(monkeypatch):
    """The graphs that GCNs are fitted on."""
    seen, fit = [], GCN.fit
    monkeypatch.setattr(GCN, "fit", lambda self, data: seen.append(data) or fit(self, data))
    return seen


@pytest.fixture(scope="module")
def whole(graph, tmp_path_factory):
    labels = []

    def watched(method):
        return lambda self, data: labels.append(data.y) or method(self, data)

    with pytest.MonkeyPatch.context() as patch:
        for kind, name in [(GCN, "fit"), (SSELClassifier, "fit"), (SSELClassifier, "score_edges")]:
            patch.setattr(kind, name, watched(getattr(kind, name)))
        options = {**QUICK, "name": "<b>$toy$", "levels": [0.25], "epochs": 1}
        return run_attacks(graph, tmp_path_factory.mktemp("report"), **options), labels


def test_no_model_sees_a_test_label(whole, graph):
    _, labels = whole
    assert len(labels) > 2 * len(VARIANTS)
    assert all((y[graph.test_mask] == -1).all() for y in labels)


def test_the_json_is_strict_and_complete(whole):
    report, _ = whole
    text = report.page.with_suffix(".json").read_text()
    fields = json.loads(text, parse_constant=pytest.fail)
    assert fields == json.loads(json.dumps(report.to_dict()))
    assert report.page.parent.name not in text
    assert (fields["version"], fields["seeds"], fields["quoted"]) == (1, [0], [])
    assert {each["model"] for each in fields["accuracy"]} == set(MODELS)
    assert {each["attack"] for each in fields["accuracy"]} == {"none", *ATTACKS} - {
        "metattack",
        "nettack",
    }
    clean = next(
        each for each in fields["cells"] if (each["model"], each["attack"]) == ("ssel", "none")
    )
    for layer in clean["operations"]["spiking"]:
        assert layer["energy_j"] * 1e12 == pytest.approx(
            4.6 * layer["macs"] + 0.9 * layer["additions"]
        )


def test_the_page_stands_alone_and_keeps_names_as_text(whole):
    page = whole[0].page.read_text("utf-8")
    assert "&lt;b&gt;$toy$" in page
    assert "<b>" not in page
    assert page.count("<img") == page.count('src="data:image/png') == 5
    assert all(words in page for words in ("seed 0", "split", "estimate", "Ablations", "AUROC"))
    cells = whole[0].to_dict()["cells"]
    clean = next(each for each in cells if (each["model"], each["attack"]) == ("ssel", "none"))
    assert f"<td>{clean['choices']['candidate']} (1)</td>" in page


def test_evasion_shares_one_fit_and_scores_it(graph, tmp_path, fitted):
    report = run_attacks(graph, tmp_path, **{**SMALL, "levels": [0.1, 0.9], "seeds": 2})
    assert len(fitted) == 2
    right = [GCN(seed, epochs=8).fit(graph).predict(graph) == graph.y for seed in range(2)]
    expected = torch.stack(right)[:, graph.test_mask].double().mean(dim=1)
    clean = report.to_dict()["accuracy"][0]
    assert (clean["mean"], clean["std"]) == pytest.approx(
        (expected.mean().item(), expected.std().item())
    )


def test_a_folder_is_resumed_and_extended(graph, tmp_path, fitted):
    options = {**SMALL, "modes": ["poisoning"]}
    first = run_attacks(graph, tmp_path, **options).to_dict()
    assert fitted[0].edge_index.shape != fitted[1].edge_index.shape
    next(tmp_path.glob("cells/gcn_add*")).rename(tmp_path / "cells/.half.cell.json")
    reordered = copy.copy(graph).update({"edge_index": graph.edge_index.flip(1)})
    assert run_attacks(reordered, tmp_path, **options).to_dict() == first
    assert len(fitted) == 3
    more = run_attacks(graph, tmp_path, **{**options, "levels": [0.2], "seeds": 2})
    assert (len(fitted), len(more.to_dict()["cells"])) == (6, 5)
    assert "n=1" in more.headline.rows[1][1]


def test_a_version_1_folder_is_resumed_and_extended(tmp_path, fitted, monkeypatch):
    monkeypatch.setattr(SSELClassifier, "fit", lambda *_: pytest.fail("it trained again"))
    out = shutil.copytree(FIXTURES / "attack-v1", tmp_path / "report")
    saved = json.loads((out / "report.json").read_text())
    graph = load_graph(FIXTURES / "run-v1" / "graph")
    options = {"name": "graph", "seeds": 1, "epochs": 20, "jobs": 1, "ablations": False}
    options |= {"attacks": ["look-alike"], "modes": ["poisoning"]}
    report = run_attacks(graph, out, **options, models=["ssel"])
    assert report.to_dict().items() >= saved.items()
    assert all(words in report.page.read_text("utf-8") for words in ("AUROC", "energy", "chose"))
    more = run_attacks(graph, out, **options, models=["ssel", "gcn"]).to_dict()
    assert (len(fitted), more["cells"][2:]) == (2, saved["cells"])


@pytest.mark.parametrize(
    ("first", "second"),
    [("train_mask", "val_mask"), ("train_mask", "test_mask"), ("val_mask", "test_mask")],
)
def test_no_baseline_trains_on_masks_that_overlap(graph, tmp_path, first, second):
    mixed = copy.copy(graph).update({first: graph[first] | graph[second]})
    with pytest.raises(InputError, match=f"{first} and {second} share"):
        GCN().fit(mixed)
    with pytest.raises(InputError, match=f"{first} and {second} share"):
        run_attacks(mixed, tmp_path, **SMALL)


def test_a_graph_without_edges_gets_no_attack_on_edges(graph, tmp_path):
    bare = copy.copy(graph).update({"edge_index": graph.edge_index[:, :0]})
    with pytest.raises(InputError, match="the graph has none"):
        run_attacks(bare, tmp_path, **SMALL)
    cells = run_attacks(bare, tmp_path, **{**SMALL, "attacks": None}).to_dict()["cells"]
    assert {ATTACKS[each["attack"]].family for each in cells if each["level"]} == {"noise"}


def test_processes_stop_at_a_full_disk_and_resume_to_the_same_report(graph, tmp_path, monkeypatch):
    def write(store, cell, result, original=Store.write):
        if len(store.read()) == 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        original(store, cell, result)

    options, others = {**SMALL, "seeds": 3}, set(multiprocessing.active_children())
    with monkeypatch.context() as patch:
        patch.setattr(Store, "write", write)
        with pytest.raises(OSError, match="No space"):
            run_attacks(graph, tmp_path / "broken", **{**options, "jobs": 2})
    assert set(multiprocessing.active_children()) <= others
    assert len(Store(tmp_path / "broken").read()) == 4
    resumed, unbroken = (
        run_attacks(graph, tmp_path / each, **options) for each in ("broken", "new")
    )
    assert resumed.to_dict() == unbroken.to_dict()


def test_other_output_is_never_replaced_unasked(graph, tmp_path):
    run_attacks(graph, tmp_path, **SMALL)
    other, before = citation_like(90, 3), (tmp_path / "report.json").read_bytes()
    with pytest.raises(InputError, match="differs in its graph"):
        run_attacks(other, tmp_path, **SMALL)
    with (
        filelock.FileLock(tmp_path / "cells/.lock"),
        pytest.raises(InputError, match="another run"),
    ):
        run_attacks(graph, tmp_path, **SMALL, overwrite=True)
    next(tmp_path.glob("cells/gcn_add*")).write_text("{")
    with pytest.raises(InputError, match="delete it"):
        run_attacks(graph, tmp_path, **SMALL)
    assert (tmp_path / "report.json").read_bytes() == before
    assert run_attacks(other, tmp_path, **SMALL, overwrite=True).to_dict()["graph"]["nodes"] == 90
    shutil.rmtree(tmp_path / "cells")
    with pytest.raises(InputError, match="cannot be resumed"):
        run_attacks(other, tmp_path, **SMALL)


def test_a_model_that_cannot_train_under_attack_is_reported(graph, tmp_path, monkeypatch):
    def fit(self, data, original=GCN.fit):
        if data.edge_index.shape != graph.edge_index.shape:
            raise InputError("no neuron fires")
        return original(self, data)

    monkeypatch.setattr(GCN, "fit", fit)
    report = run_attacks(graph, tmp_path, **SMALL, modes=["poisoning"])
    assert report.headline.rows[1][1] == "failed"


def test_a_graph_without_features_gets_the_attacks_that_suit_it(graph, tmp_path):
    bare = copy.copy(graph)
    bare.x = None
    report = run_attacks(bare, tmp_path, **{**SMALL, "attacks": None, "models": ["ssel", "gcn"]})
    assert {each["attack"] for each in report.to_dict()["cells"]} == {
        "none",
        "add",
        "remove",
        "flip",
        "prbcd",
    }


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"attacks": ["nope"]}, "choose from gaussian"),
        ({"models": ["nope"]}, "choose from ssel"),
        ({"modes": ["nope"]}, "choose from evasion"),
        ({"levels": [25]}, "from 0 to 1"),
        ({"seeds": 0}, "seeds is 0"),
        ({"jobs": 0}, "jobs is 0"),
        ({"attacks": ["metattack"]}, "published graphs"),
        ({"attacks": ["prbcd"], "modes": ["poisoning"]}, "evasion only"),
        ({"published": "nowhere"}, "no such file"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(graph, tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        run_attacks(graph, tmp_path / "out", **{**SMALL, **options})
    assert not (tmp_path / "out").exists()


def test_published_graphs(data, tmp_path, fitted):
    folder = data / "graphs/prognn"
    options = {
        **SMALL,
        "name": "Cora",
        "attacks": ["metattack", "nettack"],
        "models": ["ssel", "gcn"],
    }
    report = run_attacks(
        published_graph(folder, "cora"),
        tmp_path,
        **options,
        published=folder,
        published_levels=[0.25, 5],
    )
    assert len(fitted) == 3
    cells = {
        (each["model"], each["attack"], each["level"]): each for each in report.to_dict()["cells"]
    }
    auroc = cells["ssel", "metattack", 0.25]["auroc"]
    assert auroc["features"]["all_edges"] == pytest.approx(0.80, abs=0.02)
    assert auroc["touches_training_node"]["all_edges"] == pytest.approx(0.90, abs=0.02)
    attacked = published_graph(folder, "cora", "nettack", 5)
    right = GCN(epochs=8).fit(attacked).predict(attacked) == attacked.y
    expected = float(right[nettack_targets(folder, "cora")].double().mean())
    assert cells["gcn", "nettack", 5]["accuracy"] == expected
    assert "69.72" in report.page.read_text("utf-8")
