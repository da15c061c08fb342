"""`calibrate` and `compare_detectors`: detectors for a classifier that is already trained."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from morphsnn.classifier import AnyPath, Classifier, load, model_file
from morphsnn.data.gestures import with_gesture_names
from morphsnn.data.labels import class_indices
from morphsnn.data.layout import find_inputs, find_samples
from morphsnn.data.samples import Sample, batches_of
from morphsnn.data.split import with_validation
from morphsnn.data.survey import survey_files
from morphsnn.ood.detector import Detector
from morphsnn.ood.evidence import Evidence
from morphsnn.ood.fitting import Familiar
from morphsnn.ood.methods import METHODS
from morphsnn.recipes import likely_dataset
from morphsnn.run_folder import RunFolder
from morphsnn.settings import Settings
from snncore.app.progress import some_of
from snncore.errors import InputError

SHARES = {
    "auroc": "AUROC",
    "aupr_out": "AUPR-Out",
    "false_alarms_at_95": "FPR95 in",
    "misses_at_95": "FPR95 out",
    "caught": "Caught",
    "false_alarms": "False alarms",
}


@dataclass(frozen=True)
class Trial:
    """One detector, and its scores for the known and the unfamiliar inputs."""

    detector: Detector
    known: Tensor
    unknown: Tensor

    def to_dict(self) -> dict[str, float]:
        """`false_alarms` and `caught` are the shares that exceed the calibrated threshold."""
        from snncore.separation import Separation  # scikit-learn is slow to import.

        return {
            **asdict(Separation.of(self.known.numpy(), self.unknown.numpy())),
            "false_alarms": (self.known > self.detector.threshold).double().mean().item(),
            "caught": (self.unknown > self.detector.threshold).double().mean().item(),
            "values": sum(each.numel() for each in self.detector.learnt.values()),
        }


@dataclass(frozen=True)
class Comparison:
    """Every detector that suits the model, by name. `part` is where the known inputs are from."""

    part: str
    trials: dict[str, Trial]

    def to_dict(self) -> dict[str, Any]:
        first = next(iter(self.trials.values()))
        return {
            "part": self.part,
            "known": len(first.known),
            "unknown": len(first.unknown),
            "false_alarm_rate": first.detector.false_alarm_rate,
            "detectors": {name: trial.to_dict() for name, trial in self.trials.items()},
        }

    def table(self) -> list[list[str]]:
        """The headings, and a row of text for each detector."""
        rows = [
            [name, *(f"{figures[key]:.1%}" for key in SHARES), f"{figures['values']:,}"]
            for name, figures in self.to_dict()["detectors"].items()
        ]
        return [["Detector", *SHARES.values(), "Values kept"], *rows]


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
    classifier = run if isinstance(run, Classifier) else load(run, device)
    familiar = _familiar(classifier, _split(classifier, run, data, manifest, dataset))
    parts = classifier.model, classifier.classes, classifier.framing, classifier.trained_with
    return Classifier(*parts, familiar.taught(untaught))


def compare_detectors(
    run: AnyPath | Classifier,
    data: AnyPath,
    unknown: AnyPath,
    *,
    manifest: AnyPath | None = None,
    dataset: str | None = None,
    device: str = "auto",
) -> Comparison:
    """Fit every detector on `data`, and try it on the unfamiliar inputs in the folder `unknown`.

    The known inputs are the test part of `data`, or else its validation part.
    """
    classifier = run if isinstance(run, Classifier) else load(run, device)
    strangers = _evidence(classifier, find_inputs(Path(unknown)), "Reading unfamiliar inputs")
    samples = _split(classifier, run, data, manifest, dataset)
    familiar = _familiar(classifier, samples)
    tested = [sample for sample in samples if sample.part == "test"]
    known = _evidence(classifier, tested, "Reading known inputs") if tested else familiar.validation
    rate = (classifier.detector or Detector()).false_alarm_rate
    trials = {}
    for name in METHODS:
        if name != "dgp" or known.signature is not None:
            taught = familiar.taught(Detector(name, rate))
            trials[name] = Trial(taught, taught.score(known), taught.score(strangers))
    return Comparison("test" if tested else "validation", trials)


def _split(
    classifier: Classifier,
    run: AnyPath | Classifier,
    data: AnyPath,
    manifest: AnyPath | None,
    dataset: str | None,
) -> list[Sample]:
    """Training's own split, if this is its data. No recording that it learnt from validates."""
    settings = Settings().model_dump() | (classifier.trained_with or {}).get("settings", {})
    table = Path(manifest) if manifest else None
    samples = find_samples(Path(data), table, dataset, likely=likely_dataset(settings))
    samples = with_gesture_names(samples, classes := classifier.classes)
    present = class_indices([each for each in samples if each.part in (None, "train")], classes)
    if missing := [classes[index] for index in sorted(set(range(len(classes))) - set(present))]:
        raise InputError(
            f"{data}: has no training samples of {some_of(missing)}, which would then be unknown; "
            "give data with every class, such as the folder that it was trained on"
        )
    paths = dict.fromkeys(sample.path for sample in samples)
    survey = dict(zip(paths, survey_files(samples), strict=True))
    samples = with_validation(samples, survey, settings["validation_share"], settings["seed"])
    if not isinstance(run, Classifier):
        trained = RunFolder(model_file(Path(run)).parent).trained_digests(classifier.trained_with)
        samples = [
            replace(each, part="train") if survey[each.path].digest in trained else each
            for each in samples
        ]
    if all(sample.part != "validation" for sample in samples):
        raise InputError(
            f"{data}: the classifier learnt from all that could validate it; add new samples, "
            "in a folder named validation"
        )
    return samples


def _familiar(classifier: Classifier, samples: Sequence[Sample]) -> Familiar:
    def read(rows: list[int]) -> Any:
        chosen = [samples[row] for row in rows]
        return batches_of(chosen, classifier.framing, classifier.batch_size, "Calibrating")

    labels = torch.tensor(class_indices(samples, classifier.classes))
    return Familiar.gather(classifier, samples, labels, read)


def _evidence(classifier: Classifier, samples: Sequence[Sample], title: str) -> Evidence:
    batches = batches_of(samples, classifier.framing, classifier.batch_size, title)
    return Evidence.join(map(classifier.evidence, batches))
