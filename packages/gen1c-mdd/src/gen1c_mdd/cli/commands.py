"""The commands."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import gen1c_mdd
from gen1c_mdd.cli import output
from gen1c_mdd.cli.options import (
    Clean,
    Data,
    Downsample,
    Height,
    HostWidth,
    OutFolder,
    OwnHost,
    Seed,
    Time,
    Weights,
    Width,
    Window,
    host_arguments,
)
from gen1c_mdd.cli.watch import watch
from snncore.app.command import Device, Json, Overwrite, new_app

app = new_app("Find faults of an event camera in a spiking network's membrane potentials.")


@app.command()
def fit(
    clean: Clean,
    out: Annotated[Path, Option(metavar="MONITOR", help="The file to save the monitor in.")],
    false_alarms_per_hour: Annotated[float, Option(help="What the thresholds are set for.")] = 1,
    window: Window = 64,
    percentile: Annotated[
        float, Option(help="For MDD and Efficient MDD: of clean windows, where alarms begin.")
    ] = 95,
    host: OwnHost = None,
    weights: Weights = None,
    host_width: HostWidth = None,
    time: Time = None,
    width: Width = None,
    height: Height = None,
    downsample: Downsample = 1,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Fit a monitor on recordings from a sensor that works."""
    from gen1c_mdd.monitor.saving import FORMAT

    FORMAT.check_target(out, overwrite)
    monitor = gen1c_mdd.Monitor.fit(
        clean,
        false_alarms_per_hour=false_alarms_per_hour,
        window=window,
        percentile=percentile,
        width=width,
        height=height,
        downsample=downsample,
        **host_arguments(host, weights, host_width, time, device),
    )
    monitor.save(out, overwrite=overwrite)
    output.print_fit(monitor, out, as_json)


app.command()(watch)


@app.command()
def benchmark(
    data: Data,
    out: Annotated[Path, Option(metavar="REPORT", help="The folder to write the report into.")],
    protocol: Annotated[
        Literal["auto", "split", "leave-one-out"],
        Option(help="How recordings are held out; auto splits from 15 recordings on."),
    ] = "auto",
    window: Window = 64,
    seed: Seed = 42,
    host: OwnHost = None,
    weights: Weights = None,
    host_width: HostWidth = None,
    time: Time = None,
    width: Width = None,
    height: Height = None,
    downsample: Downsample = 1,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Measure how well Gen1-C's faults are detected. The same command resumes a stopped run."""
    report = gen1c_mdd.run_benchmark(
        data,
        out,
        protocol=protocol,
        window=window,
        seed=seed,
        width=width,
        height=height,
        downsample=downsample,
        overwrite=overwrite,
        **host_arguments(host, weights, host_width, time, device),
    )
    output.print_report(report, as_json)


@app.command()
def corrupt(
    data: Data,
    out: OutFolder,
    family: Annotated[
        list[str] | None,
        Option(
            help="hot_pixel, event_flood, temporal_jitter, event_rate_shift, polarity_flip or "
            "spatial_dropout; repeat it for several.  [default: all]"
        ),
    ] = None,
    severity: Annotated[
        list[int] | None, Option(help="1 to 5; repeat it for several.  [default: all]")
    ] = None,
    seed: Seed = 42,
    width: Width = None,
    height: Height = None,
    downsample: Downsample = 1,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write corrupted copies of a data set, with its labels, in RVT's layout."""
    written = gen1c_mdd.write_corrupted(
        data,
        out,
        families=family or gen1c_mdd.FAMILIES,
        severities=severity or gen1c_mdd.SEVERITIES,
        seed=seed,
        width=width,
        height=height,
        downsample=downsample,
        overwrite=overwrite,
    )
    output.print_written(written, as_json)


@app.command()
def simulate(
    out: OutFolder,
    recordings: Annotated[int, Option(help="How many drives.")] = 30,
    frames: Annotated[int, Option(help="Frames in each, at 20 a second.")] = 1136,
    seed: Seed = 0,
    width: Annotated[int, Option(help="The sensor's columns.")] = 304,
    height: Annotated[int, Option(help="The sensor's rows.")] = 240,
    downsample: Downsample = 1,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write simulated drives in RVT's layout."""
    folders = gen1c_mdd.write_drives(
        out,
        recordings=recordings,
        frames=frames,
        seed=seed,
        width=width,
        height=height,
        downsample=downsample,
        overwrite=overwrite,
    )
    output.print_drives(folders, out, as_json)


@app.command()
def demo(
    out: OutFolder = Path("runs/gen1c-demo"),
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Fit a monitor on simulated drives, show it six faults, and write a page of plots."""
    output.print_demo(gen1c_mdd.run_demo(out, device=device, overwrite=overwrite), as_json)
