"""Measuring all that a report shows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphsnn.classifier import Classifier, load
from morphsnn.data.gestures import with_gesture_names
from morphsnn.data.labels import class_indices
from morphsnn.data.layout import find_inputs
from morphsnn.data.samples import Sample, batches_of, framed, frames_of
from morphsnn.evaluation import judged_samples
from morphsnn.insight.activity import Activity, measure_activity
from morphsnn.insight.embedding import embed
from morphsnn.insight.example import Example, examine
from morphsnn.insight.robustness import measure_robustness
from morphsnn.insight.sampling import SAMPLES, check_draw, stratified
from morphsnn.insight.sweep_results import read_sweep
from morphsnn.ood.comparison import compare_detectors
from morphsnn.report.findings import Embedding, Findings, RunFindings
from morphsnn.run_folder import MODEL_FILE, RUN_JSON, RunFolder, model_file
from morphsnn.scores import Evaluation
from morphsnn.training.report import Report
from snncore.app.progress import say
from snncore.errors import InputError
from snncore.files import AnyPath

MAX_RUNS = 10
PREVIEWS = 10
# Robustness takes 37 passes, so it gets the samples that this many MACs a pass will pay for.
ROBUSTNESS_MACS = 10**11
LEAST_ROBUSTNESS_SAMPLES = 50


class Subject(NamedTuple):
    name: str
    classifier: Classifier
    training: Report | None


def gather(
    runs: Sequence[AnyPath],
    data: AnyPath,
    *,
    recording: AnyPath | None = None,
    unknown: AnyPath | None = None,
    sweep: AnyPath | None = None,
    samples: int | None = None,
    seed: int = 0,
    manifest: AnyPath | None = None,
    dataset: str | None = None,
    device: str = "auto",
) -> Findings:
    """See `write_report`. All that can be refused is read before the long measurements start."""
    check_draw(samples, seed)
    swept = read_sweep(Path(sweep)) if sweep else None
    subjects = _open_runs([Path(run) for run in runs], device)
    first = subjects[0].classifier
    judged, part = judged_samples(first, data, manifest, dataset)
    drawn = _draw(judged, samples or SAMPLES, seed)
    unfamiliar = _draw(find_inputs(Path(unknown)), samples or SAMPLES, seed) if unknown else []
    labelled = [with_gesture_names(drawn, each.classifier.classes) for each in subjects]
    examples = [_example(each.classifier, recording, drawn[0]) for each in subjects]
    truths = [
        class_indices(own, each.classifier.classes)
        for each, own in zip(subjects, labelled, strict=True)
    ]
    strangers = _activity(first, unfamiliar).signatures if unfamiliar else None
    detectors = None
    if unknown:
        detectors = compare_detectors(
            runs[0], data, unknown, manifest=manifest, dataset=dataset, device=device
        )

    activities = [_activity(each.classifier, drawn) for each in subjects]
    affordable = ROBUSTNESS_MACS // max(activity.dense_macs for activity in activities)
    damaged = stratified(truths[0], samples or max(affordable, LEAST_ROBUSTNESS_SAMPLES), seed)
    found = []
    for index, (name, classifier, training) in enumerate(subjects):
        say(f"Testing the robustness of {name} on {len(damaged):,} samples")
        robustness = measure_robustness(classifier, [labelled[index][i] for i in damaged], seed)
        activity = activities[index]
        evaluation = Evaluation.of(part, classifier.classes, truths[index], activity.answers)
        found.append(
            RunFindings(
                name, classifier, training, evaluation, activity, robustness, examples[index]
            )
        )
    return Findings(
        found,
        len(judged),
        str(recording or drawn[0].name),
        _previews(found[0], drawn, truths[0]),
        _embedding(found[0], truths[0], strangers, seed),
        detectors,
        swept,
    )


def _open_runs(runs: Sequence[Path], device: str) -> list[Subject]:
    if len(runs) > MAX_RUNS:
        raise InputError(f"--beside is given {len(runs) - 1} times; give at most {MAX_RUNS - 1}")
    files = [model_file(run).resolve() for run in runs]
    names = [file.parent.name if file.name == MODEL_FILE else file.stem for file in files]
    subjects = []
    for number, (run, file, name) in enumerate(zip(runs, files, names, strict=True), 1):
        classifier, folder = load(run, device), RunFolder(file.parent)
        has_history = file == folder.model and folder.report.is_file()
        training = RUN_JSON.read(folder.report, Report.from_dict) if has_history else None
        unique = name if names.count(name) == 1 else f"{number}: {name}"
        subjects.append(Subject(unique, classifier, training))
    return subjects


def _draw(samples: Sequence[Sample], most: int, seed: int) -> list[Sample]:
    return [samples[i] for i in stratified([sample.label for sample in samples], most, seed)]


def _example(classifier: Classifier, recording: AnyPath | None, otherwise: Sample) -> Example:
    framing = classifier.framing
    if recording:
        return examine(classifier, frames_of(recording, framing))
    (frames,) = framed([otherwise], framing)
    return examine(classifier, frames)


def _activity(classifier: Classifier, samples: Sequence[Sample]) -> Activity:
    batches = batches_of(samples, classifier.framing, classifier.batch_size, "Measuring")
    return measure_activity(classifier, batches)


def _previews(
    run: RunFindings, samples: Sequence[Sample], truths: Sequence[int]
) -> dict[str, NDArray[Any]]:
    classes, answers = run.classifier.classes, run.activity.answers
    firsts = [truths.index(truth) for truth in sorted(set(truths))[:PREVIEWS]]
    captions = [
        classes[truths[i]] + f"\nread as {classes[answers[i]]}" * (answers[i] != truths[i])
        for i in firsts
    ]
    frames = framed([samples[i] for i in firsts], run.classifier.framing)
    return dict(zip(captions, frames, strict=True))


def _embedding(
    run: RunFindings, truths: Sequence[int], strangers: NDArray[np.float32] | None, seed: int
) -> Embedding | None:
    shown = stratified(truths, SAMPLES, seed)
    signatures = run.activity.signatures[shown]
    labels: list[str | None] = [run.classifier.classes[truths[i]] for i in shown]
    if strangers is not None:
        others = stratified([None] * len(strangers), len(shown), seed)
        signatures = np.concatenate([signatures, strangers[others]])
        labels += [None] * len(others)
    points = embed(signatures, seed)
    return None if points is None else Embedding(points, labels)
