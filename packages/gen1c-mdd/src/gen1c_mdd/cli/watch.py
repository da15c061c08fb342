"""`gen1c watch`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

import gen1c_mdd
from gen1c_mdd.cli import output
from gen1c_mdd.cli.options import OwnHost, host_arguments
from snncore.app.command import Device, Json, print_json, print_lines

if TYPE_CHECKING:
    from gen1c_mdd.monitor import Log, Verdict

ALARM_STATUS = 3  # 1 and 2 are errors
STATUS_FRAMES = 20


def watch(
    monitor: Annotated[Path, Argument(metavar="MONITOR", help="A file that `fit` saved.")],
    file: Annotated[Path, Argument(metavar="FILE", help="An event file, or one RVT recording.")],
    detector: Annotated[
        Literal["monitor", "mdd", "input", "membranes"] | None,
        Option(
            help="mdd is the paper's; input runs no network; membranes reads nothing else.  "
            "[default: monitor]"
        ),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="PAGE.html", help="Save the timeline, alarms and maps.")
    ] = None,
    host: OwnHost = None,
    device: Device = "auto",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier report.")] = False,
    as_json: Json = False,
) -> None:
    """Say when, where and how the sensor failed. The exit status is 3 if an alarm was raised."""
    from gen1c_mdd.monitor import Log

    if report:
        from gen1c_mdd.monitor.report import check_report_path, write_report

        check_report_path(report, overwrite)
    if detector == "input" and host is None:
        loaded = gen1c_mdd.Monitor.load(monitor, network=False)
    else:
        loaded = gen1c_mdd.Monitor.load(monitor, **host_arguments(host, device=device))
    log, by_windows = Log(), detector == "mdd" or not loaded.panels
    verdicts = loaded.watch(file, detector)
    try:
        if as_json:
            for verdict in verdicts:
                log.add(verdict)
                print_json(verdict.to_dict())
        elif by_windows:
            output.print_windows(_logged(verdicts, log), loaded.rule, file)
        else:
            _print_alarms(verdicts, log)
    finally:  # What was seen before an interruption, or before a file's damaged part, is kept.
        if report and log.frames:
            write_report(log, report, name=file.name, overwrite=overwrite)
    if report and not as_json:
        print_lines(f"Report: {report}")
    if log.alarms:
        raise Exit(ALARM_STATUS)


def _logged(verdicts: Iterable["Verdict"], log: "Log") -> Iterator["Verdict"]:
    for verdict in verdicts:
        log.add(verdict)
        yield verdict


def _print_alarms(verdicts: Iterable["Verdict"], log: "Log") -> None:
    """A line for each change, and on a terminal the present state beneath them."""
    from rich.live import Live
    from rich.text import Text

    from snncore.app.progress import console

    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        for verdict in verdicts:
            if change := log.add(verdict):
                live.update(Text(), refresh=True)
                print_lines(f"{verdict.time_s:8.2f} s  {_described(change, verdict, log)}")
            if console.is_terminal and verdict.frame % STATUS_FRAMES == 0:
                state = f"ALARM  {verdict.diagnosis}" if verdict.alarm else "ok"
                status = f"{verdict.time_s:8.2f} s  score {verdict.score:7.3g}  {state}"
                live.update(Text(status[: console.width - 1]), refresh=True)
    if episode := log.standing:
        print_lines(f"The alarm still stands: {'; '.join(map(str, episode.findings))}")
    print_lines(log.summary().capitalize())


def _described(change: str, verdict: "Verdict", log: "Log") -> str:
    from gen1c_mdd.recordings import FRAME_S

    episode = log.episodes[-1]
    if change == "raised":
        return f"ALARM from {episode.onset * FRAME_S:.2f} s: {verdict.diagnosis}"
    if change == "changed":
        return f"now {verdict.diagnosis}"
    findings = "; ".join(map(str, episode.findings))
    return f"recovered; until {(episode.last_evidence + 1) * FRAME_S:.2f} s: {findings}"
