"""The share of windows in which a default monitor raises an alarm, on recordings it has not seen.

With under 15 recordings each is held out in turn; otherwise the last third is.
"""

import argparse
from collections import defaultdict

import numpy as np

from gen1c_mdd import FAMILIES, Monitor, Recording, corrupted, find_recordings
from gen1c_mdd.detectors.windows import window_means
from gen1c_mdd.efficient import PRECISIONS
from gen1c_mdd.efficient.batch import frame_scores, recording_features
from harness import print_table


def mdd_alarms(monitor: Monitor, recording: Recording) -> dict[str, list[bool]]:
    return {"MDD": [v.alarm for v in monitor.watch(recording, "mdd") if v.window_score is not None]}


def efficient_alarms(monitor: Monitor, recording: Recording) -> dict[str, list[bool]]:
    model, alarms = monitor.efficient, {}
    features = recording_features(model, monitor.host, recording)
    for index, precision in enumerate(PRECISIONS):
        scorer = model.scorer(precision)
        means = window_means(frame_scores(scorer, model.layers, features[:, index]), model.window)
        alarms[precision] = (means > scorer.threshold).tolist()
    return alarms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--host-width", type=int, default=16)
    parser.add_argument("--efficient", action="store_true", help="of Efficient MDD instead")
    arguments = parser.parse_args()
    recordings = find_recordings(arguments.data)
    count = len(recordings)
    folds = [[index] for index in range(count)] if count < 15 else [range(2 * count // 3, count)]
    judge = efficient_alarms if arguments.efficient else mdd_alarms
    alarms = defaultdict(lambda: defaultdict(list))
    for held_out in folds:
        clean = [each for index, each in enumerate(recordings) if index not in held_out]
        monitor = Monitor.fit(clean, host_width=arguments.host_width)
        for index in held_out:
            cases = {f: corrupted(recordings[index], f, 5, recording=index) for f in FAMILIES}
            for name, recording in {"clean": recordings[index], **cases}.items():
                for detector, found in judge(monitor, recording).items():
                    alarms[detector][name] += found
    print_table(
        f"Windows with an alarm, of {len(alarms[detector]['clean'])}; faults at S5",
        ["", "clean", *FAMILIES],
        [[key, *(f"{np.mean(x):.0%}" for x in row.values())] for key, row in alarms.items()],
    )


if __name__ == "__main__":
    main()
