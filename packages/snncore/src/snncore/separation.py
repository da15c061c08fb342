"""How well scores tell unusual inputs from usual ones. A higher score means more unusual."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import auc, average_precision_score, roc_curve


@dataclass(frozen=True)
class Separation:
    """Both error rates go by the name FPR95 in papers.

    Attributes:
        aupr_out: Average precision, with the unusual inputs as positives.
        false_alarms_at_95: The share of usual inputs flagged, when 95% of the unusual ones are.
        misses_at_95: The share of unusual inputs passed, when 95% of the usual ones are.
    """

    auroc: float
    aupr_out: float
    false_alarms_at_95: float
    misses_at_95: float

    @classmethod
    def of(cls, usual: ArrayLike, unusual: ArrayLike) -> Self:
        scores = np.concatenate([usual, unusual])
        labels = np.arange(len(scores)) >= np.size(usual)
        false_alarms, caught, _ = roc_curve(labels, scores, drop_intermediate=False)
        return cls(
            float(auc(false_alarms, caught)),
            float(average_precision_score(labels, scores)),
            float(false_alarms[caught >= 0.95].min()),
            float(1 - caught[false_alarms <= 0.05].max()),
        )
