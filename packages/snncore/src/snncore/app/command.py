"""A command line: results on standard output, a user's mistake as one line on standard error."""

import atexit
import errno
import gc
import io
import json
import re
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup, TyperOption

from snncore.app.text import error_text, printable
from snncore.errors import InputError
from snncore.launch import this_launch

if TYPE_CHECKING:
    from snncore.app.page import Table

# Any other command would be done once for each of torchrun's ranks, into the same files.
SHARED_AMONG_RANKS = ("morphsnn train", "morphsnn sweep", "gen1c benchmark", "gen1c field")
FIRST_RANKS_START_S = 10
_HOST_IS_FULL = re.compile(r"DefaultCPUAllocator|std::bad_alloc|Cannot allocate memory")

Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace what is already saved in --out.")
]
Device = Annotated[str, typer.Option(help="cpu, cuda or cuda:N; auto is CUDA if there is one.")]
Json = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]


class _Commands(TyperGroup):
    def get_help_option(self, ctx: Any) -> TyperOption | None:
        """Typer would import pydantic to check a default of None, before a command's own help."""
        if option := super().get_help_option(ctx):
            option.default = False
        return option


def new_app(summary: str) -> typer.Typer:
    return typer.Typer(
        cls=_Commands,
        help=summary,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run(app: typer.Typer, name: str, arguments: Sequence[str] | None) -> NoReturn:
    if arguments is None:  # The process is ours alone.
        arguments = sys.argv[1:]
        # Or the imports, and then exit, would search all of torch's objects for garbage.
        gc.set_threshold(10_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a letter of some name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _require_shareable(name, arguments)
        with redirect_stdout(io.StringIO()) if this_launch().rank else nullcontext():
            status = app(arguments or ["--help"], prog_name=name, standalone_mode=False)
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')}; see --help", error.exit_code)
    except (InputError, OSError, MemoryError, RuntimeError) as error:
        shortage = _memory_shortage(error)
        if isinstance(error, RuntimeError) and not shortage:
            raise
        _fail(shortage or error, 1)
    sys.exit(status or 0)


def _memory_shortage(error: Exception) -> str | None:
    """What to say, if this is one of the ways in which libraries report a full memory."""
    on_host = isinstance(error, RuntimeError) and _HOST_IS_FULL.search(str(error))
    if on_host or isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return "the computer's memory is full; free some, or choose smaller sizes or fewer files"
    if type(error).__name__ == "OutOfMemoryError":  # By name, since torch is slow to import.
        return "the GPU's memory is full; free it, choose smaller sizes, or pass --device cpu"
    return None


def _require_shareable(name: str, arguments: Sequence[str]) -> None:
    if this_launch().size == 1 or not arguments or arguments[0].startswith("-"):
        return
    if (command := f"{name} {arguments[0]}") not in SHARED_AMONG_RANKS:
        raise InputError(f"{command} is not shared among processes; run it without torchrun")


def _fail(error: Exception | str, status: int) -> NoReturn:
    if this_launch().local_rank:
        # If this machine's first rank has the error too, it prints it, and torchrun ends the rest.
        time.sleep(FIRST_RANKS_START_S)
    print_error(error)
    sys.exit(status)


def print_error(error: Exception | str) -> None:
    typer.echo(f"Error: {printable(error_text(error))}", err=True)


def print_lines(*lines: str) -> None:
    typer.echo("".join(f"{printable(line)}\n" for line in lines), nl=False)


def print_json(*records: object) -> None:
    """A line of JSON each, with paths as text. Flushed, for a program that follows a stream."""
    encode = json.JSONEncoder(default=str).encode
    print("".join(f"{encode(each)}\n" for each in records), end="", flush=True)


def print_paths(paths: Mapping[str, object]) -> None:
    """Where a command left its files, each after its caption."""
    width = max(map(len, paths)) + 1
    print_lines(*(f"{caption + ':':{width}} {path}" for caption, path in paths.items()))


def print_captioned(table: "Table") -> None:
    """A page's table, under its caption and with an empty line after it."""
    print_lines(table.caption, "")
    print_table([table.header, *table.rows])
    print_lines("")


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Plain columns that are never cut or wrapped, so that a narrow terminal hides no digit."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    padded = ([name.ljust(first), *map(str.rjust, values, others)] for name, *values in cells)
    print_lines(*map("  ".join, padded))
