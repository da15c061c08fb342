import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import morphsnn
from morphsnn import Classifier, Framing, MorphSNN
from morphsnn.framing import ImageFraming
from morphsnn.model import ABLATIONS, PRESETS
from morphsnn.ood.comparison import compare_detectors
from morphsnn.report.sections import summary
from morphsnn.report.workflow import write_report

CLASSES = ["down", "left", "right"]
OLD_RUN = Path(__file__).parents[1] / "fixtures" / "run-v1"


def untrained(folder, preset, ablation, framing, classes=CLASSES):
    """A saved run of the preset's design, but narrow and shallow."""
    config = PRESETS[preset]
    stages = tuple(replace(stage, width=4, nodes=3) for stage in config.stages[:2])
    changes = {"stages": stages, "stem_width": 4, **ABLATIONS.get(ablation, {})}
    torch.manual_seed(0)
    model = MorphSNN(replace(config, classes=len(classes), **changes))
    for name, tensor in model.state_dict().items():
        if name.endswith("norm.bias"):
            tensor.fill_(1.5)
    Classifier(model, classes, framing).save(folder)
    return folder


def pictures(folder, classes):
    rng = np.random.default_rng(0)
    for name in classes:
        (folder / name).mkdir(parents=True)
        for index in range(2):
            pixels = rng.integers(0, 256, (16, 16, 3), np.uint8)
            Image.fromarray(pixels).save(folder / name / f"{index}.png")
    return folder


def test_one_page_compares_runs_and_json_has_its_numbers(trained, sweeps, tmp_path, cli):
    # Matplotlib raises an error if it reads this as a formula.
    run = shutil.copytree(trained, tmp_path / "_$a^^b$ 波")
    other = untrained(tmp_path / "other", "dvs-gesture", "random", Framing(16, 16, size=32))
    recording = sweeps / "train" / "left" / "003.bin"
    command = ("report", run, sweeps, "--beside", other, "--recording", recording)
    status, out, _ = cli(*command, "--json")
    assert status == 0
    found, page = json.loads(out), (run / "report.html").read_text("utf-8")
    assert set(re.findall(r'(?:src|href)="(.{15})', page)) == {"data:image/png;"}
    assert re.findall(r'<img alt="([^"]*)"', page) == [
        *("What the network sees", "Training", "Answers", "Robustness", "Dirichlet energy"),
        *("Firing rates", "The graphs, step by step", "Feature maps", "Signatures"),
        "Estimated energy by layer",
    ]
    assert "other (random)" in page
    assert "is an estimate" in page

    first, second = found["runs"]
    assert first["confusion"] == morphsnn.evaluate(run, sweeps).confusion
    assert second["confusion"] == morphsnn.evaluate(other, sweeps).confusion
    assert first["example"]["answer"] == "left"
    assert np.shape(first["example"]["graphs"])[1:] == (4, 3, 3)
    assert all(0 <= e["dirichlet_energy"] < e["undiffused_energy"] for e in first["history"][5:])
    assert second["history"] is None
    assert np.shape(found["embedding"]["points"]) == (12, 2)

    status, _, errors = cli(*command)
    assert (status, (run / "report.html").read_text("utf-8")) == (1, page)
    assert "already exists" in errors


@pytest.mark.parametrize(
    ("preset", "ablation"),
    [
        ("cifar10-dvs", None),
        ("ucf101-dvs", "asymmetric"),
        ("cifar10", "full"),
        ("cifar10", "random"),
        ("cifar100-ann", None),
        ("imagenet", None),
    ],
)
def test_every_design_has_a_report(sweeps, tmp_path, draw_only, preset, ablation):
    framing, data = Framing(16, 16, bins=2, counts="log", size=32), sweeps
    if PRESETS[preset].in_channels == 3:
        framing, data = ImageFraming(16, 2, margin=1), pictures(tmp_path / "data", CLASSES)
    sections = draw_only()
    run = untrained(tmp_path / "run", preset, ablation, framing)
    found = write_report(run, data, samples=3).findings
    (run,) = found.runs
    drawn = {heading for heading, section in sections.items() if section.figure}
    assert ("The graphs, step by step" in drawn) == (ablation in ("full", "asymmetric"))
    assert ("Firing rates" in drawn) == (not preset.endswith("ann"))
    assert [sum(row) for row in run.evaluation.confusion] == [1, 1, 1]
    assert f"a stratified draw from its {found.available}" in summary(found)
    costs = json.loads(json.dumps(found.to_dict(), allow_nan=False))["runs"][0]["costs"]
    assert [each["name"] for each in costs["paper"]] == [
        each["name"] for each in costs["effective"]
    ]


def test_a_thousand_classes_of_images_make_a_small_page(tmp_path):
    classes = [f"n{index:04}" for index in range(1000)]
    run = untrained(tmp_path / "run", "imagenet", None, ImageFraming(16, 1), classes)
    written = write_report(run, pictures(tmp_path / "data", classes[::20]), samples=40)
    assert len(set(written.findings.embedding.labels)) == 40
    assert "The most common mistakes" in written.page.read_text("utf-8")
    assert written.page.stat().st_size < 1 << 20


def test_unfamiliar_inputs_join_the_embedding_and_judge_the_detectors(
    trained, sweeps, fill, tmp_path, draw_only
):
    draw_only("Signatures", "Unfamiliar inputs")
    unknown = fill(tmp_path / "unknown", [f"{index}.bin" for index in range(4)], count=8000)
    written = write_report(trained, sweeps, tmp_path / "new" / "a.html", unknown=unknown, samples=6)
    found = written.findings.to_dict()
    assert found["embedding"]["labels"] == [*sorted(CLASSES * 2), *[None] * 4]
    assert found["detectors"] == compare_detectors(trained, sweeps, unknown).to_dict()
    page = written.page.read_text("utf-8")
    assert '<img alt="Unfamiliar inputs"' in page
    for name, figures in found["detectors"]["detectors"].items():
        assert f"<td>{name}</td><td>{figures['auroc']:.1%}</td>" in page


def test_a_run_from_before_the_energy_was_recorded(tmp_path, draw_only):
    for label in ("zero", "one"):
        (tmp_path / label).mkdir()
        shutil.copy(OLD_RUN / f"{label}.npz", tmp_path / label)
    sections = draw_only()
    write_report(OLD_RUN, tmp_path, tmp_path / "a.html")
    assert sections["Training"].figure
    assert "not recorded" in sections["Dirichlet energy"].text
    assert "too few" in sections["Signatures"].text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--out", "page.pdf"), "ends in .html"),
        (("--samples", 0), "--samples is 0"),
        (("--seed", -1), "--seed is -1"),
        (("--sweep", "."), "holds no sweep.json"),
        (("--recording", "lost.bin"), "lost.bin: "),
        (("--unknown", "lost"), "lost: "),
        (("--beside", "lost"), "lost"),
        (("--beside", OLD_RUN), "is not one that the classifier learns"),
    ],
)
def test_mistakes_are_one_line(trained, sweeps, tmp_path, monkeypatch, cli, options, cause):
    monkeypatch.chdir(tmp_path)
    status, _, errors = cli("report", trained, sweeps, "--out", "page.html", *options)
    assert status == 1
    assert cause in errors.splitlines()[-1]
    assert not list(tmp_path.iterdir())
