"""`gen1c field`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gen1c_mdd
from gen1c_mdd.cli.options import Data, OwnHost, Seed, host_arguments
from snncore.app.command import (
    Device,
    Json,
    Overwrite,
    print_captioned,
    print_json,
    print_lines,
    print_paths,
)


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
        return print_json(report.to_dict())
    print_lines(report.summary, "")
    for table in report.headlines():
        print_captioned(table)
    return print_paths({"Report": report.page, "JSON": report.json})
