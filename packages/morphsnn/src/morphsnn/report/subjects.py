"""The runs that a report is on, each with its own view of the samples."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from morphsnn.classifier import Classifier
from morphsnn.data.gestures import with_gesture_names
from morphsnn.data.labels import class_indices
from morphsnn.data.samples import Sample, framed, frames_of
from morphsnn.insight.example import Example, examine
from morphsnn.loading import load
from morphsnn.run_folder import MODEL_FILE, RUN_JSON, model_file
from morphsnn.training.report import Report
from snncore.errors import InputError
from snncore.files import AnyPath

MAX_RUNS = 10


class Subject(NamedTuple):
    """One run. `samples` are labelled in its terms, and `truths` are their classes' numbers."""

    name: str
    classifier: Classifier
    training: Report | None
    samples: list[Sample]
    truths: list[int]
    example: Example

    @classmethod
    def of(
        cls, name: str, classifier: Classifier, samples: Sequence[Sample], recording: AnyPath | None
    ) -> Self:
        """The example is `recording`, or else the first sample."""
        framing = classifier.framing
        own = with_gesture_names(samples, classifier.classes)
        (frames,) = [frames_of(recording, framing)] if recording else framed(own[:1], framing)
        truths = class_indices(own, classifier.classes)
        return cls(name, classifier, _history(classifier), own, truths, examine(classifier, frames))


def open_runs(runs: Sequence[AnyPath], device: str) -> dict[str, Classifier]:
    """Each run's classifier, under a name that tells it from the others."""
    if len(runs) > MAX_RUNS:
        raise InputError(f"--beside is given {len(runs) - 1} times; give at most {MAX_RUNS - 1}")
    files = [model_file(Path(run)).resolve() for run in runs]
    names = [file.parent.name if file.name == MODEL_FILE else file.stem for file in files]
    return {
        name if names.count(name) == 1 else f"{number}: {name}": load(run, device)
        for number, (run, name) in enumerate(zip(runs, names, strict=True), 1)
    }


def _history(classifier: Classifier) -> Report | None:
    home = classifier.home
    if home and home.report.is_file() and home.holds(classifier.trained_with):
        return RUN_JSON.read(home.report, Report.from_dict)
    return None
