"""`evaluate`: judge a saved classifier on a folder of labelled recordings or images."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from morphsnn.classifier import Classifier
from morphsnn.data.gestures import with_gesture_names
from morphsnn.data.kept_frames import KeptFrames
from morphsnn.data.labels import class_indices
from morphsnn.data.layout import find_samples, held_out
from morphsnn.data.samples import Sample, batches_of, require_kind
from morphsnn.data.survey import file_digest
from morphsnn.loading import opened
from morphsnn.recipes import likely_dataset
from morphsnn.scores import Evaluation
from snncore.app.progress import say
from snncore.app.team import ALONE, Team
from snncore.files import AnyPath


def evaluate(
    run: AnyPath | Classifier,
    data: AnyPath,
    *,
    manifest: AnyPath | None = None,
    dataset: str | None = None,
    device: str = "auto",
) -> Evaluation:
    """Judge on the test part of `data`, or else its validation part, or else all of it.

    `device` is where a saved run is loaded; a `Classifier` stays where it is.
    `dataset` names the public set in `data`; the one that was trained on is noticed without it.
    """
    classifier = opened(run, device)
    samples, part = judged_samples(classifier, data, manifest, dataset)
    if trained := classifier.trained_digests():
        _report_trained_on(samples, trained)
    return judge(classifier, samples, part)


def judged_samples(
    classifier: Classifier,
    data: AnyPath,
    manifest: AnyPath | None = None,
    dataset: str | None = None,
) -> tuple[list[Sample], str]:
    """The samples that `evaluate` judges, and the name of their part."""
    samples, part = held_out(samples_for(classifier, data, manifest, dataset))
    if part != "all":
        say(f"Using the {part} part of {data}")
    return samples, part


def samples_for(
    classifier: Classifier, data: AnyPath, manifest: AnyPath | None, dataset: str | None
) -> list[Sample]:
    """All the samples of `data`, read as this classifier's own data was."""
    samples = find_samples(data, manifest, dataset, likely=likely_dataset(classifier.settings))
    require_kind(samples, classifier.framing, data)
    return with_gesture_names(samples, classifier.classes)


def judge(
    classifier: Classifier,
    samples: Sequence[Sample],
    part: str,
    team: Team = ALONE,
    kept: KeptFrames | None = None,
) -> Evaluation:
    """Read, frame and classify the samples a batch at a time. Each rank takes whole batches."""
    truths = class_indices(samples, classifier.classes)
    detector, answers, unknown = classifier.detector, [], 0
    own = samples[team.share(len(samples), classifier.batch_size)]
    for frames in batches_of(own, classifier.framing, classifier.batch_size, "Evaluating", kept):
        evidence = classifier.evidence(frames)
        answers += evidence.logits.argmax(1).tolist()
        if detector:
            unknown += int(detector.rejects(detector.score(evidence)).sum())
    evaluation = Evaluation.of(part, classifier.classes, truths, chain(*team.gather(answers)))
    return replace(evaluation, unknown=sum(team.gather(unknown)) if detector else None)


def _report_trained_on(samples: Sequence[Sample], trained: set[str]) -> None:
    seen = {path for path in {sample.path for sample in samples} if file_digest(path) in trained}
    if count := sum(sample.path in seen for sample in samples):
        say(
            f"{count:,} of these {len(samples):,} samples were trained on, "
            "so expect a lower accuracy on new ones"
        )
