"""The `gen1c` command. It parses and prints; each command is one call in Python too."""

from collections.abc import Sequence
from typing import NoReturn

from gen1c_mdd.cli.commands import app
from gen1c_mdd.cli.export import export_c
from gen1c_mdd.cli.field import field
from gen1c_mdd.cli.stream import stream
from snncore.app.command import run

app.command()(field)
app.command("export-c")(export_c)
app.command()(stream)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command with these arguments, or else the process's own, and exit."""
    run(app, "gen1c", arguments)
