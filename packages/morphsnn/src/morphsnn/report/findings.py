"""All that a report shows, as numbers."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphsnn.classifier import Classifier
from morphsnn.insight.activity import Activity
from morphsnn.insight.example import Example
from morphsnn.insight.robustness import Robustness
from morphsnn.insight.sweep_results import Sweep
from morphsnn.ood.comparison import Comparison
from morphsnn.scores import Evaluation
from morphsnn.training.report import Report


@dataclass(frozen=True)
class RunFindings:
    """One run's measurements. `training` is None if its folder has no history, as an import's."""

    name: str
    classifier: Classifier
    training: Report | None
    evaluation: Evaluation
    activity: Activity
    robustness: Robustness
    example: Example

    @property
    def kind(self) -> str:
        config = self.classifier.model.config
        if config.plastic:
            return "full" if config.symmetric else "asymmetric"
        if config.neuron == "gelu":
            return "MorphANN"
        return "static" if config.random_graph_seed is None else "random"

    @property
    def title(self) -> str:
        return self.name if self.kind in self.name else f"{self.name} ({self.kind})"

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.classifier.model.parameters())

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind,
            "parameters": self.parameters,
            **self.evaluation.to_dict(),
            "history": self.training and [asdict(epoch) for epoch in self.training.history],
            "robustness": asdict(self.robustness),
            **self.activity.to_dict(),
            "example": self.example.to_dict(),
        }


@dataclass(frozen=True)
class Embedding:
    """Points [n, 2] of the first run's signatures, and each one's class, or None if unfamiliar."""

    points: NDArray[np.float32]
    labels: list[str | None]


@dataclass(frozen=True)
class Findings:
    """The first of `runs` is the report's subject, and the others stand beside it.

    Attributes:
        available: The samples in the part of the data that was drawn from.
        recording: The name of the one that the runs' examples are of.
        previews: A few samples' frames, under a caption with the class and any wrong answer.
    """

    runs: list[RunFindings]
    available: int
    recording: str
    previews: dict[str, NDArray[Any]]
    embedding: Embedding | None
    detectors: Comparison | None
    sweep: Sweep | None

    def to_dict(self) -> dict[str, Any]:
        embedding = self.embedding
        return {
            "runs": [run.to_dict() for run in self.runs],
            "available": self.available,
            "recording": self.recording,
            "embedding": embedding
            and {"points": embedding.points.tolist(), "labels": embedding.labels},
            "detectors": self.detectors and self.detectors.to_dict(),
            "sweep": self.sweep and self.sweep.to_dict(),
        }
