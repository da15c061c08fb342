"""The benchmark, from recordings to a report."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gen1c_mdd.benchmark.dataset import Dataset
from gen1c_mdd.benchmark.fold_models import OwnHosts
from gen1c_mdd.benchmark.outcomes import EFFICIENT, MAIN_DETECTOR
from gen1c_mdd.benchmark.protocol import check_seed, chosen_protocol, plan_folds
from gen1c_mdd.benchmark.report import Report
from gen1c_mdd.benchmark.store import Store
from gen1c_mdd.benchmark.study import Study, analyse
from gen1c_mdd.hosts.front_end import FrontEnd, Time
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.hosts.taps.loading import as_host
from gen1c_mdd.recordings import Source, find_recordings
from gen1c_mdd.recordings.finding import source_list
from snncore.app.progress import say
from snncore.app.team import on_all_ranks, whole_team
from snncore.devices import choose_device
from snncore.errors import InputError
from snncore.files import AnyPath


@on_all_ranks()
def run_benchmark(
    data: Source | Sequence[Source],
    out: AnyPath,
    *,
    host: Host | None = None,
    host_width: int = 64,
    time: Time = "independent",
    protocol: str = "auto",
    window: int = 64,
    seed: int = 42,
    width: int | None = None,
    height: int | None = None,
    downsample: int = 1,
    device: str = "auto",
    overwrite: bool = False,
) -> Report:
    """Run Gen1-C on clean recordings, and write `report.html` and `report.json` into `out`.

    A run that was stopped goes on from its last finished unit when it is called again.
    Under torchrun every rank makes the call, takes some of the recordings, and gets the report.

    Args:
        data: A folder of recordings, or a list of paths, frame arrays or recordings.
        host: Used as it is, so it must not have been trained or calibrated on `data`. By default,
            each fold calibrates a `FrontEnd(host_width, time=time)` on its fitting recordings.
        protocol: "split" divides the recordings 50/10/10/30; "leave-one-out" holds each out in
            turn; "auto" splits from 15 recordings on.
        window: The frames in one decision.
        seed: For the split, the corruptions, the baselines and every sample.
        width, height, downsample: As in `find_recordings`.
        device: Where the default host runs. A run may resume on another.
        overwrite: Start afresh, in place of the run or the report in `out`.
    """
    if window < 1:
        raise InputError(f"the window is {window} frames long; choose 1 or more")
    check_seed(seed)
    team, processor = whole_team(), choose_device(device)
    host = None if host is None else as_host(host)
    blank = FrontEnd(host_width, time=time) if host is None else host
    own = OwnHosts(lambda fitting: FrontEnd(host_width, time=time).to(processor).calibrate(fitting))
    data = source_list(data)
    found = find_recordings(data, width=width, height=height, downsample=downsample)
    dataset = Dataset.of(data, found, window)
    protocol = chosen_protocol(protocol, len(dataset.recordings), dataset.name)
    folds = plan_folds(dataset.frames, protocol, seed)
    settings = {"protocol": protocol, "window": window, "seed": seed}
    origin = {"fingerprint": blank.fingerprint(), "calibrated_in_each_fold": host is None}
    identities = [f"{each.identity()}/{n}" for each, n in zip(found, dataset.numbers, strict=True)]
    store = Store(Path(out), team)
    # Those in the host's units. Gauges have units of their own, which an older run can gain.
    detectors = [MAIN_DETECTOR, *EFFICIENT.values()]
    claim = {"data": identities, "host": origin, "detectors": detectors, **settings}
    with store.claimed(claim, overwrite):
        study = Study(dataset, folds, own if host is None else host, store, seed)
        study.work_through(team)
        fields = {
            "data": dataset.to_dict(),
            "host": {"description": getattr(blank, "description", type(blank).__name__), **origin},
            **settings,
            "folds": [asdict(fold) for fold in folds],
        }

        def write() -> dict[str, Any]:
            say("Writing the report")
            figures = analyse(study.findings(), window, seed)
            return Report.write(fields | figures, store.json, store.page).to_dict()

        return Report(store.json, store.page, team.lead(write))
