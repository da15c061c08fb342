"""The `ssel` command, from CSV files to labels and reports."""

import json
import subprocess
import sys

import pytest

from ssel_gnn.cli import main
from ssel_gnn.demo.files import TOPICS, write_graph
from ssel_gnn.graphs.synthetic import citation_like


@pytest.fixture
def ssel(capsys):
    def call(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed.err if status else printed.out

    return call


@pytest.fixture
def graph(tmp_path):
    write_graph(citation_like(200, features=60), tmp_path / "graph", overwrite=False)
    return tmp_path / "graph"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ssel_gnn", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "polars", "matplotlib"}
    assert all(name in done.stdout for name in ("train", "predict", "attack", "demo"))


@pytest.mark.parametrize("form", ["diffusion", "spiking"])
def test_train_then_predict(ssel, graph, tmp_path, form):
    run = tmp_path / "run"
    train = ("train", graph, "--out", run, "--form", form, "--hidden", 32)
    assert "Test accuracy" in ssel(*train, "--epochs", 1)
    assert "--overwrite" in ssel(*train, status=1)
    report = json.loads(ssel(*train, "--epochs", 30, "--overwrite", "--json"))
    assert report["settings"]["form"] == form

    with (graph / "edges.csv").open("a") as file:
        file.write("new\x1b[2J,paper-0000\n")
    files = ("--edges", graph / "edges.csv", "--features", graph / "features.csv")
    nodes = list(map(json.loads, ssel("predict", run, *files, "--json").splitlines()))
    assert (len(nodes), nodes[0]["id"]) == (201, "new\x1b[2J")
    assert {node["label"] for node in nodes} == set(TOPICS)
    table = ssel("predict", run, *files, "--out", tmp_path / "new").splitlines()
    assert table[1].split()[:2] == [r"new\x1b[2J", nodes[0]["label"]]
    assert len(list((tmp_path / "new").iterdir())) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "nowhere", "--out", "run"), "nowhere: no such file or folder"),
        (("train", "--out", "run"), "has no edges.csv"),
        (("train", "graph", "--out", "graph", "--overwrite"), "is the graph's folder"),
        (("train", "graph", "--out", "graph/edges.csv"), "is a file"),
        (("train", "graph", "--out", "run", "--split", 2), "has no split 2"),
        (("train", "graph", "--out", "run", "--device", "abacus"), "abacus"),
        (("predict", "graph", "graph"), "model.safetensors: no such file"),
        (("attack", "graph", "--out", "report", "--attack", "magic"), "magic"),
    ],
)
def test_a_mistake_is_one_line(ssel, graph, monkeypatch, arguments, message):
    monkeypatch.chdir(graph.parent)
    _, error = ssel(*arguments, status=1).split("Error: ")  # Notes on the files may come first.
    assert message in error
    assert error.count("\n") == 1


def test_attack_writes_a_report(ssel, graph, tmp_path):
    small = ("--seeds", 1, "--epochs", 5, "--jobs", 1, "--no-ablations")
    chosen = ("--attack", "add", "--level", 0.5, "--model", "ssel", "--model", "gcn")
    assert "GCN" in ssel("attack", graph, "--out", tmp_path / "report", *small, *chosen)
    assert (tmp_path / "report/report.html").is_file()
    again = ssel("attack", graph, "--out", tmp_path / "report", *small, *chosen, "--json")
    assert (
        json.loads(again).keys() <= json.loads((tmp_path / "report/report.json").read_text()).keys()
    )


def test_an_interrupted_attack_says_how_to_resume(ssel, graph, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("ssel_gnn.report.run.measure", interrupt)
    printed = ssel("attack", graph, "--out", tmp_path / "report", "--jobs", 1, status=130)
    assert printed.splitlines()[-1].startswith("Error: stopped; run again")
