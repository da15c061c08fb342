"""`compare_detectors`: every detector of a trained classifier, on known and unfamiliar inputs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from morphsnn.classifier import Classifier
from morphsnn.data.kept_frames import KeptFrames
from morphsnn.data.labels import class_indices
from morphsnn.data.layout import find_inputs
from morphsnn.data.samples import Sample, batches_of, require_kind
from morphsnn.loading import opened
from morphsnn.ood.calibration import read_familiar, split_for
from morphsnn.ood.detector import Detector
from morphsnn.ood.evidence import Evidence
from morphsnn.ood.methods import METHODS
from snncore.files import AnyPath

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
            "false_alarms": self.detector.rejects(self.known).double().mean().item(),
            "caught": self.detector.rejects(self.unknown).double().mean().item(),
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
    classifier = opened(run, device)
    unfamiliar = find_inputs(Path(unknown))
    require_kind(unfamiliar, classifier.framing, unknown)
    samples, kept = split_for(classifier, data, manifest, dataset)
    tested = [sample for sample in samples if sample.part == "test"]
    class_indices(tested, classifier.classes)  # Another class would pass for a known input.
    strangers = _evidence(classifier, unfamiliar, "Reading unfamiliar inputs")
    familiar = read_familiar(classifier, samples, kept)
    known = familiar.validation
    if tested:
        known = _evidence(classifier, tested, "Reading known inputs", kept)
    rate = (classifier.detector or Detector()).false_alarm_rate
    trials = {}
    for name in METHODS:
        if name != "dgp" or known.signature is not None:
            taught = familiar.taught(Detector(name, rate))
            trials[name] = Trial(taught, taught.score(known), taught.score(strangers))
    return Comparison("test" if tested else "validation", trials)


def _evidence(
    classifier: Classifier, samples: Sequence[Sample], title: str, kept: KeptFrames | None = None
) -> Evidence:
    batches = batches_of(samples, classifier.framing, classifier.batch_size, title, kept)
    return Evidence.join(map(classifier.evidence, batches))
