"""The `download` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import morphsnn
from morphsnn.data.public.catalog import DATASETS
from snncore.app.command import Json, print_json, print_lines


def download(
    name: Annotated[str, Argument(metavar="NAME", help=f"One of {', '.join(DATASETS)}.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to keep it in.")],
    as_json: Json = False,
) -> None:
    """Fetch a public data set through tonic or torchvision, unless DIR holds it already."""
    folder = morphsnn.download(name, out)
    if as_json:
        print_json({"dataset": name, "folder": folder})
    else:
        print_lines(f'Train on it with: morphsnn train "{folder}" --dataset {name} --out RUN')
