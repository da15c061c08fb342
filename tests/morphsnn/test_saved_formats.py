"""Runs saved by earlier releases. Each was trained on made-up data, and is never rewritten."""

import json
import shutil
from pathlib import Path

import pytest

import morphsnn
from morphsnn.insight.sweep_results import read_sweep
from morphsnn.run_folder import CHECKPOINT_FORMAT, MODEL_FORMAT, RUN_JSON, RunFolder
from snncore.errors import InputError
from snncore.saved import SavedFormat

FIXTURES = Path(__file__).parent / "fixtures"
RUNS = [FIXTURES / f"run-v{version}" for version in range(1, MODEL_FORMAT.version + 1)]


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_a_saved_run_gives_the_answers_that_it_gave_when_it_was_made(run):
    classifier = morphsnn.load(run)
    answers = json.loads((run / "answers.json").read_text())
    assert [answer["label"] for answer in answers] == classifier.classes
    for answer in answers:
        prediction = classifier.predict(run / answer["file"])
        assert prediction.label == answer["label"]
        # Rounding differs between processors, and may move a spike.
        assert prediction.probabilities == pytest.approx(answer["probabilities"], abs=0.01)
        score = answer.get("unfamiliarity")  # Version 1 has no detector.
        assert prediction.unfamiliarity == (score and pytest.approx(score, rel=0.1))
    assert RunFolder(run).trained_digests(classifier.trained_with)
    assert (
        morphsnn.Report.from_dict(RUN_JSON.read(run / "report.json", dict)).validation.accuracy == 1
    )
    assert {row["part"] for row in RUN_JSON.read(run / "split.json", dict)["samples"]} == {
        "train",
        "validation",
    }


def test_a_saved_sweep_opens_and_a_newer_one_is_refused(tmp_path):
    sweep = read_sweep(FIXTURES / "sweep-v1")
    assert sweep.rows() == json.loads((FIXTURES / "sweep-v1" / "rows.json").read_text())
    assert morphsnn.Settings(**sweep.settings).nodes == 3
    (tmp_path / "sweep.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="newer release"):
        read_sweep(tmp_path)


def test_a_saved_checkpoint_is_resumed(tmp_path, fill):
    data = fill(
        tmp_path / "data", [f"{way}/{n}.bin" for way in ("left", "right") for n in range(6)]
    )
    run = shutil.copytree(FIXTURES / "checkpoint-v1", tmp_path / "run")
    saved = CHECKPOINT_FORMAT.read(run / "checkpoint.safetensors").metadata
    report = morphsnn.train(data, run, morphsnn.Settings(**saved["trained_with"]["settings"]))
    assert [epoch.number for epoch in report.history] == [1, 2]
    assert report.history[0].seconds == saved["history"][0]["seconds"]


def test_newer_files_are_refused(tmp_path):
    run = shutil.copytree(RUNS[-1], tmp_path / "run")
    saved = MODEL_FORMAT.read(run / "model.safetensors")
    newer = SavedFormat(MODEL_FORMAT.kind, MODEL_FORMAT.version + 1)
    newer.write(run / "model.safetensors", saved.tensors, saved.metadata)
    with pytest.raises(InputError, match="upgrade"):
        morphsnn.load(run)
    (run / "report.json").write_text('{"version": 99}')
    with pytest.raises(InputError, match="newer release"):
        RUN_JSON.read(run / "report.json", dict)
