"""Measuring all that a report shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphsnn.classifier import Classifier
from morphsnn.data.samples import Sample, batches_of, framed
from morphsnn.insight.activity import Activity, measure_activity
from morphsnn.insight.embedding import embed
from morphsnn.insight.robustness import measure_robustness
from morphsnn.insight.sampling import SAMPLES, stratified
from morphsnn.report.findings import Embedding, RunFindings
from morphsnn.report.subjects import Subject
from morphsnn.scores import Evaluation
from snncore.app.progress import say

PREVIEWS = 10
# Robustness takes 37 passes, so it gets the samples that this many MACs a pass will pay for.
ROBUSTNESS_MACS = 10**11
LEAST_ROBUSTNESS_SAMPLES = 50


def measure_runs(
    subjects: Sequence[Subject], part: str, samples: int | None, seed: int
) -> list[RunFindings]:
    """All runs meet the same damaged samples: `samples` of them, or as many as is affordable."""
    activities = [_activity(each.classifier, each.samples) for each in subjects]
    affordable = ROBUSTNESS_MACS // max(activity.dense_macs for activity in activities)
    most = samples or max(affordable, LEAST_ROBUSTNESS_SAMPLES)
    damaged = stratified(subjects[0].truths, most, seed)
    found = []
    for (name, classifier, training, own, truths, example), activity in zip(
        subjects, activities, strict=True
    ):
        say(f"Testing the robustness of {name} on {len(damaged):,} samples")
        robustness = measure_robustness(classifier, [own[i] for i in damaged], seed)
        evaluation = Evaluation.of(part, classifier.classes, truths, activity.answers)
        found.append(
            RunFindings(name, classifier, training, evaluation, activity, robustness, example)
        )
    return found


def _activity(classifier: Classifier, samples: Sequence[Sample]) -> Activity:
    batches = batches_of(samples, classifier.framing, classifier.batch_size, "Measuring")
    return measure_activity(classifier, batches)


def previews_of(subject: Subject, run: RunFindings) -> dict[str, NDArray[Any]]:
    """The frames of each class's first sample, under the class and any wrong answer."""
    samples, truths = subject.samples, subject.truths
    classes, answers = run.classifier.classes, run.activity.answers
    firsts = [truths.index(truth) for truth in sorted(set(truths))[:PREVIEWS]]
    captions = [
        classes[truths[i]] + f"\nread as {classes[answers[i]]}" * (answers[i] != truths[i])
        for i in firsts
    ]
    frames = framed([samples[i] for i in firsts], run.classifier.framing)
    return dict(zip(captions, frames, strict=True))


def embedding_of(
    subject: Subject, run: RunFindings, unfamiliar: Sequence[Sample], seed: int
) -> Embedding | None:
    truths = subject.truths
    shown = stratified(truths, SAMPLES, seed)
    signatures = run.activity.signatures[shown]
    labels: list[str | None] = [run.classifier.classes[truths[i]] for i in shown]
    if unfamiliar:
        strangers = _activity(run.classifier, unfamiliar).signatures
        others = stratified([None] * len(strangers), len(shown), seed)
        signatures = np.concatenate([signatures, strangers[others]])
        labels += [None] * len(others)
    points = embed(signatures, seed)
    return None if points is None else Embedding(points, labels)
