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
        confusion = [[0] * len(classes) for _ in classes]
        for truth, answer in zip(truths, answers, strict=True):
            confusion[truth][answer] += 1
        return cls(part, list(classes), confusion)

    @property
    def samples(self) -> int:
        return sum(map(sum, self.confusion))

    @property
    def accuracy(self) -> float:
        return sum(row[index] for index, row in enumerate(self.confusion)) / self.samples

    @property
    def per_class(self) -> dict[str, ClassScore]:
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
        return cls(fields["part"], fields["classes"], fields["confusion"], fields.get("unknown"))
