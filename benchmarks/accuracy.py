"""Test accuracy and wall time of `morphsnn train` with default settings, on real data."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from harness import DATA, print_table, unpacked


class Target(NamedTuple):
    title: str
    accuracy: float
    seconds: float
    archive: str


TARGETS = {
    "nmnist": Target("N-MNIST", 0.95, 120, "events/nmnist.tar.xz"),
    "ncars": Target("N-CARS", 0.90, 600, "events/ncars.tar.xz"),
    "cifar10": Target("CIFAR-10", 0.60, 1200, "images/cifar10.tar.xz"),
}


def measure(name: str, seeds: Sequence[int], flags: Sequence[str]) -> Iterator[list[object]]:
    target = TARGETS[name]
    with tempfile.TemporaryDirectory() as scratch:
        data = unpacked(target.archive, Path(scratch))
        for seed in seeds:
            command = [sys.executable, "-m", "morphsnn", "train", str(data), "--json", *flags]
            command += ["--out", str(Path(scratch, f"run{seed}")), "--seed", str(seed)]
            start = time.perf_counter()
            output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
            seconds = time.perf_counter() - start
            report = json.loads(output)
            test = report["test"]
            met = test["accuracy"] >= target.accuracy and seconds <= target.seconds
            yield [
                target.title,
                seed,
                f"{report['validation']['accuracy']:.1%}",
                f"{test['accuracy']:.1%} of {test['samples']}",
                f"{seconds:.0f} s",
                f"{'meets' if met else 'misses'} {target.accuracy:.0%} in {target.seconds:.0f} s",
            ]


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the command.")
    parser.add_argument("--sets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    options, flags = parser.parse_known_args(arguments)
    if not (DATA / "events").is_dir():
        print(f"No recordings in {DATA}, so accuracy is not measured: set SNN_DATA to their folder")
        return
    rows = [row for name in options.sets for row in measure(name, options.seeds, flags)]
    print_table(
        " ".join(["morphsnn train", *flags]),
        ["Data", "Seed", "Validation", "Test", "Whole command", "Target"],
        rows,
    )


if __name__ == "__main__":
    main(sys.argv[1:])
