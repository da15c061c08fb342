"""`gen1c field`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import gen1c_mdd
from gen1c_mdd.cli.options import Data, OwnHost, Seed, host_arguments
from snncore.app.command import Device, Json, Overwrite, print_lines, print_table


def field(
    monitor: Annotated[Path, Argument(metavar="MONITOR", help="One fitted on other recordings.")],
    data: Data,
    out: Annotated[Path, Option(metavar="REPORT", help="The folder to write the report into.")],
    rounds: Annotated[int, Option(help="How often each of the 81 scenarios is tried.")] = 10,
    fault_frames: Annotated[int, Option(help="How long a fault lasts, at 20 a second.")] = 128,
    seed: Seed = 42,
    host: OwnHost = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Try a monitor on harder faults, and count its false alarms. The same command resumes."""
    from gen1c_mdd.field import run_field_benchmark

    loaded = gen1c_mdd.Monitor.load(monitor, **host_arguments(host, device=device))
    report = run_field_benchmark(
        loaded, data, out, rounds=rounds, fault_frames=fault_frames, seed=seed, overwrite=overwrite
    )
    if as_json:
        return echo(json.dumps(report.to_dict()))
    print_lines(report.summary)
    for table in report.headlines():
        print_lines("", table.caption, "")
        print_table([table.header, *table.rows])
    return print_lines("", f"Report: {report.page}", f"JSON:   {report.json}")
