"""Whether torchrun started this process, and its place among the others."""

import os
from typing import NamedTuple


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
