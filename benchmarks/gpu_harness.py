"""Timing on a GPU. Races compile side by side in processes, and are then timed one at a time."""

import multiprocessing
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from threading import Barrier, Lock

import torch

from harness import race

Contenders = Mapping[str, Callable[[], object]]
CALLS = 4  # between waits for the GPU; also enough to record a replayed step


def race_each(races: Sequence[Callable[[], Contenders]]) -> list[dict[str, float]]:
    """Median seconds per call, for the contenders that each function makes."""
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "4")
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(len(races), context) as pool:
        ready, turn = manager.Barrier(len(races)), manager.Lock()
        results = [pool.submit(_race, make, ready, turn) for make in races]
        return [result.result() for result in results]


def _race(make: Callable[[], Contenders], ready: Barrier, turn: Lock) -> dict[str, float]:
    try:
        runs = {name: _waited(run) for name, run in make().items()}
        for run in runs.values():
            run()
    finally:
        ready.wait()
    with turn:
        times = race(runs, rounds=3, turn_s=0.1, warm_ups=0)
    return {name: seconds / CALLS for name, seconds in times.items()}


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
