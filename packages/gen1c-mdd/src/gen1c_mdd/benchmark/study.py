"""Works through the folds, then gathers every analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gen1c_mdd.benchmark.analyses import ablations, detection, overlap, pooling
from gen1c_mdd.benchmark.analyses.headroom import beside_mdd
from gen1c_mdd.benchmark.analyses.quantising import int16_loss
from gen1c_mdd.benchmark.dataset import Dataset
from gen1c_mdd.benchmark.fold_models import FoldModels, HostPlan
from gen1c_mdd.benchmark.outcomes import DETECTORS, INPUT_ONLY, MONITOR, Outcome
from gen1c_mdd.benchmark.protocol import Fold
from gen1c_mdd.benchmark.store import Arrays, Store
from gen1c_mdd.benchmark.trial import RecordingTrials
from snncore.app.progress import say
from snncore.app.team import ALONE, Team

SAMPLED_FRAMES = 1500
MOST_SAMPLED_OF_A_RECORDING = 64


@dataclass(frozen=True)
class Finding:
    """Of one tested recording. Only some serve the analyses of overlap and of pooling."""

    held_out: bool
    outcome: Outcome
    input_residuals: Arrays | None
    pooling: Arrays | None


class Study:
    """The units of work of one run."""

    def __init__(
        self, data: Dataset, folds: Sequence[Fold], host: HostPlan, store: Store, seed: int
    ) -> None:
        self._data, self._folds, self._host, self._store = data, folds, host, store
        self._seed = seed
        self._found: dict[int, Finding] = {}
        held_out = [index for fold in folds for index in fold.held_out]
        self._tested = [index for fold in folds for index in fold.held_out + fold.sensitivity]
        self._sampled = min(MOST_SAMPLED_OF_A_RECORDING, -(-SAMPLED_FRAMES // len(held_out)))
        self._for_overlap = _spread(held_out, overlap.RECORDINGS)
        self._for_pooling = _spread(held_out, pooling.FRAMES)
        self._pooled = min(
            pooling.MOST_FRAMES_OF_A_RECORDING, pooling.FRAMES // len(self._for_pooling)
        )

    def work_through(self, team: Team) -> None:
        """Do each unit that is not in the store.

        Ranks take whole folds if there are several, since a fold's baselines are not stored and
        each rank in it would fit them again. Otherwise they take the one fold's recordings.
        """
        if len(self._folds) == 1:
            self._work_on_fold(0, team)
            return
        for number in team.in_turn(range(len(self._folds))):
            self._work_on_fold(number, ALONE)

    def findings(self) -> list[Finding]:
        """After `work_through`: this rank's own, and the others' from the store."""
        for number, fold in enumerate(self._folds):
            models = self._models(number)
            for index in {*fold.held_out, *fold.sensitivity} - self._found.keys():
                self._try(models, index)
        return [self._found[index] for index in self._tested]

    def _work_on_fold(self, number: int, team: Team) -> None:
        models = self._models(number)
        models.fit(team)
        for index in team.in_turn(models.fold.held_out + models.fold.sensitivity):
            place, name = self._tested.index(index) + 1, self._data.recordings[index].name
            say(f"Recording {place} of {len(self._tested)}: {name}")
            self._try(models, index)
        if team.leads:
            models.discard_descriptors()

    def _models(self, number: int) -> FoldModels:
        fold = self._folds[number]
        return FoldModels(f"fold-{number}", fold, self._data, self._host, self._store, self._seed)

    def _try(self, models: FoldModels, index: int) -> None:
        trials = RecordingTrials(models, index, self._sampled)
        outcome = trials.outcome(models.reference())
        self._found[index] = Finding(
            trials.held_out,
            outcome,
            trials.input_residuals() if index in self._for_overlap else None,
            trials.pooling_measures(outcome, self._pooled) if index in self._for_pooling else None,
        )


def analyse(found: Sequence[Finding], window: int, seed: int) -> dict[str, Any]:
    """Every figure of the report, as plain JSON data."""
    # It alone needs scikit-learn, which the ranks that write no report are spared.
    from gen1c_mdd.benchmark.analyses.representations import representations

    outcomes = [each.outcome for each in found if each.held_out]
    sensitivity = [each.outcome for each in found if not each.held_out]
    residuals = [each.input_residuals["residuals"] for each in found if each.input_residuals]
    cells = {
        name: detection.detection(outcomes, name, window, np.random.default_rng(seed))
        for name in DETECTORS
    }
    return {
        "detection": cells,
        "beside_mdd": {name: beside_mdd(cells, name, window) for name in (MONITOR, INPUT_ONLY)},
        "int16_loss": {str(n): int16_loss(cells, n) for n in sorted({1, window})},
        "changes": detection.changes(outcomes),
        "branches": ablations.branches(outcomes, window),
        "representations": representations(outcomes),
        "operating_points": {
            name: detection.operating_points(outcomes, name, window) for name in DETECTORS
        },
        "baselines": ablations.baselines(outcomes, window),
        "pca_width": {
            "recordings": "sensitivity" if sensitivity else "held_out",
            "mean_auroc": ablations.pca_width(sensitivity or outcomes, window),
        },
        "fusion": ablations.fusion(outcomes, window),
        "overlap": {
            "input": overlap.input_overlap(residuals),
            **overlap.descriptor_overlap(outcomes),
        },
        "pooling": pooling.pooling([each.pooling for each in found if each.pooling is not None]),
    }


def _spread(indices: Sequence[int], most: int) -> list[int]:
    places = np.linspace(0, len(indices) - 1, min(most, len(indices))).round().astype(int)
    return [indices[place] for place in places]
