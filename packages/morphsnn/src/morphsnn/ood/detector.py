"""A scoring method with what it learnt, and the threshold above which an input is unknown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from morphsnn.ood.evidence import Evidence
from morphsnn.ood.methods import METHODS, Learnt
from snncore.errors import InputError

KEPT_SCORES = 999
# How far another processor or batch size may move a score, as a share of it.
ROUNDING = 1e-4


@dataclass(frozen=True, eq=False)
class Detector:
    """`Detector(name).fit(training, labels).calibrate(validation)`; each step gives a new one.

    Attributes:
        name: One of `METHODS`.
        false_alarm_rate: The share of known inputs to call unknown. With 0, none is.
        known_scores: The validation inputs' scores in order, or at most 999 of their quantiles.
    """

    name: str = "combined"
    false_alarm_rate: float = 0.05
    learnt: Learnt = field(default_factory=dict, repr=False)
    known_scores: Tensor = field(default_factory=lambda: torch.empty(0), repr=False)

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise InputError(f"there is no detector {self.name!r}; use one of {', '.join(METHODS)}")
        if not 0 <= self.false_alarm_rate <= 0.5:
            raise InputError(
                f"the false-alarm rate is {self.false_alarm_rate:g}; give a share from 0 to 0.5, "
                "such as 0.05 for 5%"
            )

    def fit(self, training: Evidence, labels: Tensor) -> Self:
        """Learn what is familiar from the training inputs' evidence and labels."""
        learnt = METHODS[self.name].fit(training, labels)
        return replace(self, learnt={key: each.float() for key, each in learnt.items()})

    def score(self, evidence: Evidence) -> Tensor:
        """[B]; higher is more unusual."""
        method = METHODS[self.name]
        if method.keeps and not self.learnt:
            raise InputError(f"the detector {self.name} has learnt nothing; call fit() first")
        return method.judge(self.learnt, evidence)

    def rejects(self, scores: Tensor) -> Tensor:
        """[B]; true where the answer is "unknown"."""
        return scores.double() > self.threshold

    def calibrate(self, validation: Evidence) -> Self:
        """Set the threshold on the evidence of known inputs that it was not fitted on."""
        scores = self.score(validation).sort().values
        if len(scores) > KEPT_SCORES:
            levels = np.arange(1, KEPT_SCORES + 1) / (KEPT_SCORES + 1)
            scores = torch.tensor(np.quantile(scores.numpy(), levels, method="weibull")).float()
        return replace(self, known_scores=scores)

    @property
    def is_extrapolated(self) -> bool:
        """Whether there were too few validation inputs to measure this rate."""
        return 0 < self.false_alarm_rate * (len(self.known_scores) + 1) < 1

    @cached_property
    def threshold(self) -> float:
        """A new known input exceeds the i-th highest of n scores with a chance of i / (n + 1)."""
        scores, kept = self.known_scores.double().numpy(), 1 - self.false_alarm_rate
        if not self.false_alarm_rate or len(scores) < 2:
            return math.inf
        if self.is_extrapolated:
            level = _beyond_highest(scores, self.false_alarm_rate)
        else:
            level = float(np.quantile(scores, kept, method="weibull"))
        # If many inputs score exactly this, the least rounding would make them all unknown.
        return level + ROUNDING * abs(level) if (scores == level).sum() > 1 else level

    def describe_rate(self) -> str:
        """A sentence on how often a known input is answered "unknown"."""
        rate, count = self.false_alarm_rate, len(self.known_scores)
        if math.isinf(self.threshold):
            cause = "it was calibrated on one sample" if rate else "the false-alarm rate is 0"
            return f'No input is answered "unknown": {cause}'
        if self.known_scores[0] == self.known_scores[-1]:
            return (
                f"The detector {self.name} gave every validation input the same score, so it may "
                "miss unfamiliar ones; train for longer, or choose another --detector"
            )
        share = f'{100 * rate:.3g}% of known inputs are answered "unknown"'
        if self.is_extrapolated:
            return f"Very roughly {share}: {count} validation scores are too few to measure that"
        return f"About {share}"

    def tensors(self) -> dict[str, Tensor]:
        """All that `fit` and `calibrate` found, to be saved."""
        return {**self.learnt, "known_scores": self.known_scores}

    def with_tensors(self, tensors: Mapping[str, Tensor]) -> Self:
        """Undo `tensors`."""
        learnt = dict(tensors)
        if set(learnt) != {"known_scores", *METHODS[self.name].keeps}:
            raise InputError(f"these are not the tensors of the detector {self.name}")
        return replace(self, known_scores=learnt.pop("known_scores"), learnt=learnt)


def _beyond_highest(scores: NDArray[np.float64], rate: float) -> float:
    """The threshold that keeps `rate` on average, if the upper half falls off exponentially.

    Let its k scores exceed the middle one by S in all. A new score then exceeds the highest by cS
    with a chance of 1 / (n + 1) / Π (1 + c i / (i + 1)), for i from 1 to k, whatever the scale.
    """
    upper = scores[(len(scores) - 1) // 2 :]
    ranks, candidates = np.arange(1, len(upper)), np.geomspace(1e-9, 1e9, 1000)
    falls = np.log1p(np.outer(candidates, ranks / (ranks + 1))).sum(1)
    chosen = np.interp(-math.log(rate * (len(scores) + 1)), falls, candidates)
    return float(scores[-1] + chosen * (upper - upper[0]).sum())
