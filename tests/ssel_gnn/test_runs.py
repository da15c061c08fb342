"""`train` and `predict`: results under the user's own names, and nothing lost."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import torch

import ssel_gnn
from snncore.errors import InputError
from ssel_gnn import SSELClassifier, load_graph
from ssel_gnn.cli.output import print_run
from ssel_gnn.demo.files import TOPICS, write_graph
from ssel_gnn.graphs.synthetic import citation_like
from ssel_gnn.runs import results
from ssel_gnn.runs.matching import with_classes, with_features
from ssel_gnn.runs.training import REPORT_FORMAT

FIXTURES = Path(__file__).parent / "fixtures"
QUICK = {"epochs": 30, "hidden": 32}
RESULTS = ("labels.csv", "refined_edges.csv", "suspect_edges.csv")


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def rewrite(path, change):
    header, *body = rows(path)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(change(header, body))


def saved(folder, names=RESULTS):
    return {name: (folder / name).read_bytes() for name in names}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graph")
    write_graph(citation_like(300, features=60), folder, overwrite=False)
    return folder


@pytest.fixture(scope="module")
def run(original, tmp_path_factory):
    return ssel_gnn.train(original, tmp_path_factory.mktemp("run"), **QUICK)


@pytest.fixture
def graph(original, tmp_path):
    return shutil.copytree(original, tmp_path / "graph")


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(SSELClassifier, "fit", lambda *_: pytest.fail("it began to train"))


def test_the_report_agrees_with_the_labels_file(run, original):
    report = json.loads((run.folder / "report.json").read_text())
    header, *labels = rows(run.folder / "labels.csv")
    found = {node: label for node, label, _ in labels}
    tests = [row for row in rows(original / "labels.csv") if row[2] == "test"]
    assert (header, len(labels), report["version"]) == (["id", "label", "confidence"], 300, 1)
    assert report["test_accuracy"] == sum(found[node] == label for node, label, _ in tests) / 240
    assert report["test_accuracy"] > 0.7
    assert all(0.2 <= float(confidence) <= 1 for *_, confidence in labels)
    assert report["classes"] == list(TOPICS)


def test_edges_come_once_with_the_classifiers_scores(run, original):
    given = {(a, b) for a, b in rows(original / "edges.csv")[1:]}
    suspect, refined = (rows(run.folder / name)[1:] for name in RESULTS[:0:-1])
    assert sorted((a, b) for a, b, _ in suspect) == sorted(given)
    scores = [float(score) for *_, score in suspect]
    assert scores == sorted(scores, reverse=True)
    data = load_graph(original)
    data.y[data.test_mask] = -1
    ends = [(data.node_ids[a], data.node_ids[b]) for a, b in data.edge_index.T.tolist()]
    own = dict(zip(ends, run.classifier.score_edges(data).tolist(), strict=True))
    assert scores == pytest.approx([own[a, b] for a, b, _ in suspect], abs=1e-6)
    assert len({(a, b) for a, b, *_ in refined}) == len(refined) > 0
    assert all(
        origin == ("observed" if (a, b) in given else "added") for a, b, _, origin in refined
    )


def test_neither_test_labels_nor_the_order_of_rows_change_a_result(run, graph, tmp_path):
    def falsified(header, body):
        return [header, *([n, "aaa" if part == "test" else y, part] for n, y, part in body[::-1])]

    rewrite(graph / "labels.csv", falsified)
    rewrite(graph / "edges.csv", lambda header, body: [header, *(row[::-1] for row in body[::-1])])
    again = ssel_gnn.train(graph, tmp_path / "run", **QUICK)
    assert saved(again.folder) == saved(run.folder)
    assert again.report["test_accuracy"] == 0


def test_predict_repeats_the_run_whatever_the_order_and_case_of_columns(run, graph, tmp_path):
    def turned(header, body):
        return [row[::-1] for row in ([name.upper() for name in header], *body)]

    rewrite(graph / "features.csv", turned)
    assert ssel_gnn.predict(run.folder, graph, tmp_path / "out") == run.labels
    assert saved(tmp_path / "out") == saved(run.folder)


def test_predict_labels_a_new_node_with_no_labels_given(run, graph):
    (graph / "labels.csv").unlink()
    surest = max(range(300), key=run.labels.confidence.__getitem__)
    rewrite(
        graph / "features.csv", lambda header, body: [header, *body, ["new", *body[surest][1:]]]
    )
    rewrite(
        graph / "edges.csv", lambda header, body: [header, *body, ["new", run.labels.ids[surest]]]
    )
    found = ssel_gnn.predict(run.folder, graph)
    assert found.labels[found.ids.index("new")] == run.labels.labels[surest]


def test_predict_names_missing_and_extra_columns(run, graph):
    rewrite(graph / "features.csv", lambda header, body: [[*header[:-1], "other"], *body])
    with pytest.raises(InputError, match=r"lacks .* word59, and .* does not know: other"):
        ssel_gnn.predict(run.folder, graph)


@pytest.mark.parametrize("layout", [torch.Tensor.to_dense, torch.Tensor.to_sparse])
def test_columns_and_classes_are_matched_by_name(layout):
    data = citation_like(6, 2, features=3)
    data.x, data.feature_names = layout(torch.tensor([[1.0, 0, 3]])), ["a", "b", "c"]
    assert with_features(data, ["c", "a", "B"], "").x.to_dense().tolist() == [[3, 1, 0]]
    data.y, data.class_names = torch.tensor([0, 1, -1, 2]), ["dog", "eel", "cat"]
    assert with_classes(data, ["ant", "cat", "dog"]).y.tolist() == [2, -1, -1, 1]


def test_a_graph_with_no_features_no_split_and_odd_names(tmp_path):
    odd = {"=1+1": "'=1+1", "@x": "'@x", "-x": "'-x", "'=1+1": "''=1+1", "a\x1b[2J": r"a\x1b[2J"}
    plain = ["-5", "-1.5", "007", "NA", "Zoë, B", "<b>", 'a"b']
    sides = {"=A1": [*odd, plain[0]], "-1": plain[1:]}
    tables = {
        "edges": [("from", "to"), *((a, b) for side in sides.values() for a in side for b in side)],
        "labels": [("id", "label"), *((a, name) for name, side in sides.items() for a in side[1:])],
    }
    for name, table in tables.items():
        with (tmp_path / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)
    run = ssel_gnn.train(tmp_path, tmp_path / "run", **QUICK)
    found = {node: label for node, label, _ in rows(run.folder / "labels.csv")[1:]}
    assert (set(found), set(found.values())) == ({*odd.values(), *plain}, {"'=A1", "-1"})
    assert {end for row in rows(run.folder / RESULTS[2])[1:] for end in row[:2]} == set(found)
    assert run.report["test_accuracy"] is None
    assert ssel_gnn.predict(run.folder, tmp_path) == run.labels


def test_another_run_is_kept_unless_asked(run, graph, no_training):
    with pytest.raises(InputError, match=r"already exists.*--overwrite"):
        ssel_gnn.train(graph, run.folder)
    with pytest.raises(InputError, match="already exists"):
        ssel_gnn.predict(run.folder, graph, run.folder)


def test_a_users_file_is_kept_even_with_overwrite(run, graph, original, no_training):
    with pytest.raises(InputError, match="is the graph's folder"):
        ssel_gnn.train(graph, graph, overwrite=True)
    with pytest.raises(InputError, match="is an input"):
        ssel_gnn.predict(
            run.folder, graph, run.folder, labels=run.folder / "labels.csv", overwrite=True
        )
    with pytest.raises(InputError, match="no result of ssel"):
        ssel_gnn.train(original, graph, overwrite=True)


def test_a_full_disk_leaves_the_old_run_whole(run, graph, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    out = shutil.copytree(run.folder, tmp_path / "run")
    before = saved(out, [path.name for path in out.iterdir()])
    with monkeypatch.context() as patch:
        patch.setattr(results, "_suspect", full)
        with pytest.raises(OSError, match=r"No space.*suspect_edges"):
            ssel_gnn.train(graph, out, seed=1, overwrite=True, epochs=2)
    assert saved(out, [path.name for path in out.iterdir()]) == before
    ssel_gnn.train(graph, out, seed=1, overwrite=True, epochs=2)
    assert saved(out)["labels.csv"] != before["labels.csv"]


def test_a_version_1_run_folder_opens(run):
    folder, graph = FIXTURES / "train-v1", FIXTURES / "run-v1" / "graph"
    found = ssel_gnn.predict(folder, graph)
    ids, labels, confidence = map(list, zip(*rows(folder / "labels.csv")[1:], strict=True))
    # Rounding differs between processors, and may move a spike.
    assert found.ids == ids
    assert sum(map(str.__ne__, found.labels, labels)) <= 1
    assert found.confidence == pytest.approx(list(map(float, confidence)), abs=0.05)
    report = REPORT_FORMAT.read(folder / "report.json", dict)
    assert report["choices"] == SSELClassifier.load(folder / "model.safetensors").choices_
    assert report.keys() <= {"version", *run.report}
    assert all(report[key].keys() <= run.report[key].keys() for key in ("settings", "sizes"))


def test_the_summary_says_what_became_of_the_edges(run, capsys):
    print_run(run, as_json=False)
    printed, refined = capsys.readouterr().out, rows(run.folder / "refined_edges.csv")
    whole = sum(origin == "observed" and float(weight) >= 1 for *_, weight, origin in refined)
    assert f'chose "{run.report["choices"]["candidate"]}"' in printed
    assert ("trusts every edge" in printed) == (whole == run.report["sizes"]["edges"])


def test_only_labelled_nodes_count_as_tested(tmp_path):
    data = citation_like(150, 3, features=60)
    data.y[data.test_mask.nonzero()[:50]] = -1
    assert ssel_gnn.train(data, tmp_path, epochs=2).report["sizes"]["test_nodes"] == 70


def test_masks_that_overlap_or_list_nodes_are_refused(tmp_path, no_training):
    data = citation_like(150, 3, features=60)
    data.val_mask = data.test_mask
    with pytest.raises(InputError, match="val_mask and test_mask share 120 nodes"):
        ssel_gnn.train(data, tmp_path)
    data.val_mask = data.val_mask.nonzero()[:, 0]
    with pytest.raises(InputError, match="not a list of nodes"):
        ssel_gnn.train(data, tmp_path)


def test_training_needs_labels(graph, tmp_path, no_training):
    (graph / "labels.csv").unlink()
    with pytest.raises(InputError, match="has no labels to train on"):
        ssel_gnn.train(graph, tmp_path / "run")
    assert not (tmp_path / "run").exists()
