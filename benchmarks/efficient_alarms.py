"""What the sequential alarm adds to Efficient MDD.

It fits on the first 20 recordings, tries faults on the next 10, and counts false alarms on all but
those 20. With fewer than 30, each is held out in turn. Each fault lasts 9.6 s, and starts midway,
at the start of a window.
"""

import argparse
from collections import defaultdict

import numpy as np
from sklearn.metrics import roc_auc_score

from gen1c_mdd import FAMILIES, Monitor, draw_corruption, find_recordings
from gen1c_mdd.corruptions import changed_frames
from gen1c_mdd.detectors.windows import window_means
from gen1c_mdd.efficient import PRECISIONS
from gen1c_mdd.efficient.batch import frame_scores, read_recording, sequential_values
from gen1c_mdd.recordings import FRAME_US, Frames, Recording
from harness import print_table

ONSET, END, FRAMES, WINDOW = 64, 256, 328, 64
FITTED, TRIED = 20, 10
FRAME_S = FRAME_US / 1e6


def run(monitor: Monitor, frames: Frames | Recording, precision: str) -> dict[str, np.ndarray]:
    """Each frame's score and alarm, with windows and with the sequential alarm."""
    model, rule = monitor.efficient, monitor.efficient.with_sequential().rule
    features, readings = read_recording(model, rule.decoder, monitor.host, frames)
    scorer, index = model.scorer(precision), PRECISIONS.index(precision)
    values = sequential_values(model, features, readings)[:, index]
    scores = frame_scores(scorer, model.layers, features[:, index])
    decisions = window_means(scores, WINDOW) > scorer.threshold
    return {
        "plain score": scores,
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


def raised(standing: np.ndarray) -> int:
    return int((np.diff(standing, prepend=0) > 0).sum())


def main(arguments: argparse.Namespace) -> None:
    recordings = find_recordings(arguments.data)
    count, found = len(recordings), defaultdict(lambda: defaultdict(list))
    folds = [[each] for each in range(count)] if count < FITTED + TRIED else [range(FITTED, count)]
    false_alarms = {"plain": [], "sequential": []}
    for held_out in folds:
        clean = [each for index, each in enumerate(recordings) if index not in held_out]
        monitor = Monitor.fit(clean, host_width=arguments.host_width, time=arguments.time)
        for index in held_out[:TRIED]:
            if len(recordings[index]) >= FRAMES:
                try_faults(monitor, recordings[index], index, arguments, found)
        for index in held_out:
            results = run(monitor, recordings[index], arguments.precision)
            for name, standing in false_alarms.items():
                standing.append(results[name])
    cells = sorted(found, key=lambda cell: (FAMILIES.index(cell[0]), cell[1]) if cell else (-1,))
    print_table(
        f"AUROC at W={WINDOW}; faults found, and the median delay of all runs",
        ["Fault", "AUROC", "With the option", "Windows", "Sequential", "No alarm 3.6 s after"],
        [
            ["{} S{}".format(*cell) if cell else "none", *row_of(found[cell], found[None])]
            for cell in cells
        ],
    )
    minutes = sum(map(len, false_alarms["plain"])) * FRAME_S / 60
    print_table(
        f"False alarms in {minutes:.1f} clean minutes",
        ["Rule", "Raised", "Share of the time that one stood"],
        [
            [name, sum(map(raised, standing)), f"{np.concatenate(standing).mean():.2%}"]
            for name, standing in false_alarms.items()
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--host-width", type=int, default=16)
    parser.add_argument("--time", choices=["independent", "recurrent"], default="independent")
    parser.add_argument("--precision", choices=PRECISIONS, default="int16")
    parser.add_argument("--severities", type=int, nargs="*", default=[1, 3, 5])
    main(parser.parse_args())
