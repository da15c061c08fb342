import json
from functools import partial

import pytest

import morphsnn
from morphsnn.data import cache
from morphsnn.insight import sweep as sweeping
from morphsnn.insight.sweep_results import read_sweep
from morphsnn.training.trainer import Trainer
from snncore import InputError

FLAGS = ("--epochs", 1, "--channels", 8, "--nodes", 3, "--batch-size", 8, "--precision", "float32")


def counted(monkeypatch, owner, name, stop_at=None):
    calls, original = [], getattr(owner, name)

    def counting(*arguments, **more):
        calls.append(1)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return original(*arguments, **more)

    monkeypatch.setattr(owner, name, counting)
    return calls


def test_a_sweep_changes_one_setting_resumes_and_grows(sweeps, quick, tmp_path, monkeypatch):
    quick = partial(quick, batch_size=24)
    sweep = partial(sweeping.sweep, sweeps, tmp_path, quick())
    asked = {"vary": {"nodes": [2, 3], "graph_momentum": [1]}, "seeds": [0, 1]}
    epochs = counted(monkeypatch, Trainer, "run_epoch", stop_at=3)
    framings = counted(monkeypatch, cache, "framed")
    with pytest.raises(KeyboardInterrupt):
        sweep(**asked)
    assert len(read_sweep(tmp_path).trials) == 2
    found = sweep(**asked)
    assert (len(epochs), len(framings)) == (6 + 1, 1)
    assert not list(tmp_path.rglob("*.frames"))
    assert found == read_sweep(tmp_path)

    curves = found.curves()
    assert {name: [(p.value, len(p.trials)) for p in curve] for name, curve in curves.items()} == {
        "nodes": [(2, 2), (3, 2)],
        "graph_momentum": [(0.2, 2), (1, 2)],
    }
    config = morphsnn.load(tmp_path / "graph_momentum-1.0-seed-1").model.config
    assert (config.graph_momentum, config.stages[0].nodes) == (1, 3)
    alone = morphsnn.train(sweeps, tmp_path / "alone", quick(nodes=2, seed=1))
    trial = curves["nodes"][0].trials[1]
    assert trial.accuracy == alone.validation.accuracy
    assert trial.loss == alone.history[0].validation_loss

    grown = sweep(vary={"top_k": None}).curves()
    assert [point.value for point in grown.pop("top_k")] == [1, 3]
    assert grown == curves
    with pytest.raises(InputError, match="holds a sweep whose epochs is 1, not 2"):
        sweeping.sweep(sweeps, tmp_path, quick(epochs=2), seeds=[7])
    with pytest.raises(InputError, match="holds a sweep on other data"):
        sweeping.sweep(sweeps / "train", tmp_path, quick(), seeds=[7])


def test_the_command_sweeps_and_the_report_shows_it(sweeps, trained, tmp_path, cli, draw_only):
    draw_only("Settings, one at a time")
    command = ("sweep", sweeps, "--out", tmp_path, *FLAGS, "--vary", "Trace-Decay=0")
    status, out, _ = cli(*command)
    assert status == 0
    assert "unchanged: 0.6" in out
    assert [trial["value"] for trial in json.loads(cli(*command, "--json")[1])["trials"]] == [
        None,
        0,
    ]
    page = tmp_path / "page.html"
    assert (
        cli("report", trained, sweeps, "--sweep", tmp_path, "--out", page, "--samples", 1)[0] == 0
    )
    assert "trace_decay (λ)" in page.read_text("utf-8")
    assert '<img alt="Settings, one at a time"' in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--vary", "epochs=1,2"), "cannot vary epochs; use one of nodes"),
        (("--vary", "nodes=4;5"), "give numbers with commas"),
        (("--vary", "nodes=4,1"), "--nodes is 1"),
        (("--vary", "nodes=4.5"), "--nodes is 4.5"),
        (("--vary", "nodes=3"), "only the values that the settings have"),
        (("--vary", "top-k=4"), "at most the 3 nodes"),
        (("--vary", "top-k", "--ablation", "static"), "no effect on a fixed graph"),
        (("--seeds", "0,-1"), "--seed is -1"),
    ],
)
def test_a_mistake_is_refused_before_any_training(sweeps, tmp_path, cli, options, cause):
    status, _, errors = cli("sweep", sweeps, "--out", tmp_path / "out", *FLAGS, *options)
    assert status == 1
    assert cause in errors.splitlines()[-1]
    assert not (tmp_path / "out").exists()
