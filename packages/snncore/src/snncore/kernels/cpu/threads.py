"""Sharing a kernel's tasks among as many threads as torch uses."""

import ctypes
import os
import threading
from typing import Any

import numba
import torch

from snncore.kernels.cpu.tasks import ROOM_BYTES, Task, compile_task, run_alone, run_shared

# Below this many elements for each, another thread costs more than it saves.
MIN_ELEMENTS_PER_THREAD = 1 << 15

# Where Numba finds no OpenMP, its own pool aborts if two threads enter it at once.
_pool_lock = threading.Lock()
_Room = ctypes.c_char * ROOM_BYTES


def _start_pool() -> int:
    """Start Numba's threads, and return the process that owns them."""
    # With OpenMP, Numba and torch share one pool, and starting it overwrites torch's setting.
    threads = torch.get_num_threads()
    numba.get_num_threads()
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
    return os.getpid()


_pool_owner = _start_pool()


def _team_size() -> int:
    return min(torch.get_num_threads(), int(numba.config.NUMBA_NUM_THREADS))


def thread_count(tasks: int, elements: int) -> int:
    if os.getpid() != _pool_owner:
        return 1  # Threads do not survive a fork.
    return max(1, min(_team_size(), tasks, elements // MIN_ELEMENTS_PER_THREAD))


def threaded(task: Task) -> Task:
    """Turn `task(job, extra, index, thread)` into `run(job, extra, tasks, threads)`.

    `job` and `extra` are numbers or tuples of them. The tasks never depend on the number of
    threads, so neither do the results.
    """
    stage = compile_task(task)

    def run(job: Any, extra: Any, tasks: int, threads: int) -> None:
        memory = _Room()
        room = ctypes.addressof(memory)
        entry = stage(job, extra, room)
        if threads == 1:
            run_alone(entry, room, tasks)
            return
        with _pool_lock:
            # The whole of torch's team: OpenMP would stop and restart threads for another size.
            before = numba.get_num_threads()
            numba.set_num_threads(_team_size())
            run_shared(entry, room, tasks, threads)
            numba.set_num_threads(before)

    return run
