"""The `morphsnn` command. It parses and prints; each command is one call in Python too."""

import io
import sys
from collections.abc import Sequence
from typing import NoReturn

import typer

from morphsnn.cli.commands import app
from morphsnn.cli.output import print_error
from snncore.errors import InputError


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a letter of some name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = app(arguments or ["--help"], prog_name="morphsnn", standalone_mode=False)
    except typer.TyperException as error:
        print_error(f"{error.format_message().rstrip('.')}; see --help")
        status = error.exit_code
    except (InputError, OSError) as error:
        print_error(error)
        status = 1
    sys.exit(status or 0)
