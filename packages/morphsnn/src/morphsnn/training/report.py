"""What a training run measured."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from morphsnn.scores import Evaluation
from snncore.json_types import check_types


@dataclass(frozen=True)
class Epoch:
    """One pass over the training part, and the validation after it.

    Attributes:
        undiffused_energy, dirichlet_energy: Eq. 28 on the validation part, before diffusion and
            after it. None if the graphs are fixed, or an older release trained this epoch.
    """

    number: int
    training_loss: float
    validation_loss: float
    validation_accuracy: float
    seconds: float
    undiffused_energy: float | None = None
    dirichlet_energy: float | None = None


def best_of(history: Sequence[Epoch]) -> Epoch:
    """The least validation loss. Accuracy on a small validation part is too coarse for this."""
    return min(history, key=lambda epoch: epoch.validation_loss)


@dataclass(frozen=True)
class Report:
    """Every epoch, and how the one that was kept does on the validation and test parts."""

    history: list[Epoch]
    best_epoch: int
    validation: Evaluation
    test: Evaluation | None

    def to_dict(self) -> dict[str, Any]:
        """The fields of a run's report.json."""
        return {
            "best_epoch": self.best_epoch,
            "validation": self.validation.to_dict(),
            "test": self.test.to_dict() if self.test else None,
            "history": [asdict(epoch) for epoch in self.history],
        }

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undo `to_dict`."""
        check_types(fields, cls, "the report")
        return cls(
            [Epoch(**epoch) for epoch in fields["history"]],
            fields["best_epoch"],
            Evaluation.from_dict(fields["validation"]),
            Evaluation.from_dict(fields["test"]) if fields["test"] else None,
        )
