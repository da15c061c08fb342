"""`run_demo`: simulate, fit, corrupt, watch and plot."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gen1c_mdd.alarms import MDD_BRANCHES
from gen1c_mdd.corruptions import FAMILIES, corrupted
from gen1c_mdd.demo import plots
from gen1c_mdd.detectors.organization import mid_ranks
from gen1c_mdd.detectors.windows import window_means
from gen1c_mdd.drives import write_drives
from gen1c_mdd.monitor import Episode, Log, Monitor, Verdict
from gen1c_mdd.monitor.saving import FORMAT
from gen1c_mdd.recordings import Recording, open_recording
from snncore.app.page import Section, Table, write_page
from snncore.app.progress import say, track
from snncore.devices import choose_device
from snncore.files import AnyPath

CLEAN_DRIVES, TEST_DRIVES, FRAMES = 12, 4, 128
SIZE = {"width": 96, "height": 64}  # which the host need not pad
HOST_WIDTH, WINDOW, SEVERITY = 16, 32, 5
Verdicts = dict[str, list[list[Verdict]]]


@dataclass(frozen=True)
class Demo:
    """Where things are; and for "clean" and each family, how the monitor did.

    Attributes:
        alarm_share: Of the frames.
        auroc, mdd_auroc: Of the windows, from the monitor and from the paper's MDD.
        diagnosis: What the longest alarm found.
    """

    data: Path
    monitor: Path
    page: Path
    alarm_share: dict[str, float]
    auroc: dict[str, float]
    mdd_auroc: dict[str, float]
    diagnosis: dict[str, str]

    def table(self) -> Table:
        caption = f"{TEST_DRIVES} unseen simulated drives, with faults at severity {SEVERITY}"
        rows = [
            [
                plots.NAMES[case],
                f"{share:.0%}",
                *(
                    f"{each[case]:.2f}" if case in each else ""
                    for each in (self.auroc, self.mdd_auroc)
                ),
                self.diagnosis[case],
            ]
            for case, share in self.alarm_share.items()
        ]
        return Table(caption, ["Fault", "In alarm", "AUROC", "MDD alone", "A diagnosis"], rows)


def run_demo(out: AnyPath, *, device: str = "auto", overwrite: bool = False) -> Demo:
    """Fit a monitor in the folder `out`, and try it. A monitor that is there already is used."""
    data, saved, page = (Path(out, name) for name in ("drives", "monitor.safetensors", "demo.html"))
    choose_device(device)  # A wrong name is refused before the drives are made.
    say("These drives are simulated, and the spiking network is untrained")
    count = CLEAN_DRIVES + TEST_DRIVES
    drives = write_drives(data, recordings=count, frames=FRAMES, overwrite=overwrite, **SIZE)
    if overwrite or not saved.exists():
        FORMAT.check_target(saved, overwrite)
        fitted = Monitor.fit(
            drives[:CLEAN_DRIVES], host_width=HOST_WIDTH, window=WINDOW, device=device
        )
        fitted.save(saved, overwrite=overwrite)
    monitor = Monitor.load(saved, device=device)

    # In memory, since each is watched seven times.
    in_memory = (open_recording(drive).take(range(FRAMES)) for drive in drives[CLEAN_DRIVES:])
    unseen = list(map(open_recording, in_memory))
    cases: dict[str, list[Recording]] = {"clean": unseen}
    for family in FAMILIES:
        cases[family] = [
            corrupted(each, family, SEVERITY, recording=n) for n, each in enumerate(unseen)
        ]
    verdicts = {
        case: [list(monitor.watch(each)) for each in recordings]
        for case, recordings in track(cases.items(), "Watching", len(cases))
    }
    demo = Demo(data, saved, page, *_results(monitor, verdicts))
    sections = [
        Section(
            "The six faults",
            "One frame of an unseen drive. Red pixels grew brighter (ON) and blue ones darker "
            "(OFF); black ones fired both ways in every time bin. The bars count the events in "
            "the frame's ten time bins, ON upwards.",
            plots.faults_figure(cases),
        ),
        Section(
            "Scores",
            "The unseen drives, one after another. Thin lines are each frame's score, thick ones "
            "each window's mean, and the dashed line is the level above which evidence for an "
            "alarm builds up. Grey is without a fault.",
            plots.scores_figure(verdicts),
            [demo.table()],
        ),
    ]
    summary = (
        f"An untrained spiking network of width {HOST_WIDTH} sees simulated drives at "
        f"{monitor.width}×{monitor.height}. The monitor was fitted on {CLEAN_DRIVES} clean "
        f"drives, and never saw a fault. AUROC is for windows of {WINDOW} frames."
    )
    write_page(page, "The monitor on simulated drives", summary, sections)
    return demo


def _results(
    monitor: Monitor, verdicts: Verdicts
) -> tuple[dict[str, float], dict[str, float], dict[str, float], dict[str, str]]:
    scaler, count = monitor.panels["monitor"].scaler, len(MDD_BRANCHES)

    def mdd_score(verdict: Verdict) -> float:
        """From the monitor's branches, which spares a second pass. They stop at 0 from below."""
        scaled = [verdict.branches[name] for name in MDD_BRANCHES]
        return float((scaled * scaler.scale[-count:] + scaler.mean[-count:]).max())

    shares = {
        case: float(np.mean([verdict.alarm for drive in drives for verdict in drive]))
        for case, drives in verdicts.items()
    }
    diagnoses = {case: _longest_alarm(drives) for case, drives in verdicts.items()}
    return shares, _auroc(verdicts, lambda v: v.score), _auroc(verdicts, mdd_score), diagnoses


def _auroc(verdicts: Verdicts, score: Callable[[Verdict], float]) -> dict[str, float]:
    means = {
        case: np.concatenate([window_means([*map(score, drive)], WINDOW) for drive in drives])
        for case, drives in verdicts.items()
    }
    # The mean rank among clean windows is the AUROC, and scikit-learn takes seconds to import.
    return {f: float(mid_ranks(np.sort(means["clean"]), means[f]).mean()) for f in FAMILIES}


def _longest_alarm(drives: list[list[Verdict]]) -> str:
    episodes: list[Episode] = []
    for drive in drives:
        log = Log()
        for verdict in drive:
            log.add(verdict)
        episodes += log.episodes
    longest = max(episodes, key=lambda each: each.last_evidence - each.raised, default=None)
    return "; ".join(map(str, longest.findings)) if longest else ""
