"""Works through the folds, then gathers every analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gen1c_mdd.benchmark.analyses import ablations, detection, overlap, pooling
from gen1c_mdd.benchmark.analyses.headroom import beside_mdd
from gen1c_mdd.benchmark.analyses.quantising import int16_loss
from gen1c_mdd.benchmark.analyses.representations import representations
from gen1c_mdd.benchmark.dataset import Dataset
from gen1c_mdd.benchmark.fold_models import FoldModels, HostPlan
from gen1c_mdd.benchmark.outcomes import DETECTORS, INPUT_ONLY, MONITOR, Outcome
from gen1c_mdd.benchmark.protocol import Fold
from gen1c_mdd.benchmark.store import Arrays, Store
from gen1c_mdd.benchmark.trial import RecordingTrials
from snncore.app.progress import say

SAMPLED_FRAMES = 1500
MOST_SAMPLED_OF_A_RECORDING = 64


@dataclass
class Findings:
    held_out: list[Outcome] = field(default_factory=list)
    sensitivity: list[Outcome] = field(default_factory=list)
    input_residuals: list[Arrays] = field(default_factory=list)
    pooling: list[Arrays] = field(default_factory=list)


def work_through(
    data: Dataset, folds: Sequence[Fold], host: HostPlan, store: Store, seed: int
) -> Findings:
    """Read each unit of work, after doing it if it is not in the store."""
    held_out = [index for fold in folds for index in fold.held_out]
    total = len(held_out) + sum(len(fold.sensitivity) for fold in folds)
    sampled = min(MOST_SAMPLED_OF_A_RECORDING, -(-SAMPLED_FRAMES // len(held_out)))
    for_overlap = _spread(held_out, overlap.RECORDINGS)
    for_pooling = _spread(held_out, pooling.FRAMES)
    pooled = min(pooling.MOST_FRAMES_OF_A_RECORDING, pooling.FRAMES // len(for_pooling))
    found = Findings()
    for number, fold in enumerate(folds):
        models = FoldModels(f"fold-{number}", fold, data, host, store, seed)
        reference = models.reference()
        for index in fold.held_out + fold.sensitivity:
            place = len(found.held_out) + len(found.sensitivity) + 1
            say(f"Recording {place} of {total}: {data.recordings[index].name}")
            trials = RecordingTrials(models, index, sampled)
            outcome = trials.outcome(reference)
            (found.held_out if index in fold.held_out else found.sensitivity).append(outcome)
            if index in for_overlap:
                found.input_residuals.append(trials.input_residuals())
            if index in for_pooling:
                found.pooling.append(trials.pooling_measures(outcome, pooled))
        models.discard_descriptors()
    return found


def analyse(found: Findings, window: int, seed: int) -> dict[str, Any]:
    outcomes = found.held_out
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
            "recordings": "sensitivity" if found.sensitivity else "held_out",
            "mean_auroc": ablations.pca_width(found.sensitivity or outcomes, window),
        },
        "fusion": ablations.fusion(outcomes, window),
        "overlap": {
            "input": overlap.input_overlap([each["residuals"] for each in found.input_residuals]),
            **overlap.descriptor_overlap(outcomes),
        },
        "pooling": pooling.pooling(found.pooling),
    }


def _spread(indices: Sequence[int], most: int) -> list[int]:
    places = np.linspace(0, len(indices) - 1, min(most, len(indices))).round().astype(int)
    return [indices[place] for place in places]
