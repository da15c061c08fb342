"""`gen1c export-c`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gen1c_mdd
from gen1c_mdd.cli.options import OutFolder, OwnHost, host_arguments
from snncore.app.command import Device, Json, Overwrite, print_json, print_lines


def export_c(
    monitor: Annotated[Path, Argument(metavar="MONITOR", help="A file that `fit` saved.")],
    out: OutFolder,
    recording: Annotated[
        Path | None,
        Option(metavar="FILE", help="Make the golden vectors of this, not of a simulated drive."),
    ] = None,
    frames: Annotated[
        int, Option(help="Frames to take from it; the vectors have about ten times as many.")
    ] = 8,
    sequential: Annotated[
        bool, Option("--sequential", help="Add the sequential alarm, for EMDD_SEQUENTIAL builds.")
    ] = False,
    host: OwnHost = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write a monitor's Efficient MDD as C for a microcontroller, with golden vectors."""
    from gen1c_mdd import export

    loaded = gen1c_mdd.Monitor.load(monitor, **host_arguments(host, device=device))
    written = export.export_c(
        loaded,
        out,
        recording=recording,
        frames=frames,
        name=monitor.name,
        sequential=sequential,
        overwrite=overwrite,
    )
    rule = loaded.efficient.rule if sequential else None
    if as_json:
        summary = {**asdict(written), "core": export.WHERE_THE_CORE_IS}
        if rule:
            summary["false_alarms"] = rule.support.to_dict()
        return print_json(summary)
    return print_lines(
        *map(str, written.files),
        f"Model {written.identity:08x}: {written.frame_values:,} samples a frame, "
        f"{written.work_bytes:,} bytes of working memory",
        f"Golden vectors: {written.golden_frames:,} frames made of "
        f"{'a simulated drive' if written.simulated else recording}",
        *([f"Sequential alarm: {rule.support}", "Build with EMDD_SEQUENTIAL."] if rule else []),
        export.WHERE_THE_CORE_IS,
    )
