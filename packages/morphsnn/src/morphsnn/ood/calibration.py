"""`calibrate`: a detector for a classifier that is already trained."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from morphsnn.classifier import Classifier
from morphsnn.data.kept_frames import KeptFrames
from morphsnn.data.labels import class_indices
from morphsnn.data.samples import Sample, batches_of
from morphsnn.data.split import with_validation
from morphsnn.data.survey import data_digest, survey_files
from morphsnn.evaluation import samples_for
from morphsnn.loading import opened
from morphsnn.ood.detector import Detector
from morphsnn.ood.fitting import Familiar
from morphsnn.ood.methods import check_suited
from morphsnn.settings import Settings
from snncore.app.progress import say, some_of
from snncore.errors import InputError
from snncore.files import AnyPath


def calibrate(
    run: AnyPath | Classifier,
    data: AnyPath,
    *,
    detector: str = Detector.name,
    false_alarm_rate: float = Detector.false_alarm_rate,
    manifest: AnyPath | None = None,
    dataset: str | None = None,
    device: str = "auto",
) -> Classifier:
    """The classifier with a new detector, from the training and validation parts of `data`."""
    untaught = Detector(detector, false_alarm_rate)
    classifier = opened(run, device)
    check_suited(detector, classifier.model.config.plastic)
    familiar = read_familiar(classifier, *split_for(classifier, data, manifest, dataset))
    calibrated = copy.copy(classifier)
    calibrated.detector = familiar.taught(untaught)
    return calibrated


def split_for(
    classifier: Classifier, data: AnyPath, manifest: AnyPath | None, dataset: str | None
) -> tuple[list[Sample], KeptFrames]:
    """Training's own split, if this is its data, and the frames that checking the files gave.

    No recording that the classifier learnt from validates.
    """
    samples, classes = samples_for(classifier, data, manifest, dataset), classifier.classes
    present = class_indices([each for each in samples if each.part in (None, "train")], classes)
    if missing := [classes[index] for index in sorted(set(range(len(classes))) - set(present))]:
        raise InputError(
            f"{data}: has no training samples of {some_of(missing)}, which would then be unknown; "
            "give data with every class, such as the folder that it was trained on"
        )
    paths = dict.fromkeys(sample.path for sample in samples)
    kept = KeptFrames(lambda *_: classifier.framing)
    survey = dict(zip(paths, survey_files(samples, kept), strict=True))
    settings = Settings().model_dump() | classifier.settings
    samples = with_validation(samples, survey, settings["validation_share"], settings["seed"])
    if trained := classifier.trained_digests():
        samples = [
            replace(each, part="train") if survey[each.path].digest in trained else each
            for each in samples
        ]
    elif (classifier.trained_with or {}).get("data") != data_digest(samples, survey):
        say(
            "No split.json says which samples the classifier learnt from. If it learnt from these "
            'validation samples, more known inputs than stated will be answered "unknown"'
        )
    if all(sample.part != "validation" for sample in samples):
        raise InputError(
            f"{data}: the classifier learnt from all that could validate it; add new samples, "
            "in a folder named validation"
        )
    return samples, kept


def read_familiar(classifier: Classifier, samples: Sequence[Sample], kept: KeptFrames) -> Familiar:
    seen = [sample for sample in samples if sample.part != "test"]

    def read(rows: list[int]) -> Iterator[torch.Tensor]:
        chosen = [seen[row] for row in rows]
        return batches_of(chosen, classifier.framing, classifier.batch_size, "Calibrating", kept)

    labels = torch.tensor(class_indices(seen, classifier.classes))
    return Familiar.gather(classifier, seen, labels, read)
