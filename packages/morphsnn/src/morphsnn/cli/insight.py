"""The commands that look inside a run: `report` and `sweep`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import morphsnn
from morphsnn.cli.flags import settings_from, with_setting_flags
from morphsnn.cli.options import Cache, Config, Data, Manifest, PublicSet, Run
from snncore.app.command import Device, Json, Overwrite, print_json, print_lines, print_table
from snncore.errors import InputError


def report(
    run: Run,
    data: Data,
    out: Annotated[
        Path | None, Option(metavar="FILE.html", help="By default, report.html in RUN.")
    ] = None,
    beside: Annotated[
        list[Path] | None, Option(metavar="RUN", help="A run to compare with; may repeat.")
    ] = None,
    recording: Annotated[
        Path | None, Option(metavar="FILE", help="The recording or image to look at closely.")
    ] = None,
    unknown: Annotated[
        Path | None, Option(metavar="DIR", help="Unfamiliar inputs, to judge the detectors on.")
    ] = None,
    sweep: Annotated[
        Path | None, Option(metavar="DIR", help="The results of morphsnn sweep, to show too.")
    ] = None,
    samples: Annotated[
        int | None, Option(help="The most samples to use; by default 1,000, or fewer if slow.")
    ] = None,
    seed: Annotated[int, Option(help="Fixes the samples, the noise and the embedding.")] = 0,
    manifest: Manifest = None,
    dataset: PublicSet = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write one HTML page on a run: robustness, firing rates, graphs, feature maps and energy.

    If DATA has a test part, only that is used.
    """
    written = morphsnn.write_report(
        *(run, data, out),
        beside=beside or (),
        recording=recording,
        unknown=unknown,
        sweep=sweep,
        samples=samples,
        seed=seed,
        manifest=manifest,
        dataset=dataset,
        device=device,
        overwrite=overwrite,
    )
    if as_json:
        return print_json({"page": written.page, **written.findings.to_dict()})
    return print_lines(f"Saved {written.page}")


@with_setting_flags
def sweep(
    data: Data,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to keep the runs in.")],
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[=A,B,...]",
            help="nodes, diffusion-steps, top-k, trace-decay or graph-momentum, with the values "
            "to try; may repeat. By default all five.",
        ),
    ] = None,
    seeds: Annotated[
        str | None, Option(metavar="A,B,...", help="Train each value with each of these seeds.")
    ] = None,
    config: Config = None,
    manifest: Manifest = None,
    cache: Cache = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Train with one setting changed at a time, and judge each run on its validation part.

    The same command resumes a sweep that was stopped.
    """
    found = morphsnn.sweep(
        *(data, out, settings_from(config, flags)),
        vary=_varied(vary or []),
        seeds=_numbers(seeds, "--seeds") if seeds else (),
        manifest=manifest,
        cache=cache,
        device=device,
        overwrite=overwrite,
    )
    if as_json:
        return print_json({"sweep": out, **found.to_dict()})
    return print_table(found.rows())


def _varied(options: list[str]) -> dict[str, list[Any]]:
    varied: dict[str, list[Any]] = {}
    for option in options:
        name, _, values = option.partition("=")
        numbers = varied.setdefault(name.strip().lower().replace("-", "_"), [])
        numbers += _numbers(values, "--vary") if values else []
    return varied


def _numbers(text: str, option: str) -> list[Any]:
    try:
        return [int(each) if each.strip().isdigit() else float(each) for each in text.split(",")]
    except ValueError:
        raise InputError(f"{option} has {text!r}; give numbers with commas between them") from None
