"""False alarms on hours of drives that `gen1c simulate` would write, with none of them stored.

Each drive's alarms wait in --keep, so that a stopped run goes on where it was.
"""

import argparse
from functools import partial
from pathlib import Path

from gen1c_mdd import Monitor, Recording, open_recording, simulate_drive
from gen1c_mdd.alarms.support import FRAMES_PER_HOUR
from gen1c_mdd.benchmark.store import Store
from gen1c_mdd.drives.writing import MAX_RECORDINGS
from gen1c_mdd.field import summary, tables, trials
from gen1c_mdd.field.walk import Walk
from gen1c_mdd.recordings.base import digest
from harness import print_table


def alarms(monitor: Monitor, drive: Recording) -> dict:
    recording = monitor.open(drive.take(range(len(drive))))
    return trials.clean_alarms(monitor, recording, Walk(monitor, recording).finish())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("monitor", type=Path)
    parser.add_argument("--seed", type=int, default=303)
    parser.add_argument("--downsample", type=int, default=2)
    parser.add_argument("--first", type=int, default=20, help="skip the drives of the fit")
    parser.add_argument("--drives", type=int, default=127, help="127 are two hours")
    parser.add_argument("--keep", type=Path, default=Path("runs/monitor-quiet"))
    arguments = parser.parse_args()
    monitor, store = Monitor.load(arguments.monitor), Store(arguments.keep)
    store.units.mkdir(parents=True, exist_ok=True)
    fitted, clean, frames = digest(arguments.monitor.read_bytes()), [], 0
    for index in range(arguments.first, arguments.first + arguments.drives):
        whole = simulate_drive(arguments.seed * MAX_RECORDINGS + index)
        drive = open_recording(whole, downsample=arguments.downsample)
        found = store.fields(digest(fitted, drive.identity()), partial(alarms, monitor, drive))
        clean.append({"name": drive.name, "alarms": found})
        frames += len(drive)
    counted = summary.false_alarms(clean, frames)
    table = tables.false_alarms({"false_alarms": counted})
    print_table(f"{table.caption} in {frames / FRAMES_PER_HOUR:.2f} h", table.header, table.rows)
    for name, each in counted.items():
        print(f"{name}, the first ten: {each['alarms'][:10]}")


if __name__ == "__main__":
    main()
