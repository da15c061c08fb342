"""The shares of windows in which MDD and Efficient MDD raise an alarm, on unseen recordings.

With under 15 recordings each is held out in turn; otherwise the last third is.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from gen1c_mdd import FAMILIES, Monitor, Recording, corrupted, find_recordings
from gen1c_mdd.detectors.windows import window_means
from gen1c_mdd.efficient import PRECISIONS
from gen1c_mdd.efficient.batch import frame_scores, recording_features
from harness import print_table


def trials(data: str, host_width: int) -> Iterator[tuple[Monitor, Recording, int]]:
    recordings = find_recordings(data)
    count = len(recordings)
    folds = [[index] for index in range(count)] if count < 15 else [range(2 * count // 3, count)]
    for held_out in folds:
        clean = [each for index, each in enumerate(recordings) if index not in held_out]
        monitor = Monitor.fit(clean, host_width=host_width)
        for index in held_out:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--host-width", type=int, default=16)
    arguments = parser.parse_args()
    alarms = defaultdict(lambda: defaultdict(list))
    for monitor, clean, index in trials(arguments.data, arguments.host_width):
        cases = {family: corrupted(clean, family, 5, recording=index) for family in FAMILIES}
        for name, recording in {"clean": clean, **cases}.items():
            for detector, found in window_alarms(monitor, recording).items():
                alarms[detector][name] += found
    print_table(
        f"Windows with an alarm, of {len(alarms['MDD']['clean'])}; faults at S5",
        ["", "clean", *FAMILIES],
        [[key, *(f"{np.mean(x):.0%}" for x in row.values())] for key, row in alarms.items()],
    )


if __name__ == "__main__":
    main()
