"""Gen1-C's 30 cells for monitors exactly as `gen1c fit` makes them.

Without --monitor, each recording is held out in turn from a monitor with the defaults. MDD's
branches wait in --keep, so that a stopped run goes on where it was.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from gen1c_mdd import FAMILIES, SEVERITIES, Monitor, Recording, draw_corruption, find_recordings
from gen1c_mdd.benchmark.analyses.detection import detection
from gen1c_mdd.benchmark.analyses.headroom import beside_mdd
from gen1c_mdd.benchmark.gauged import corrupted_readings, gauged_scores
from gen1c_mdd.benchmark.outcomes import INPUT_ONLY, MONITOR, Outcome, prefixed, under
from gen1c_mdd.benchmark.page.monitor_section import COMPARED, side_by_side
from gen1c_mdd.benchmark.page.tables import by_severity, with_intervals
from gen1c_mdd.benchmark.passes import corrupted_pieces
from gen1c_mdd.benchmark.store import Arrays, Store
from gen1c_mdd.corruptions.base import runs
from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.history import Descriptors, History
from gen1c_mdd.extraction import iter_features
from gen1c_mdd.gauges import read_gauges
from gen1c_mdd.recordings.base import digest
from harness import print_table


def mdd_branches(monitor: Monitor, recording: Recording, faults: dict) -> Arrays:
    clean = Features.join(list(iter_features(monitor.host, recording)))
    unit = {"clean": monitor.detector.branches(History().describe(clean))}
    for family in FAMILIES:
        corruptions = [faults[family, level] for level in SEVERITIES]
        chunks = [
            [(piece.descriptors, piece.changed) for piece in pieces]
            for pieces in corrupted_pieces(monitor.host, recording, clean, corruptions)
        ]
        for level, pieces in zip(SEVERITIES, zip(*chunks, strict=True), strict=True):
            described, changed = zip(*pieces, strict=True)
            branches = monitor.detector.branches(Descriptors.join(described))
            trial = {"branches": branches, "changed": np.concatenate(changed)}
            unit |= prefixed(f"{family}/{level}", trial)
    return unit


def outcome(monitor: Monitor, recording: Recording, number: int, store: Store) -> Outcome:
    def scores(readings: np.ndarray, branches: np.ndarray) -> Arrays:
        return {"score/MDD": branches.max(1), **gauged_scores(monitor.panels, readings, branches)}

    shape = len(recording), *recording.frame_shape
    faults = {
        (family, level): draw_corruption(family, level, shape, recording=number)
        for family in FAMILIES
        for level in SEVERITIES
    }
    fitted = [each.tobytes() for each in monitor.detector.to_arrays().values()]
    name = digest(monitor.fingerprint, fitted, recording.identity(), number)
    unit = store.unit(name, partial(mdd_branches, monitor, recording, faults))
    damaged = {(family, level): under(f"{family}/{level}", unit) for family, level in faults}
    read = corrupted_readings(recording, list(faults.values()))
    for trial, readings in zip(damaged.values(), read, strict=True):
        trial |= scores(readings, trial["branches"])
    return Outcome({}, scores(read_gauges(recording), unit["clean"]), damaged)


def false_alarms(monitor: Monitor, recording: Recording) -> int:
    return len(runs(np.array([verdict.alarm for verdict in monitor.watch(recording)])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--monitor", help="one that was fitted on other recordings")
    parser.add_argument("--recordings", type=int, help="try only the first so many")
    parser.add_argument("--window", type=int, default=64)
    parser.add_argument("--keep", type=Path, default=Path("runs/monitor-cells"))
    arguments = parser.parse_args()
    recordings, store, window = (
        find_recordings(arguments.data),
        Store(arguments.keep),
        arguments.window,
    )
    store.units.mkdir(parents=True, exist_ok=True)
    outcomes, alarms = [], 0
    for number, recording in enumerate(recordings[: arguments.recordings]):
        others = recordings[:number] + recordings[number + 1 :]
        monitor = Monitor.load(arguments.monitor) if arguments.monitor else Monitor.fit(others)
        outcomes.append(outcome(monitor, monitor.open(recording), number, store))
        alarms += false_alarms(monitor, recording)
    cells = {name: detection(outcomes, name, window, np.random.default_rng(0)) for name in COMPARED}
    tables = [side_by_side(cells, window)]
    for name in COMPARED:
        tables += [
            with_intervals(f"{name}, with 95% intervals", cells[name], window),
            by_severity(f"{name}, changed windows", cells[name], window, "on_changed_windows"),
        ]
    for table in tables:
        print_table(table.caption, table.header, table.rows)
    print()
    for name in MONITOR, INPUT_ONLY:
        print(f"{name}: {beside_mdd(cells, name, window)}")
    print(f"The Monitor's alarms on the clean recordings: {alarms}")


if __name__ == "__main__":
    main()
