"""The field benchmark, from recordings to a report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from gen1c_mdd.benchmark.dataset import Dataset
from gen1c_mdd.benchmark.protocol import check_seed
from gen1c_mdd.benchmark.store import Store
from gen1c_mdd.faults.excerpt import event_source
from gen1c_mdd.field import summary, trials
from gen1c_mdd.field.report import FieldReport
from gen1c_mdd.field.scenarios import DETECTORS, PARTS, SCENARIOS
from gen1c_mdd.field.walk import Walk
from gen1c_mdd.monitor import Monitor
from gen1c_mdd.recordings import Recording, Source, find_recordings
from gen1c_mdd.recordings.base import digest
from gen1c_mdd.recordings.finding import source_list
from snncore.app.progress import say, track
from snncore.app.team import on_all_ranks, whole_team
from snncore.errors import InputError
from snncore.events import checks
from snncore.files import AnyPath

FAULT_FRAMES = range(8, 4097)
MAX_ROUNDS = 1000
MAX_EXCERPT_BYTES = 2**31


@on_all_ranks()
def run_field_benchmark(
    monitor: Monitor | AnyPath,
    data: Source | Sequence[Source],
    out: AnyPath,
    *,
    rounds: int = 10,
    fault_frames: int = 128,
    seed: int = 42,
    overwrite: bool = False,
) -> FieldReport:
    """Try a monitor on clean recordings that it has not seen, and write a report into `out`.

    All recordings count for false alarms, and those that are long enough take turns to get faults.
    A run that was stopped goes on when it is called again, and may be asked for more rounds.
    Under torchrun every rank makes the call, takes some of the units, and gets the report.

    Args:
        monitor: A fitted monitor, or its file. The data is framed and downsampled as it says.
        data: A folder of recordings, or a list of paths, frame arrays, `Events` or recordings.
        rounds: How often each of the 81 scenarios is tried.
        fault_frames: How long a fault lasts. A recording needs 2.5 times as many to get one.
        overwrite: Start afresh, in place of the run or the report in `out`.
    """
    check_seed(seed)
    rounds = checks.positive(rounds, "rounds", MAX_ROUNDS)
    monitor = monitor if isinstance(monitor, Monitor) else Monitor.load(monitor)
    monitor.watcher("monitor")  # It refuses a changed host, and a file that holds MDD alone.
    data, size = source_list(data), {"width": monitor.width, "height": monitor.height}
    found = [monitor.open(each) for each in find_recordings(data, **size)]
    dataset = Dataset.of(data, found, 1)
    recordings = list(dataset.recordings.values())
    long = _long_enough(recordings, fault_frames, dataset.name)
    settings = {"fault_frames": int(fault_frames), "seed": int(seed)}
    team, identities = whole_team(), [each.identity() for each in found]
    claim = {"benchmark": "field", "monitor": _identity(monitor), "data": identities, **settings}
    store, order = Store(Path(out), team), np.random.default_rng(seed).permutation(len(long))
    tried_on = [long[order[part % len(long)]] for part in range(rounds * PARTS)]
    walk = lru_cache(1)(partial(Walk, monitor))

    def faults(part: int) -> list[dict[str, Any]]:
        def compute() -> dict[str, Any]:
            return trials.fault_trials(walk(tried_on[part]), fault_frames, part, seed)

        return list(store.fields(f"faults-{part}", compute)["trials"])

    def clean(index: int) -> dict[str, Any]:
        recording = dataset.recordings[index]
        mdd = store.unit(f"mdd-{index}", lambda: walk(recording).finish())
        compute = partial(trials.clean_alarms, monitor, recording, mdd)
        return {"name": recording.name, "alarms": store.fields(f"clean-{index}", compute)}

    def onset(part: int) -> int:
        return trials.draw_onset(tried_on[part], fault_frames, part, seed)[0]

    def write() -> dict[str, Any]:
        say("Writing the report")
        tried = [trial for part in range(len(tried_on)) for trial in faults(part)]
        alarms = list(map(clean, dataset.recordings))
        rank = {each.kinds: place for place, each in enumerate(SCENARIOS) if each.group != "ramps"}
        tried.sort(key=lambda trial: rank[tuple(trial["kinds"])])
        only_frames = sum(event_source(each) is None for each in long)
        fields = {
            "data": dataset.to_dict() | {"long_enough": len(long), "only_frames": only_frames},
            "monitor": _described(monitor),
            "rounds": rounds,
            **settings,
            "false_alarms": summary.false_alarms(alarms, sum(dataset.frames.values())),
            "faults": summary.by_group(tried),
            "sizes": {name: summary.size_errors(tried, name) for name in DETECTORS},
            "trials": tried,
        }
        return FieldReport.write(fields, store.json, store.page).to_dict()

    # In this order, a rank walks each recording once, whichever of the units it takes.
    units: list[Callable[[], object]] = []
    for index, recording in dataset.recordings.items():
        parts = sorted((n for n, each in enumerate(tried_on) if each is recording), key=onset)
        units += [*(partial(faults, part) for part in parts), partial(clean, index)]
    with store.claimed(claim, overwrite):
        for unit in track(team.in_turn(units), "Trying faults and clean recordings", len(units)):
            unit()
        return FieldReport(store.json, store.page, team.lead(write))


def _long_enough(recordings: Sequence[Recording], fault_frames: int, name: str) -> list[Recording]:
    if not isinstance(fault_frames, int | np.integer) or int(fault_frames) not in FAULT_FRAMES:
        raise InputError(
            f"a fault of {fault_frames} frames cannot be tried; "
            f"choose {FAULT_FRAMES[0]} to {FAULT_FRAMES[-1]:,}"
        )
    if (size := 2 * fault_frames * math.prod(recordings[0].frame_shape)) > MAX_EXCERPT_BYTES:
        raise InputError(
            f"{name}: the frames of one trial take {size / 2**30:.1f} GiB, over the limit of "
            f"{MAX_EXCERPT_BYTES // 2**30}; lower --fault-frames, or fit with --downsample"
        )
    needed = trials.frames_needed(fault_frames)
    if not (long := [each for each in recordings if len(each) >= needed]):
        raise InputError(
            f"{name}: the longest recording has {max(map(len, recordings)):,} frames, and a fault "
            f"of {fault_frames} takes {needed}; give longer ones, or lower --fault-frames"
        )
    return long


def _identity(monitor: Monitor) -> str:
    parts = monitor.detector.to_arrays(), *(each.to_arrays() for each in monitor.panels.values())
    arrays = [each.tobytes() for part in parts for _, each in sorted(part.items())]
    return digest(monitor.fingerprint, monitor.rule, arrays)


def _described(monitor: Monitor) -> dict[str, Any]:
    return {
        "host": getattr(monitor.host, "description", type(monitor.host).__name__),
        "window": monitor.rule.window,
        **asdict(monitor.panels["monitor"].support),
    }
