"""The `ssel` command. It parses and prints; each command is one call in Python too."""

import os
import signal
import warnings
from collections.abc import Sequence
from typing import NoReturn

from snncore.app.command import run
from ssel_gnn.cli.commands import app

# Importing PyG sets this off, and a user can do nothing about it.
PYG_WARNING = "`torch.jit.script` is deprecated"


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    warnings.filterwarnings("ignore", PYG_WARNING)
    if arguments is None:  # The process is ours alone.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # For the processes that it starts; the second is of locks that a kill left to clean up.
        os.environ.setdefault("PYTHONWARNINGS", f"ignore:{PYG_WARNING},ignore:resource_tracker")
    run(app, "ssel", arguments)
