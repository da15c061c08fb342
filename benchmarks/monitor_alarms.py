"""How a default monitor does on recordings that it has not seen.

With under 15 recordings each is held out in turn; otherwise the last third is.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from gen1c_mdd import FAMILIES, Log, Monitor, Recording, corrupted, draw_corruption, find_recordings
from gen1c_mdd.corruptions import changed_frames
from gen1c_mdd.detectors.windows import window_means
from gen1c_mdd.diagnosis.findings import FRAME_S
from gen1c_mdd.efficient import PRECISIONS
from gen1c_mdd.efficient.batch import frame_scores, recording_features
from harness import print_table

Trials = Iterator[tuple[Monitor, Recording, int]]
ONSET, END, FRAMES = 60, 160, 230  # of a fault that starts midway


def trials(arguments: argparse.Namespace) -> Trials:
    recordings = find_recordings(arguments.data)
    count = len(recordings)
    folds = [[index] for index in range(count)] if count < 15 else [range(2 * count // 3, count)]
    for held_out in folds:
        clean = [each for index, each in enumerate(recordings) if index not in held_out]
        if arguments.monitor and len(folds) == 1:
            monitor = Monitor.load(arguments.monitor)
        else:
            monitor = Monitor.fit(clean, host_width=arguments.host_width)
        for index in held_out[: arguments.most]:
            yield monitor, recordings[index], index


def window_alarms(monitor: Monitor, recording: Recording) -> dict[str, list[bool]]:
    verdicts = monitor.watch(recording, "mdd")
    alarms = {"MDD": [each.alarm for each in verdicts if each.window_score is not None]}
    model = monitor.efficient
    features = recording_features(model, monitor.host, recording)
    for index, precision in enumerate(PRECISIONS):
        scorer = model.scorer(precision)
        means = window_means(frame_scores(scorer, model.layers, features[:, index]), model.window)
        alarms[f"Efficient MDD, {precision}"] = (means > scorer.threshold).tolist()
    return alarms


def windows(held_out: Trials, arguments: argparse.Namespace) -> None:
    alarms = defaultdict(lambda: defaultdict(list))
    for monitor, clean, index in held_out:
        cases = {family: corrupted(clean, family, 5, recording=index) for family in FAMILIES}
        for name, recording in {"clean": clean, **cases}.items():
            for detector, found in window_alarms(monitor, recording).items():
                alarms[detector][name] += found
    print_table(
        f"Windows with an alarm, of {len(alarms['MDD']['clean'])}; faults at S5",
        ["", "clean", *FAMILIES],
        [[key, *(f"{np.mean(x):.0%}" for x in row.values())] for key, row in alarms.items()],
    )


def auroc(held_out: Trials, arguments: argparse.Namespace) -> None:
    """Recordings that a fault happens to leave alone are left out."""
    means = defaultdict(lambda: defaultdict(list))
    cells = [(family, level) for family in FAMILIES for level in arguments.severities]
    alarms = frames = 0
    for monitor, clean, index in held_out:
        cases = {cell: corrupted(clean, *cell, recording=index) for cell in cells}
        cases = {cell: each for cell, each in cases.items() if each.corruption.frames.any()}
        for case, recording in {"clean": clean, **cases}.items():
            for detector, scores in monitor.scores(recording).items():
                means[detector][case] += window_means(scores, arguments.window).tolist()
        alarms, frames = alarms + logged(monitor.watch(clean)).alarms, frames + len(clean)

    def area(found: dict[object, list[float]], cell: object) -> str:
        labels = [0] * len(found["clean"]) + [1] * len(found[cell])
        return f"{roc_auc_score(labels, found['clean'] + found[cell]):.3f}" if found[cell] else ""

    print_table(
        f"AUROC at W={arguments.window}; {alarms} false alarms in {frames * FRAME_S:.0f} s",
        ["Fault", *means],
        [
            ["{} S{}".format(*cell), *(area(each, cell) for each in means.values())]
            for cell in cells
        ],
    )


def midway(held_out: Trials, arguments: argparse.Namespace) -> None:
    results = defaultdict(list)
    for monitor, recording, index in held_out:
        if len(recording) < FRAMES:
            continue
        first = int(np.random.default_rng(index).integers(len(recording) - FRAMES + 1))
        clean = recording.take(range(first, first + FRAMES))
        frames, part = clean.copy(), clean[ONSET:END]
        for family, level in ((f, level) for f in FAMILIES for level in arguments.severities):
            fault = draw_corruption(family, level, part.shape, recording=index)
            changed = changed_frames(part, fault.apply(part, out=frames[ONSET:END]))
            if not changed.any():
                continue
            verdicts = list(monitor.watch(frames))
            log, start = logged(verdicts), ONSET + changed.argmax()
            raised = next((v.frame for v in verdicts[start:END] if v.alarm), np.inf)
            named = {f.kind for episode in log.episodes for f in episode.findings} == {family}
            overlap, last, truth = np.nan, verdicts[END - 1].diagnosis, fault.pixels(0)
            if family in ("hot_pixel", "spatial_dropout"):
                found = np.zeros_like(truth) if last is None or last.pixels is None else last.pixels
                overlap = (found & truth).sum() / (found | truth).sum()
            row = (raised + 1 - start) * FRAME_S, named, not verdicts[-1].alarm, overlap
            results[family].append(row)
    results["all"] = [row for rows in results.values() for row in rows]
    rows = []
    for family, found in results.items():
        delays, named, recovered, overlaps = np.array(found, float).T
        overlap = f"{np.nanmean(overlaps):.2f}" if np.isfinite(overlaps).any() else ""
        shares = (f"{each.mean():.0%}" for each in (np.isfinite(delays), named, recovered))
        rows.append([family, str(len(found)), f"{np.median(delays):.2f} s", *shares, overlap])
    header = ["Fault", "Runs", "Median delay", "Found", "Named", "Recovered", "IoU"]
    print_table(f"Faults of {(END - ONSET) * FRAME_S:g} s that start midway", header, rows)


def quiet(held_out: Trials, arguments: argparse.Namespace) -> None:
    """On the held-out recordings, and on any more."""
    logs = []
    for monitor, recording, _ in held_out:
        logs.append(logged(monitor.watch(recording)))
    if arguments.more:
        logs += [logged(monitor.watch(each)) for each in find_recordings(arguments.more)]
    hours = sum(log.frames for log in logs) * FRAME_S / 3600
    print(f"\nFalse alarms in {hours:.2f} clean hours: {sum(log.alarms for log in logs)}")
    print(f"The fit said: {monitor.support}")


def logged(verdicts: Iterator) -> Log:
    log = Log()
    for verdict in verdicts:
        log.add(verdict)
    return log


def main() -> None:
    measures = {each.__name__: each for each in (auroc, midway, quiet, windows)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("data")
    parser.add_argument("--host-width", type=int, default=16)
    parser.add_argument("--window", type=int, default=64, help="for AUROC")
    parser.add_argument("--severities", type=int, nargs="+", default=[3, 4, 5])
    parser.add_argument("--most", type=int, help="held-out recordings to try")
    parser.add_argument("--monitor", help="one that is already fitted on the first two thirds")
    parser.add_argument("--more", help="further clean recordings, for quiet")
    arguments = parser.parse_args()
    measures[arguments.measure](trials(arguments), arguments)


if __name__ == "__main__":
    main()
