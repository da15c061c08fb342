"""The `morphsnn` command. It parses and prints; each command is one call in Python too."""

from collections.abc import Sequence
from typing import NoReturn

from morphsnn.cli import datasets, insight, unknown
from morphsnn.cli.commands import app
from snncore.app.command import run

for command in (unknown.ood, unknown.calibrate, insight.report, insight.sweep, datasets.download):
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    run(app, "morphsnn", arguments)
