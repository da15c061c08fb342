"""A scoring method with what it learnt, and the threshold above which an input is unknown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from morphsnn.ood.evidence import Evidence
from morphsnn.ood.methods import METHODS, Learnt
from snncore.errors import InputError

KEPT_SCORES = 999
ROWS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Detector:
    """`Detector(name).fit(training, labels).calibrate(validation)`; each step gives a new one.

    Attributes:
        name: One of `METHODS`.
        false_alarm_rate: The share of known inputs to call unknown. With 0, none is.
        known_scores: The validation inputs' scores in order, or at most 999 of their quantiles.
    """

    name: str = "mahalanobis"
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
        method = METHODS[self.name]
        learnt = method.learn(method.view(training).double(), labels)
        return replace(self, learnt={key: each.float() for key, each in learnt.items()})

    def score(self, evidence: Evidence) -> Tensor:
        """[B]; higher is more unusual."""
        method = METHODS[self.name]
        view = method.view(evidence)
        if torch.compiler.is_exporting():
            return method.score(self.learnt, view)
        return torch.cat([method.score(self.learnt, rows) for rows in view.split(ROWS_AT_ONCE)])

    def calibrate(self, validation: Evidence) -> Self:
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
        if not self.is_extrapolated:
            return float(np.quantile(scores, kept, method="weibull"))
        # Beyond the highest score, the tail is taken to fall exponentially, as the upper half does.
        upper = scores[(len(scores) - 1) // 2 :]
        beyond = -math.log(self.false_alarm_rate * (len(scores) + 1))
        return float(scores[-1] + (upper[1:] - upper[0]).mean() * beyond)

    def describe_rate(self) -> str:
        rate, count = self.false_alarm_rate, len(self.known_scores)
        if math.isinf(self.threshold):
            cause = "it was calibrated on one sample" if rate else "the false-alarm rate is 0"
            return f'No input is answered "unknown": {cause}'
        share = f'{100 * rate:.3g}% of known inputs are answered "unknown"'
        if self.is_extrapolated:
            return f"Very roughly {share}: {count} validation scores are too few to measure that"
        return f"About {share}"

    def tensors(self) -> dict[str, Tensor]:
        return {**self.learnt, "known_scores": self.known_scores}

    def with_tensors(self, tensors: Mapping[str, Tensor]) -> Self:
        learnt = dict(tensors)
        if set(learnt) != {"known_scores", *METHODS[self.name].keeps}:
            raise InputError(f"these are not the tensors of the detector {self.name}")
        return replace(self, known_scores=learnt.pop("known_scores"), learnt=learnt)
