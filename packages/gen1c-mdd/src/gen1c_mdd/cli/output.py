"""Results as text or JSON on standard output."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from snncore.app.command import print_captioned, print_json, print_lines, print_paths
from snncore.errors import InputError

if TYPE_CHECKING:
    from gen1c_mdd import Monitor, Report, Verdict
    from gen1c_mdd.corruptions import Written
    from gen1c_mdd.demo.workflow import Demo
    from gen1c_mdd.monitor.rule import AlarmRule

FEW_RECORDINGS = 6


def print_fit(monitor: "Monitor", path: Path, as_json: bool) -> None:
    rule, size = monitor.rule, {"width": monitor.width, "height": monitor.height}
    identity = f"{monitor.efficient.identity:08x}" if monitor.has_efficient else None
    support = monitor.panels["monitor"].support
    if as_json:
        saved = {"monitor": str(path), **size, **asdict(rule)}
        return print_json(saved | {"efficient": identity, "false_alarms": support.to_dict()})
    print_lines(
        f"Saved {path}, for a sensor of {monitor.width}×{monitor.height}",
        str(support),
        f"MDD: fitted on {rule.fitting_frames:,} frames, calibrated on "
        f"{rule.calibration_frames:,} in {rule.calibration_windows:,} windows",
        f"Alone, it alarms when the mean score of {rule.window} frames passes {rule.threshold:.2f}",
    )
    if identity:
        print_lines(f"Efficient MDD {identity} reads {monitor.efficient.values:,} samples a frame")
    if rule.recordings < FEW_RECORDINGS:
        print_lines("With so few recordings, a new scene may raise alarms; fit on six or more")
    return None


def print_windows(verdicts: Iterable["Verdict"], rule: "AlarmRule", file: Path) -> None:
    """The decisions of the paper's MDD."""
    from gen1c_mdd.recordings import FRAME_US

    frames = window_start = windows = alarms = 0
    undecided: list[float] = []
    for frames, verdict in enumerate(verdicts, 1):
        if verdict.window_score is None:
            undecided.append(verdict.score)
        else:
            undecided.clear()
            start_s, end_s = (frame * FRAME_US / 1e6 for frame in (window_start, frames))
            state = "ALARM" if verdict.alarm else "ok"
            if verdict.alarm and verdict.window_score <= rule.threshold:
                state += ": a region is stiller than in any clean window"
            print_lines(f"{start_s:8.2f} to {end_s:8.2f} s  {verdict.window_score:12.2f}  {state}")
            window_start, windows, alarms = frames, windows + 1, alarms + verdict.alarm
    if not windows:
        raise InputError(
            f"{file}: has {frames} frames, under half of the monitor's window of {rule.window}; "
            "give a longer recording, or pass --json for each frame's score"
        )
    if undecided:
        print_lines(
            f"The last {len(undecided) * FRAME_US / 1e6:.2f} s are too short for a decision; "
            f"their mean score is {sum(undecided) / len(undecided):.2f}"
        )
    print_lines(
        f"{alarms:,} of {windows:,} windows raised an alarm; the threshold is {rule.threshold:.2f}"
    )


def print_report(report: "Report", as_json: bool) -> None:
    if as_json:
        return print_json(report.to_dict())
    from gen1c_mdd.benchmark.outcomes import EFFICIENT

    print_lines(report.summary, "")
    for table in report.headline(), report.headline(EFFICIENT["float32"]):
        print_captioned(table)
    print_lines(report.int16_loss, "")
    return print_paths({"Report": report.page, "JSON": report.json})


def print_written(written: "Written", as_json: bool) -> None:
    if as_json:
        return print_json(asdict(written))
    return print_lines(
        *map(str, written.folders),
        f"Copies of recordings written: {written.written:,}; already there: {written.skipped:,}",
    )


def print_drives(folders: Sequence[Path], out: Path, as_json: bool) -> None:
    if as_json:
        return print_json({"simulated": True, "recordings": folders})
    return print_lines(f"Simulated drives in {out}: {len(folders):,}")


def print_demo(demo: "Demo", as_json: bool) -> None:
    if as_json:
        return print_json({"simulated": True, **asdict(demo)})
    print_captioned(demo.table())
    return print_paths({"Drives": demo.data, "Monitor": demo.monitor, "Plots": demo.page})
