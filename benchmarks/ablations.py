"""The paper's four ablations (Table 3), on N-MNIST and on a simulated task of motion alone."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import morphsnn
from harness import mean_and_spread, print_table, unpacked
from morphsnn.model import ABLATIONS
from strokes import write_strokes

# Augmentation slows the learning of strokes, which need eight steps to be told apart.
STROKES = {"bins": 8, "epochs": 30, "gain": 1.0, "polarity_gain": 1.0}
STROKES |= dict.fromkeys(("shift", "zoom", "rotation_deg", "drop", "erase"), 0.0)
TASKS = {"nmnist": {}, "strokes": STROKES}


def row(out: Path, task: str, ablation: str, seeds: Sequence[int]) -> list[str]:
    if task == "strokes":
        write_strokes(data := out / task)
    else:
        data = unpacked("events/nmnist.tar.xz", out)
    reports = [
        morphsnn.train(
            *(data, out / f"{task}-{ablation}-{seed}"),
            morphsnn.Settings(ablation=ablation, seed=seed, **TASKS[task]),
            cache=out / "frames",
        )
        for seed in seeds
    ]
    tests = [100 * report.test.accuracy for report in reports]
    validations = [100 * report.validation.accuracy for report in reports]
    each = ", ".join(f"{accuracy:.1f}" for accuracy in tests)
    return [task, ablation, mean_and_spread(validations, 1), mean_and_spread(tests, 1), each]


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/ablations"), help="keeps the runs")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--ablations", nargs="+", choices=ABLATIONS, default=list(ABLATIONS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    options = parser.parse_args(arguments)
    rows = [
        row(options.out, task, ablation, options.seeds)
        for task in options.tasks
        for ablation in options.ablations
    ]
    print_table("Accuracy in %", ["Task", "Ablation", "Validation", "Test", "Test by seed"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
