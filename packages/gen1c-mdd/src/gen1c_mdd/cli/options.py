"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import gen1c_mdd
from snncore.errors import InputError

_DATA_HELP = "RVT folders, event files, or folders of either."
Data = Annotated[list[Path], Argument(metavar="DATA...", help=_DATA_HELP)]
Clean = Annotated[list[Path], Argument(metavar="CLEAN...", help=_DATA_HELP)]
OutFolder = Annotated[Path, Option(metavar="DIR", help="The folder to write into.")]
Width = Annotated[int | None, Option(help="The sensor's columns, for files that do not say.")]
Height = Annotated[int | None, Option(help="The sensor's rows, for files that do not say.")]
Downsample = Annotated[int, Option(help="Keep one pixel of each square with this side.")]
Window = Annotated[int, Option(help="Frames in one of MDD's decisions, at 20 a second.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
OwnHost = Annotated[
    str | None,
    Option(metavar="FILE.py:FUNCTION", help="A function that returns your own spiking network."),
]
Weights = Annotated[
    Path | None, Option(metavar="CHECKPOINT", help="Use the published detector's front end.")
]
HostWidth = Annotated[
    int | None, Option(help="Channels in the untrained host's first block.  [default: 64]")
]
Time = Annotated[
    Literal["independent", "recurrent"] | None,
    Option(help="Whether the front end's voltage carries over bins.  [default: independent]"),
]


def host_arguments(
    host: str | None,
    weights: Path | None = None,
    host_width: int | None = None,
    time: str | None = None,
    device: str = "auto",
) -> dict[str, Any]:
    """What `Monitor.fit`, `Monitor.load` and `run_benchmark` take for these options."""
    from snncore.devices import choose_device

    given: dict[str, Any] = {"host_width": host_width, "time": time}
    given = {name: value for name, value in given.items() if value is not None}
    if host is not None:
        if given or weights:
            raise InputError(
                "--host takes the place of --weights, --host-width and --time; omit them"
            )
        given = {"host": gen1c_mdd.load_host(host, device)}
    elif weights is not None:
        if host_width is not None:
            raise InputError(
                "the checkpoint of --weights has a width of its own; omit --host-width"
            )
        given = {"host": gen1c_mdd.import_published(weights, **given).to(choose_device(device))}
    return given | {"device": device}
