"""Each package's demo, from its wheel and its git URL, with only its declared dependencies."""

import json
import re
from functools import partial

import numpy as np
import pytest

from bare import ROOT

pytestmark = pytest.mark.parametrize("from_git", [False, True], ids=["from_wheel", "from_git"])


def test_morphsnn_learns_and_its_run_serves_the_other_commands(installed, from_git, tmp_path):
    run = partial(installed("morphsnn", from_git).run, "morphsnn")
    done = run("demo", "--out", tmp_path, "--json")
    demo = json.loads(done.stdout)
    assert "simulated" in done.stderr
    assert demo["accuracy"] > 0.85

    page = (tmp_path / "demo.html").read_text("utf-8")
    assert "simulated" in page
    assert re.findall(r'(?:src|href)="(.{15})', page) == ["data:image/png;"] * 10

    evaluation = json.loads(run("evaluate", demo["run"], demo["data"], "--json").stdout)
    assert evaluation["confusion"] == demo["confusion"]
    sevens = sorted(tmp_path.glob("simulated-digits/test/7/*.npz"))
    lines = run("predict", demo["run"], *sevens, "--json").stdout.splitlines()
    answers = [json.loads(line) for line in lines]
    best = [answer["best_class"] for answer in answers]
    assert [best.count(name) for name in demo["classes"]] == demo["confusion"][7]
    assert all(answer["label"] in (answer["best_class"], None) for answer in answers)
    # The test part is unlike the validation part, so more than 5% of it is unknown.
    assert 0 < evaluation["unknown"] < 0.25 * evaluation["samples"]


def test_gen1c_finds_faults_and_its_monitor_serves_watch(installed, from_git, tmp_path):
    run = partial(installed("gen1c-mdd", from_git).run, "gen1c")
    demo = json.loads(run("demo", "--out", tmp_path, "--json").stdout)
    assert demo["simulated"]
    assert demo["auroc"]["hot_pixel"] == 1
    assert min(demo["auroc"].values()) > 0.9
    assert demo["alarm_share"]["clean"] < 0.02
    assert demo["diagnosis"]["polarity_flip"].startswith("polarity flips")
    assert (tmp_path / "demo.html").read_text("utf-8").count("<img") == 2
    drive = max((tmp_path / "drives").glob("drive*"))
    assert "No alarm in 6.40 s" in run("watch", demo["monitor"], drive).stdout


def test_ssel_shows_that_tampering_hurts_a_gcn_more(installed, from_git, tmp_path):
    run = partial(installed("ssel-gnn", from_git).run, "ssel")
    demo = json.loads(run("demo", "--out", tmp_path, "--json").stdout)
    accuracy = demo["accuracy"]
    assert accuracy["GCN"]["tampered"] < accuracy["GCN"]["clean"] - 0.05
    assert accuracy["GCN"]["tampered"] < accuracy["SSEL"]["tampered"]
    assert demo["auroc"] > 0.65
    page = (tmp_path / "demo.html").read_text("utf-8")
    assert ("simulated" in page, page.count("<img")) == (True, 3)
    assert "--overwrite" in run("demo", "--out", tmp_path, status=1).stderr


def test_snncore_runs_its_readme(installed, from_git):
    environment = installed("snncore", from_git)
    t_us = np.arange(0, 50_000, 500)
    addresses = np.random.default_rng(0).integers(2**15, size=len(t_us))
    recording = b"#!AER-DAT2.0\r\n" + np.stack([addresses, t_us], 1).astype(">u4").tobytes()
    for name in ("clip.aedat", "long.aedat"):
        (environment.folder / name).write_bytes(recording)
    readme = (ROOT / "packages/snncore/README.md").read_text("utf-8")
    answers = environment.python("".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)))
    assert re.fullmatch(r"([012]\n){5}", answers)  # One class for each 10 ms.
