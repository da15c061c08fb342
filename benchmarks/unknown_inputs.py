"""Every detector on far and near unfamiliar inputs, for classifiers of N-MNIST.

Far: the test recordings of N-CARS, scaled to 34×34. Near: digits that are held out of training.
"""

import argparse
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import morphsnn
from harness import mean_and_spread, print_table, unpacked
from morphsnn.ood.comparison import SHARES

REPORTED_DIGITS = "789"
# The default was chosen on these runs' validation parts, which hold a fifth of their training data.
CHOICE_RUNS = (("123", "full"), ("456", "full"), ("026", "static"))


def copied(source: Path, folder: Path, left_out: Sequence[str]) -> Path:
    if not folder.exists():
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns(*left_out))
    return folder


def compared(run: Path, data: Path, unknown: Path, **settings: object) -> dict:
    morphsnn.train(data, run, morphsnn.Settings(**settings), cache=run.parent / "frames")
    return morphsnn.compare_detectors(run, data, unknown).to_dict()


def without(digits: str, nmnist: Path, parts: str) -> tuple[Path, Path]:
    """N-MNIST less these digits; and all their recordings, in a folder that has no parts."""
    known = nmnist.with_name(f"nmnist-{parts}-but-{digits}")
    copied(nmnist, known, [*digits, *["Test"] * (parts == "train")])
    unknown = nmnist.with_name(f"digits-{parts}-{digits}")
    unknown.mkdir(exist_ok=True)
    for file in nmnist.glob(f"{'Train' if parts == 'train' else '*'}/[{digits}]/*"):
        shutil.copyfile(file, unknown / "-".join(file.parts[-3:]))
    return known, unknown


def show(title: str, runs: Sequence[dict]) -> None:
    rows = []
    for name, first in runs[0]["detectors"].items():
        found = [run["detectors"][name] for run in runs if name in run["detectors"]]
        shares = [mean_and_spread([100 * each[key] for each in found], 1) for key in SHARES]
        rows.append([f"`{name}`", *shares, f"{first['values']:,}"])
    title += f": {runs[0]['known']} known {runs[0]['part']} inputs, {runs[0]['unknown']} unfamiliar"
    print_table(title, ["Detector", *SHARES.values(), "Values kept"], rows)


def report(out: Path, nmnist: Path, ncars: Path, ablation: str, seeds: Sequence[int]) -> None:
    trials = {
        "Far": ("nmnist", nmnist, ncars),
        "Near": (f"but-{REPORTED_DIGITS}", *without(REPORTED_DIGITS, nmnist, "all")),
    }
    for title, (name, *folders) in trials.items():
        runs = [
            compared(out / f"{name}-{ablation}-{seed}", *folders, ablation=ablation, seed=seed)
            for seed in seeds
        ]
        show(f"{title}, {ablation}", runs)


def choose(out: Path, nmnist: Path, ncars: Path) -> None:
    far, near = [], []
    for seed, (digits, ablation) in enumerate(CHOICE_RUNS):
        known, unknown = without(digits, nmnist, "train")
        run = out / f"choice-{digits}"
        settings = {"ablation": ablation, "seed": seed, "validation_share": 0.2}
        near.append(compared(run, known, unknown, **settings))
        far.append(compared(run, known, ncars / "n-cars_train", **settings))
    show("Far, for choosing", far)
    show("Near, for choosing", near)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/ablations"), help="keeps the runs")
    parser.add_argument("--ablation", default="full")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--choose", action="store_true", help="use other digits, and no test part")
    options = parser.parse_args(arguments)
    sets = [unpacked(f"events/{name}.tar.xz", options.out) for name in ("nmnist", "ncars")]
    if options.choose:
        choose(options.out, *sets)
    else:
        report(options.out, *sets, options.ablation, options.seeds)


if __name__ == "__main__":
    main(sys.argv[1:])
