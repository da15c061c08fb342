"""What a run keeps of each tested recording, for the analyses."""

from collections.abc import Sequence
from dataclasses import dataclass

from gen1c_mdd.benchmark.store import Arrays
from gen1c_mdd.corruptions import SEVERITIES
from gen1c_mdd.efficient import PRECISIONS

MAIN_DETECTOR = "MDD"
MONITOR, INPUT_ONLY = "Monitor", "Input only"
EFFICIENT = {precision: f"Efficient MDD {precision}" for precision in PRECISIONS}
DETECTORS = (MAIN_DETECTOR, MONITOR, INPUT_ONLY, *EFFICIENT.values())
WORST = SEVERITIES[-1]


@dataclass(frozen=True)
class Outcome:
    """One recording of N frames, clean and under each family and severity.

    `clean` and each value of `damaged` is a trial, which holds:

    - `branches` `[N, 3]`, and `score/NAME` `[N]` for each detector, of which the two that have
      gauges score only held-out recordings;
    - `changed` `[N]` if it is corrupted, and for rate shift `cells` `[N, 2]`: how many cells
      changed, and how many were not zero;
    - `residual/K` `[N]`, B1 with K components, in recordings that serve the PCA sweep;
    - if it is held out, and clean or at the worst severity: `baseline/NAME` `[N]`; `sample`, the
      standardised descriptors of a few frames, with their `distance/NAME` in each representation;
      and `mean`, the mean descriptor.

    Attributes:
        reference: From the clean recordings of its fold: `score/NAME` and `branches` of the
            calibration frames, with each recording's `lengths`; the host's `channels`; and
            `spread`, each feature's deviation among the means of the fitting recordings.
    """

    reference: Arrays
    clean: Arrays
    damaged: dict[tuple[str, int], Arrays]


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The entries `prefix/NAME`, by NAME."""
    start = f"{prefix}/"
    return {key.removeprefix(start): each for key, each in arrays.items() if key.startswith(start)}


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """The entries as `prefix/NAME`, which `under` gives back."""
    return {f"{prefix}/{key}": each for key, each in arrays.items()}


def trials(outcomes: Sequence[Outcome], family: str, severity: int = WORST) -> list[Arrays]:
    """Each recording's trial under one family and severity."""
    return [outcome.damaged[family, severity] for outcome in outcomes]
