"""Whether torchrun started this process, and its place among the others."""

import os
import threading
import time
from typing import NamedTuple

# Noted before the slow imports: a torchrun that is killed during them leaves another parent.
_FIRST_PARENT = {os.getpid(): os.getppid()}


class Launch(NamedTuple):
    """The local rank and size count only the processes on this machine."""

    by_torchrun: bool = False
    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1


def this_launch() -> Launch:
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return Launch()
    names = "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"
    return Launch(True, *(int(os.environ[name]) for name in names))


def end_with_launcher() -> None:
    """The ranks of a torchrun that was killed would wait for it, or work on and keep their lock."""
    parent = _FIRST_PARENT.get(os.getpid(), os.getppid())  # A forked rank has not been noted.

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
