"""A user's own CSV files, clean and as people save them."""

import csv
import io

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from snncore.errors import InputError
from ssel_gnn.graphs import build, load_graph
from ssel_gnn.graphs.text import table

EDGES = "source,target\n007,7\n7,NA\nNA,7\nZoë B,007\n7,NA\nNA,NA\nonly edge,7\n"
FEATURES = "id,age,mass\n007,1,0.5\n7,2,-1.25\nNA,3,0\nZoë B,4,2\nalone,5,1e-1\n"
LABELS = "id,label,split\n007,cat,train\n7,dog,val\nNA,,\nZoë B,dog,test\nhermit,cat,train\n"
EXPECTED = {
    "ids": ["007", "7", "NA", "Zoë B", "alone", "hermit", "only edge"],
    "edges": [[0, 0, 1, 1, 1, 2, 3, 6], [1, 3, 0, 2, 6, 1, 0, 1]],
    "x": torch.tensor([[1, 0.5], [2, -1.25], [3, 0], [4, 2], [5, 0.1], [0, 0], [0, 0]]).tolist(),
    "y": [0, 1, -1, 1, -1, 0, -1],
    "classes": ["cat", "dog"],
    "parts": {"train_mask": [0, 5], "val_mask": [1], "test_mask": [3]},
}


def load(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_graph(folder)


def contents(graph):
    masks = [name for name in build.MASKS if name in graph]
    return {
        "ids": graph.node_ids,
        "edges": graph.edge_index.tolist(),
        "x": None if graph.x is None else graph.x.to_dense().tolist(),
        "y": graph.y.tolist(),
        "classes": graph.class_names,
        "parts": {name: graph[name].nonzero()[:, 0].tolist() for name in masks},
    }


def by_rows(change, **options):
    def save(text):
        saved = io.StringIO()
        csv.writer(saved, **options).writerows(change(list(csv.reader(io.StringIO(text)))))
        return saved.getvalue()

    return save


SAVED = {
    "clean": lambda text: text,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": by_rows(lambda rows: rows, delimiter=" "),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "carriage returns": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n,\n\n"),
    "title": lambda text: "Exported on Monday, by node\n\n" + text,
    "padding": lambda text: text.replace(",", " , "),
    "trailing commas": lambda text: text.replace("\n", ",,\n"),
    "joined files": lambda text: text + text,
    "quotes": by_rows(lambda rows: rows, quoting=csv.QUOTE_ALL),
    "padded quotes": lambda text: SAVED["quotes"](text).replace(",", ", "),
    "header case": by_rows(lambda rows: [[cell.upper() for cell in rows[0]], *rows[1:]]),
    "column order": by_rows(lambda rows: [row[::-1] for row in rows]),
    "row order": by_rows(lambda rows: [rows[0], *rows[:0:-1]]),
    "no header": by_rows(lambda rows: rows[1:]),
}


@pytest.mark.parametrize("block_characters", [60, 1 << 20])
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_graph(tmp_path, monkeypatch, way, block_characters):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", block_characters)
    save = SAVED[way]
    graph = load(tmp_path, edges=save(EDGES), features=save(FEATURES), labels=save(LABELS))
    assert contents(graph) == EXPECTED


def test_the_user_hears_of_loops_and_of_nodes_without_features(tmp_path, capsys):
    load(tmp_path, edges=EDGES, features=FEATURES, labels=LABELS)
    notes = capsys.readouterr().err
    assert "no row for 2 of 7 nodes (hermit, only edge)" in notes
    assert "from a node to itself: 1" in notes
    assert "no edge for 2 of 7 nodes (alone, hermit)" in notes


def test_accents_have_one_spelling_and_other_near_misses_are_pointed_out(tmp_path, capsys):
    edges, labels = "from,to\nZoe\u0308,1\nZo\xeb,1.0\n", "id,label\n1,Cat\n1.0,cat\nZo\xeb,NA\n"
    assert load(tmp_path, edges=edges, labels=labels).node_ids == ["1", "1.0", "Zo\xeb"]
    notes = capsys.readouterr().err
    assert "'1', '1.0' look alike" in notes
    assert "'Cat', 'cat' look alike" in notes
    assert "NA counts as a class" in notes


def test_files_are_found_in_any_case_among_strays_or_named_one_by_one(tmp_path):
    names = {"Edges.CSV": EDGES, "FEATURES.tsv": FEATURES, "labels.txt": LABELS}
    for name, text in {**names, ".DS_Store": "\0", "README.txt": "?", "._edges.csv": "\0"}.items():
        (tmp_path / name).write_text(text, "utf-8")
    edges, features, labels = (tmp_path / name for name in names)
    assert contents(load_graph(tmp_path)) == EXPECTED
    assert contents(load_graph(edges, features=features, labels=labels)) == EXPECTED
    assert contents(load_graph(edges=edges, features=features, labels=labels)) == EXPECTED
    (tmp_path / "edges.tsv").touch()
    with pytest.raises(InputError, match="could be the edges"):
        load_graph(tmp_path)


def test_one_table_holds_features_and_labels(tmp_path):
    graph = load(tmp_path, edges="to,from\nb,a\n", nodes="w10,Class,node,w2\n1,x,a,2\n3,,b,4\n")
    assert (graph.feature_names, graph.x.tolist()) == (["w2", "w10"], [[2, 1], [4, 3]])
    assert (graph.y.tolist(), graph.class_names) == ([0, -1], ["x"])


def test_edges_alone_are_a_graph_with_numbers_in_order(tmp_path):
    graph = load(tmp_path, edges="# From a crawl\n10   9\n-3 2\n")
    assert (graph.node_ids, graph.x, graph.feature_names) == (["-3", "2", "9", "10"], None, [])
    assert graph.edge_index.tolist() == [[0, 1, 2, 3], [1, 0, 3, 2]]
    assert graph.y.tolist() == [-1] * 4


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        ({"edges": "follower,followed\n1,2\n"}, ["1", "2"]),
        ({"edges": "ann,bo\nbo,cy\n"}, ["ann", "bo", "cy"]),
        ({"edges": "ann,bo\ncy,di\n", "labels": "id,label\nann,x\n"}, ["ann", "bo", "cy", "di"]),
        ({"edges": "fan,star\na,b\n", "labels": "person,topic\na,x\nb,y\n"}, ["a", "b"]),
        ({"edges": "1,2\n", "features": ",0,1\n1,5,6\n2,7,8\n"}, ["1", "2"]),
        ({"edges": "1,2\n", "features": "paper,0,1,2\n1,5,6,0\n2,7,8,0\n"}, ["1", "2"]),
        ({"edges": "1,2\n", "features": "3,0,1,2\n1,5,6,0\n2,7,8,0\n"}, ["1", "2", "3"]),
        ({"edges": "user,friend\n1,2\n", "labels": "user,topic\n1,x\n"}, ["1", "2"]),
        ({"edges": "1,2\n", "labels": "1,node\n2,hub\n"}, ["1", "2"]),
        ({"edges": "1,Total\nTotal,2\n", "labels": "id,label\nTotal,oil\n"}, ["1", "2", "Total"]),
        ({"edges": "source,target\nid,node\n", "labels": "id,label\nid,x\n"}, ["id", "node"]),
    ],
)
def test_a_header_is_no_node_and_a_first_row_is_no_header(tmp_path, files, ids):
    assert load(tmp_path, **files).node_ids == ids


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"edges": "ann,bo\ncy,di\n"}, "row 1: 'ann, bo' could be a header or an edge"),
        ({"edges": "node1,node2\nnode2,node3\nnode1,node3\n"}, "could be a header or an edge"),
        ({"edges": "1,2,3\n"}, "add a header that names source and target"),
        ({"edges": "source,target\na,b\n\nc\n"}, "edges.csv, row 4: gives no target"),
        ({"edges": "source,target\na,b\nSmith, J,b\n"}, "row 3: has more than 2 cells"),
        ({"edges": 'source,target\n5" disk,b\n'}, "stray double quote"),
        ({"edges": ""}, "is empty"),
        ({"edges": "source,target\n"}, "has no edges"),
        ({"edges": EDGES.encode("utf-16")}, "not UTF-8"),
        ({"edges": EDGES.encode("latin-1")}, "not UTF-8"),
        ({"features": "id,a,b\n7,1,2\nNA,3,x\n"}, "features.csv, row 3, column b: 'x' is not a"),
        ({"features": "id,a,b\n7,,2\n"}, "row 2, column a: '' is empty"),
        ({"features": "id,a,b\n7,1\n"}, "row 2, column b: '' is empty"),
        ({"features": "id,a\n7,nan\n"}, "'nan' is not a finite number"),
        ({"features": "id,a\n7,1e99\n"}, "'1e99' is not a finite number"),
        ({"features": "id;a\n7;1,500\nNA;2\n"}, "'1,500' may be thousands or a fraction"),
        ({"features": "id;a\n7;1.500\nNA;2,5\n"}, "use one decimal mark"),
        ({"features": "id,a,a\n7,1,2\n"}, "two columns are called a"),
        ({"features": "id,a\n7,1\nNA,2\n7,3\n"}, "row 4: contradicts row 2 about the node '7'"),
        ({"features": "paper,2019,2020\n7,1,2\n"}, "could be a header or a node"),
        ({"features": "id,a\n7.0,1\n"}, "none of its ids, such as '7.0'"),
        ({"labels": "id,label\n7,cat\n7,dog\n"}, "labels.csv, row 3: contradicts row 2"),
        ({"labels": "id,label,split\n7,cat,tarin\n"}, "row 2: the split is 'tarin'"),
        ({"labels": "id,name,topic\n7,a,b\n"}, "no column is called label"),
        ({"labels": "id,label\n"}, "has no rows"),
        ({"edges": EDGES + "Total,7\n"}, "edges.csv: its last row, 'Total', looks like a summary"),
        ({"features": FEATURES + "\nGrand Total,15,1.35\n"}, "its last row, 'Grand Total', looks"),
        ({"labels": LABELS + "COUNT:,4,\n"}, "labels.csv: its last row, 'COUNT:', looks"),
    ],
)
def test_a_mistake_is_named(tmp_path, files, message):
    with pytest.raises(InputError) as error:
        load(tmp_path, **{"edges": EDGES, **files})
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_a_graph_beyond_a_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(build.LIMITS, "edges", 3)
    with pytest.raises(InputError, match="7 edges, over the limit of 3"):
        load(tmp_path, edges=EDGES)


def test_mostly_zero_features_stay_sparse_over_many_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", 500)
    rows = [",".join(map(str, [node, *row])) for node, row in enumerate(np.eye(40, dtype=int))]
    graph = load(tmp_path, edges="0,1\n", features="\n".join([*rows[::-1], rows[3]]))
    assert graph.x.is_sparse
    assert torch.equal(graph.x.to_dense(), torch.eye(40))


IDS = st.text('ab07 é,;"\n#|', min_size=1, max_size=4).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(IDS, IDS), min_size=1, max_size=12), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, pairs, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("source", "target"), *pairs])
    graph = load(tmp_path_factory.mktemp("graph"), edges=text.getvalue())
    ids = graph.node_ids
    assert sorted(ids) == sorted({end for pair in pairs for end in pair})
    found = {(ids[a], ids[b]) for a, b in graph.edge_index.T.tolist()}
    assert found == {each for a, b in pairs if a != b for each in ((a, b), (b, a))}


@given(st.text('sourcetag1 ,;\t"\n#', max_size=40), st.text('id1label ,;"\n.', max_size=30))
def test_any_text_gives_a_graph_or_an_input_error(tmp_path_factory, edges, nodes):
    for files in (
        {"edges": edges},
        *({"edges": "1,d", role: nodes} for role in ("nodes", "labels")),
    ):
        try:
            graph = load(tmp_path_factory.mktemp("graph"), **files)
        except InputError:
            continue
        assert len(graph.node_ids) == len(graph.y) == graph.num_nodes


def test_cora_as_text_is_the_published_cora(data):
    text = load_graph(data / "graphs/cora_linqs")
    arrays = load_graph(data / "graphs/prognn/clean/cora.npz")
    assert (text.node_ids[:2], text.class_names[0]) == (["35", "40"], "Case_Based")

    def described(graph):
        """Each node's words and class size, with those of its neighbours."""
        sizes = graph.y.bincount()[graph.y].tolist()
        nodes = [
            (row.tobytes(), n)
            for row, n in zip(graph.x.to_dense().bool().numpy(), sizes, strict=True)
        ]
        return sorted(nodes), sorted((nodes[a], nodes[b]) for a, b in graph.edge_index.T.tolist())

    assert described(text) == described(arrays)
