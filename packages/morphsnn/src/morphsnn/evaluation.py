"""`evaluate`: judge a saved classifier on a folder of labelled recordings or images."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from morphsnn.classifier import AnyPath, Classifier, load, model_file
from morphsnn.data.gestures import with_gesture_names
from morphsnn.data.labels import class_indices
from morphsnn.data.layout import find_samples, held_out
from morphsnn.data.samples import Sample, batches_of
from morphsnn.data.survey import file_digest
from morphsnn.framing import ImageFraming
from morphsnn.recipes import likely_dataset
from morphsnn.run_folder import RunFolder
from morphsnn.scores import Evaluation
from snncore.app.progress import say
from snncore.errors import InputError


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
    classifier = run if isinstance(run, Classifier) else load(run, device)
    samples, part = judged_samples(classifier, data, manifest, dataset)
    if not isinstance(run, Classifier):
        folder = RunFolder(model_file(Path(run)).parent)
        if trained := folder.trained_digests(classifier.trained_with):
            _report_trained_on(samples, trained)
    return judge(classifier, samples, part)


def judged_samples(
    classifier: Classifier,
    data: AnyPath,
    manifest: AnyPath | None = None,
    dataset: str | None = None,
) -> tuple[list[Sample], str]:
    """The samples that `evaluate` judges, and the name of their part."""
    trained_on = likely_dataset((classifier.trained_with or {}).get("settings", {}))
    table = Path(manifest) if manifest else None
    samples, part = held_out(find_samples(Path(data), table, dataset, likely=trained_on))
    if samples[0].is_image != isinstance(classifier.framing, ImageFraming):
        given, known = ("images", "recordings") if samples[0].is_image else ("recordings", "images")
        raise InputError(f"{data}: holds {given}, but the classifier knows {known}; give it those")
    if part != "all":
        say(f"Using the {part} part of {data}")
    return with_gesture_names(samples, classifier.classes), part


def judge(classifier: Classifier, samples: Sequence[Sample], part: str) -> Evaluation:
    """Read, frame and classify the samples a batch at a time."""
    truths = class_indices(samples, classifier.classes)
    detector, answers, unknown = classifier.detector, [], 0
    for frames in batches_of(samples, classifier.framing, classifier.batch_size, "Evaluating"):
        evidence = classifier.evidence(frames)
        answers += evidence.logits.argmax(1).tolist()
        if detector:
            unknown += int((detector.score(evidence) > detector.threshold).sum())
    evaluation = Evaluation.of(part, classifier.classes, truths, answers)
    return replace(evaluation, unknown=unknown if detector else None)


def _report_trained_on(samples: Sequence[Sample], trained: set[str]) -> None:
    seen = {path for path in {sample.path for sample in samples} if file_digest(path) in trained}
    if count := sum(sample.path in seen for sample in samples):
        say(
            f"{count:,} of these {len(samples):,} samples were trained on, "
            "so expect a lower accuracy on new ones"
        )
