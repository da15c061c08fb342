"""What a classifier answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prediction:
    """The answer for one input.

    Attributes:
        label: The best class, or None if the input is unknown.
        best_class, confidence: The most probable class and its probability, even then.
        unfamiliarity: The detector's score, if the classifier has one. Higher is more unusual.
    """

    label: str | None
    best_class: str
    confidence: float
    probabilities: dict[str, float]
    unfamiliarity: float | None


@dataclass(frozen=True)
class WindowPrediction:
    """One window, `start_us <= t < end_us` by the recording's clock. With no events it has None."""

    start_us: int
    end_us: int
    events: int
    prediction: Prediction | None
