"""How well predictions match labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class ClassScore:
    """Recall is None for a class with no samples, and precision for one never predicted."""

    samples: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class Evaluation:
    """`confusion[i][j]` counts the samples of class i that were given class j.

    `part` is the part of the data that was judged: "test", "validation", "train" or "all".
    `unknown` counts the samples that the detector would reject, if one was asked. They keep their
    best class in `confusion`.
    """

    part: str
    classes: list[str]
    confusion: list[list[int]]
    unknown: int | None = None

    @classmethod
    def of(
        cls, part: str, classes: Sequence[str], truths: Iterable[int], answers: Iterable[int]
    ) -> Self:
        """From each sample's true and answered class, as positions in `classes`."""
        confusion = [[0] * len(classes) for _ in classes]
        for truth, answer in zip(truths, answers, strict=True):
            confusion[truth][answer] += 1
        return cls(part, list(classes), confusion)

    @property
    def samples(self) -> int:
        """How many were judged."""
        return sum(map(sum, self.confusion))

    @property
    def accuracy(self) -> float:
        """The share of samples whose best class is right."""
        return sum(row[index] for index, row in enumerate(self.confusion)) / self.samples

    @property
    def per_class(self) -> dict[str, ClassScore]:
        """Each class's samples, recall and precision."""
        scores = {}
        for index, (name, row) in enumerate(zip(self.classes, self.confusion, strict=True)):
            right, samples = row[index], sum(row)
            predicted = sum(other[index] for other in self.confusion)
            scores[name] = ClassScore(
                samples,
                right / samples if samples else None,
                right / predicted if predicted else None,
            )
        return scores

    def to_dict(self) -> dict[str, Any]:
        """What `morphsnn evaluate --json` prints."""
        return {
            "accuracy": self.accuracy,
            "samples": self.samples,
            "unknown": self.unknown,
            "part": self.part,
            "classes": self.classes,
            "per_class": {name: vars(score) for name, score in self.per_class.items()},
            "confusion": self.confusion,
        }

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undo `to_dict`."""
        return cls(fields["part"], fields["classes"], fields["confusion"], fields.get("unknown"))
