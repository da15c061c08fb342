"""Calls spread over processes that never outlive this one. Workers import this before torch."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import contextmanager
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import wait
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

from snncore.errors import InputError

Result = TypeVar("Result")
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")}


def as_finished(calls: Sequence[Callable[[], Result]], jobs: int) -> Generator[Result, None, None]:
    """Each call's result. One job stays in this process. Closing the generator ends the workers."""
    if (jobs := min(jobs, len(calls))) <= 1:
        yield from (call() for call in calls)
        return
    theirs, ours = Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, initializer=_end_with, initargs=(theirs,), env=ONE_THREAD)
    with pool, theirs, ours:  # The pipe closes first, so the pool waits for no call.
        try:
            with _interrupts_held():
                futures = [pool.submit(call) for call in calls]
            for future in as_completed(futures):
                yield future.result()
        except BrokenExecutor as error:
            raise InputError(
                "a worker process was killed, perhaps for lack of memory; run again to resume, "
                "without --overwrite and with fewer --jobs"
            ) from error


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes that start here never see Ctrl-C, at which each would print a traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Starting it would let the signal through again.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _end_with(pipe: Any) -> None:
    """The system closes the pipe's other end however the parent dies."""

    def watch() -> None:
        wait([pipe])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
