"""Full against static on damaged N-MNIST (the paper's Fig. 2), from the runs of ablations.py."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness import mean_and_spread, print_table, unpacked
from morphsnn.insight.perturbations import LEVELS, PERTURBATIONS
from morphsnn.insight.robustness import robustness

KINDS = ("full", "static")


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/ablations"), help="holds the runs")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    options = parser.parse_args(arguments)
    data = unpacked("events/nmnist.tar.xz", options.out)
    found = {
        kind: [
            robustness(options.out / f"nmnist-{kind}-{seed}", data, seed=seed).accuracy
            for seed in options.seeds
        ]
        for kind in KINDS
    }
    rows, margins = [], []
    for name in PERTURBATIONS:
        full, static = (100 * np.array([each[name] for each in found[kind]]) for kind in KINDS)
        for kind, curves in zip(KINDS, (full, static), strict=True):
            rows.append([name, kind, *(f"{mean:.1f}" for mean in curves.mean(0))])
        ahead = (full - static)[:, 1:].mean(1), (full - static)[:, -1]
        margins.append([name, *(mean_and_spread(each.tolist(), 1) for each in ahead)])
    print_table("Test accuracy in %, by level", ["Perturbation", "Model", *map(str, LEVELS)], rows)
    print_table(
        "Full less static, in points", ["Perturbation", "Levels 1 to 9", "Level 9"], margins
    )


if __name__ == "__main__":
    main(sys.argv[1:])
