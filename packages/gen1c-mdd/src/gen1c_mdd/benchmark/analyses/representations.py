"""How far apart clean and corrupted frames lie in six parts of the descriptors (Table 3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import entropy
from sklearn.metrics import euclidean_distances
from sklearn.svm import SVC

from gen1c_mdd.benchmark.analyses.auroc import Scores, mean, median
from gen1c_mdd.benchmark.outcomes import Outcome, trials
from gen1c_mdd.benchmark.yardstick import columns
from gen1c_mdd.corruptions import FAMILIES
from snncore.separation import Separation

JS_BINS = 20
C2ST_FOLDS = 3


def representations(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """By representation and family, and as a `mean` over the families."""
    clean = np.concatenate([each.clean["sample"] for each in outcomes])
    owners = np.repeat(np.arange(len(outcomes)), [len(each.clean["sample"]) for each in outcomes])
    found = {}
    for name, where in columns(outcomes[0].reference["channels"].tolist(), clean.shape[1]).items():
        key, cells = f"distance/{name}", {}
        clean_scores = np.concatenate([each.clean[key] for each in outcomes])
        for family in FAMILIES:
            tried = trials(outcomes, family)
            damaged = np.concatenate([trial["sample"][:, where] for trial in tried])
            kernel = gaussian_kernel(clean[:, where], damaged)
            cells[family] = {
                **ranking(clean_scores, np.concatenate([trial[key] for trial in tried])),
                "mmd2": mmd2(kernel, owners),
                "c2st": c2st(kernel, owners),
            }
        means = {each: mean([cell[each] for cell in cells.values()]) for each in cells[FAMILIES[0]]}
        found[name] = {**cells, "mean": means}
    return found


def ranking(clean: Scores, damaged: Scores) -> dict[str, float]:
    """AUPR, FPR@95 and the Jensen–Shannon divergence of two sets of scores. Damaged is positive."""
    scores, separation = np.r_[clean, damaged], Separation.of(clean, damaged)
    edges = np.quantile(scores, np.arange(1, JS_BINS) / JS_BINS, method="lower")
    first, second = (
        np.bincount(edges.searchsorted(each), minlength=JS_BINS) / len(each)
        for each in (clean, damaged)
    )
    middle = (first + second) / 2
    return {
        "aupr": separation.aupr_out,
        "fpr_at_95": separation.false_alarms_at_95,
        "js_bits": float(entropy(first, middle, base=2) + entropy(second, middle, base=2)) / 2,
    }


def gaussian_kernel(clean: Scores, damaged: Scores) -> NDArray[np.float64]:
    """`exp(-d² / m)` among the n clean rows and then the n damaged, with m the median clean d².

    Distances are between the rows' arsinh. Without it, one feature that is thousands of deviations
    out would leave a frame equally far from all others, corrupted or not.
    """
    rows = np.vstack([clean, damaged], dtype=float)
    squares = euclidean_distances(np.arcsinh(rows, out=rows), squared=True)
    typical = median(squares[np.triu_indices(len(clean), 1)])
    squares /= -typical if typical > 0 else -1
    return np.asarray(np.exp(squares, out=squares))


def mmd2(kernel: NDArray[np.float64], owners: NDArray[np.intp]) -> float:
    """The unbiased estimate, over pairs from different recordings: one's frames are too alike."""
    n = len(owners)
    terms = kernel[:n, :n] + kernel[n:, n:] - kernel[:n, n:] - kernel[n:, :n]
    return mean(terms[owners[:, None] != owners])


def c2st(kernel: NDArray[np.float64], owners: NDArray[np.intp]) -> float:
    """The accuracy of a support vector machine on recordings that it was not trained on."""
    if len(np.unique(owners)) < 2:
        return np.nan
    folds, labels = np.tile(owners % C2ST_FOLDS, 2), np.repeat([0, 1], len(owners))
    right = []
    for fold in np.unique(folds):
        train, test = folds != fold, folds == fold
        machine = SVC(kernel="precomputed").fit(kernel[np.ix_(train, train)], labels[train])
        right.append(machine.predict(kernel[np.ix_(test, train)]) == labels[test])
    # Each frame is there once clean and once damaged, so this is the balanced accuracy too.
    return mean(np.concatenate(right))
