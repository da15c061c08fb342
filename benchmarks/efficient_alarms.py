"""What the sequential alarm adds to Efficient MDD, on the last third of some recordings.

Each fault lasts 9.6 s, and starts midway, at the start of a window. With under 15 recordings, each
is held out in turn.
"""

import argparse
from collections import defaultdict

import numpy as np
from sklearn.metrics import roc_auc_score

from gen1c_mdd import (
    FAMILIES,
    Monitor,
    draw_corruption,
    find_recordings,
    open_recording,
    simulate_drive,
)
from gen1c_mdd.corruptions import changed_frames
from gen1c_mdd.detectors.windows import window_means
from gen1c_mdd.efficient import PRECISIONS
from gen1c_mdd.efficient.batch import read_recording, sequential_values
from gen1c_mdd.recordings import FRAME_US, Frames, Recording
from harness import print_table

ONSET, END, FRAMES, WINDOW = 64, 256, 328, 64
FRAME_S = FRAME_US / 1e6


def run(monitor: Monitor, frames: Frames | Recording, precision: str) -> dict[str, np.ndarray]:
    """Each frame's score and alarm, with windows and with the sequential alarm."""
    model, rule = monitor.efficient, monitor.efficient.with_sequential().rule
    read = read_recording(model, rule.decoder, monitor.host, frames)
    values = sequential_values(model, *read)[:, PRECISIONS.index(precision)]
    decisions = window_means(values[:, 0], WINDOW) > model.scorer(precision).threshold
    return {
        "plain score": values[:, 0],
        "sequential score": rule.branches(values, precision).max(1),
        "plain": np.r_[np.zeros(WINDOW - 1, bool), decisions.repeat(WINDOW)][: len(values)],
        "sequential": rule.standing(values, precision).any(1),
    }


def try_faults(
    monitor: Monitor, recording: Recording, index: int, arguments: argparse.Namespace, found: dict
) -> None:
    first = int(np.random.default_rng(index).integers(len(recording) - FRAMES + 1))
    clean = recording.take(range(first, first + FRAMES))
    frames, part = clean.copy(), clean[ONSET:END]
    for cell in [None, *((family, level) for family in FAMILIES for level in arguments.severities)]:
        start = ONSET
        if cell:
            fault = draw_corruption(*cell, part.shape, recording=index)
            changed = changed_frames(part, fault.apply(part, out=frames[ONSET:END]))
            if not changed.any():
                continue
            start += changed.argmax()
        results = run(monitor, frames, arguments.precision)
        for name in ("plain", "sequential"):
            alarms, own = results[name][start:END], found[cell]
            own[f"{name} score"] += window_means(
                results[f"{name} score"][ONSET:END], WINDOW
            ).tolist()
            own[name].append((alarms.argmax() + 1) * FRAME_S if alarms.any() else np.inf)
        own["recovered"].append(not results["sequential"][-1])


def row_of(own: dict[str, list], clean: dict[str, list]) -> list[str]:
    areas, delays = [], []
    for name in ("plain", "sequential"):
        negatives, positives = clean[f"{name} score"], own[f"{name} score"]
        labels = [0] * len(negatives) + [1] * len(positives)
        areas.append(f"{roc_auc_score(labels, negatives + positives):.3f}")
        count, median = np.isfinite(own[name]).sum(), np.median(own[name])
        delays.append(
            f"{count}/{len(own[name])}" + (f", {median:.2f} s" if median < np.inf else "")
        )
    return [*areas, *delays, f"{sum(own['recovered'])}/{len(own['recovered'])}"]


def main(arguments: argparse.Namespace) -> None:
    recordings = find_recordings(arguments.data)
    count, found = len(recordings), defaultdict(lambda: defaultdict(list))
    folds = [[index] for index in range(count)] if count < 15 else [range(2 * count // 3, count)]
    false_alarms, frames = {"plain": 0, "sequential": 0}, 0
    for held_out in folds:
        clean = [each for index, each in enumerate(recordings) if index not in held_out]
        monitor = Monitor.fit(clean, host_width=arguments.host_width, time=arguments.time)
        for index in held_out:
            if len(recordings[index]) >= FRAMES:
                try_faults(monitor, recordings[index], index, arguments, found)
        drives = (simulate_drive(count + each) for each in range(arguments.more_drives))
        others = [open_recording(each, downsample=2) for each in drives]
        for recording in [*(recordings[index] for index in held_out), *others]:
            results, frames = run(monitor, recording, arguments.precision), frames + len(recording)
            for name in false_alarms:
                false_alarms[name] += (np.diff(results[name], prepend=0) > 0).sum()
    unharmed = found.pop(None, {})
    cells = sorted(found, key=lambda cell: (FAMILIES.index(cell[0]), cell[1]))
    print_table(
        f"AUROC at W={WINDOW}; faults found, and the median delay of all runs",
        ["Fault", "AUROC", "With the option", "Windows", "Sequential", "No alarm 3.6 s after"],
        [["{} S{}".format(*cell), *row_of(found[cell], unharmed)] for cell in cells],
    )
    print(
        f"\nFalse alarms in {frames * FRAME_S / 60:.1f} clean minutes: {false_alarms['plain']} "
        f"with windows, and {false_alarms['sequential']} sequential ones"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument(
        "--more-drives", type=int, default=0, help="simulated at half size, to count false alarms"
    )
    parser.add_argument("--host-width", type=int, default=16)
    parser.add_argument("--time", choices=["independent", "recurrent"], default="independent")
    parser.add_argument("--precision", choices=PRECISIONS, default="int16")
    parser.add_argument("--severities", type=int, nargs="*", default=[1, 3, 5])
    main(parser.parse_args())
