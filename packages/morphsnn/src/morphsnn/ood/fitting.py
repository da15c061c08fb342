"""Giving a classifier its detector, from the training and validation parts of labelled data."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from morphsnn.classifier import Classifier
from morphsnn.data.samples import Part, Sample
from morphsnn.ood.detector import Detector
from morphsnn.ood.evidence import Evidence

MOST_SAMPLES = 50_000

ReadRows = Callable[[list[int]], Iterable[Tensor]]


@dataclass(frozen=True)
class Familiar:
    """The evidence of known inputs, without augmentation."""

    training: Evidence
    labels: Tensor
    validation: Evidence

    @classmethod
    def gather(
        cls, classifier: Classifier, samples: Sequence[Sample], labels: Tensor, read: ReadRows
    ) -> Self:
        """`read` gives the frames of some of the samples, by their rows, in batches."""
        fitted, held = _rows(samples, "train"), _rows(samples, "validation")
        training, validation = (
            Evidence.join(map(classifier.evidence, read(rows))) for rows in (fitted, held)
        )
        return cls(training, labels[torch.tensor(fitted)], validation)

    def taught(self, detector: Detector) -> Detector:
        return detector.fit(self.training, self.labels).calibrate(self.validation)


def _rows(samples: Sequence[Sample], part: Part) -> list[int]:
    """The rows of a part, thinned evenly within each class if there are very many."""
    by_class = defaultdict(list)
    for row, sample in enumerate(samples):
        if sample.part == part:
            by_class[sample.label].append(row)
    step = -(-sum(map(len, by_class.values())) // MOST_SAMPLES)
    return sorted(row for rows in by_class.values() for row in rows[::step])
