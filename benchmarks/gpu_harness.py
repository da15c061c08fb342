"""Timing on a GPU. Races compile side by side in processes, and are then timed one at a time."""

import gc
import math
import multiprocessing
import os
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from threading import Barrier, Lock

import torch

from harness import race
from morphsnn.training.replay import PLAIN_STEPS

Contenders = Mapping[str, Callable[[], object]]
CALLS = 4  # between waits for the GPU


def race_each(races: Sequence[Callable[[], Contenders]]) -> list[dict[str, float]]:
    """Median seconds per call, for the contenders that each function makes. NaN if one fails."""
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "4")
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(len(races), context) as pool:
        ready, turn = manager.Barrier(len(races)), manager.Lock()
        results = [pool.submit(_race, make, ready, turn) for make in races]
        return [result.result() for result in results]


def _race(make: Callable[[], Contenders], ready: Barrier, turn: Lock) -> dict[str, float]:
    try:
        runs = make()
        times = dict.fromkeys(runs, math.nan)
        # No step is recorded yet: all races' graphs together would not fit in the GPU's memory.
        runs = _working(runs, PLAIN_STEPS)
    finally:
        ready.wait()
    with turn:
        runs = {name: _waited(run) for name, run in _working(runs, 1).items()}
        timed = race(runs, rounds=3, turn_s=0.1, warm_ups=1)
        del runs
        _free_memory()
    return times | {name: seconds / CALLS for name, seconds in timed.items()}


def _working(runs: Contenders, calls: int) -> Contenders:
    working = {}
    for name, run in runs.items():
        try:
            for _ in range(calls):
                run()
            working[name] = run
        except Exception:
            print(f"{name} failed:\n{traceback.format_exc(-8)}", file=sys.stderr, flush=True)
        _free_memory()
    return working


def _free_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()


def _waited(run: Callable[[], object]) -> Callable[[], None]:
    def several() -> None:
        for _ in range(CALLS):
            run()
        torch.cuda.synchronize()

    return several


def kernel_seconds(run: Callable[[], object]) -> float:
    """The time that the GPU works in one call: what would be left if launches cost nothing."""
    run()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        run()
        torch.cuda.synchronize()
    return sum(event.self_device_time_total for event in profile.key_averages()) / 1e6
