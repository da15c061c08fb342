"""The things that the breadth benchmark times, and how each is measured. Linux with glibc only."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from numba.core import event

MODULES = {"morphsnn": "morphsnn", "gen1c": "gen1c_mdd", "ssel": "ssel_gnn"}
ENOUGH_S, MOST_RUNS = 0.3, 5

# A child inherits its parent's ru_maxrss, so a small process starts the one that is measured.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
wall_s, cpu_s = time.perf_counter() - start, used.ru_utime + used.ru_stime
print("\\n", os.waitstatus_to_exitcode(status), wall_s, cpu_s, used.ru_maxrss * 1024 / 1e6)
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


@dataclass(frozen=True)
class Call:
    """A call in this process, which counts `times` times. Its memory is what it adds."""

    run: Callable[[], object]
    words: str = ""
    times: float = 1

    def cost(self) -> Cost:
        wall_s, cpu_s, peak_mb = _best(self._once)
        return Cost(wall_s * self.times, cpu_s * self.times, peak_mb)

    def _once(self, first: bool) -> Cost | None:
        if first:  # Memory that was freed but kept would hide what the call needs.
            ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
        before_mb, modules = _peak_mb(), len(sys.modules)
        with event.install_recorder("numba:compiler_lock") as kernels_loaded:
            wall_s, cpu_s = time.perf_counter(), time.process_time()
            self.run()
            wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
        if first and (kernels_loaded.buffer or len(sys.modules) > modules):
            return None
        return Cost(wall_s, cpu_s, _peak_mb() - before_mb)


class Command:
    """A command line, run in a new process and an empty folder. Each {} takes one of `values`."""

    def __init__(
        self,
        line: str,
        *values: object,
        status: Sequence[int] = (0,),
        cold: bool = False,
        beside: Callable[[], AbstractContextManager[Sequence[str]]] = lambda: nullcontext(()),
    ) -> None:
        """A value may be a list. `beside` runs something meanwhile, and gives more arguments."""
        self.status, self.cold, self.beside = status, cold, beside
        program, *words = line.split()
        self.arguments, remaining = ["-m", MODULES[program]], iter(values)
        for word in words:
            value = next(remaining) if word == "{}" else word
            self.arguments += map(str, value if isinstance(value, list) else [value])

    def cost(self) -> Cost:
        with self.beside() as more:
            return _best(lambda first: self._once(more, first))

    def _once(self, more: Sequence[str], first: bool) -> Cost | None:
        cost, output = run_python([*self.arguments, *more], self.status, self.cold)
        return None if first and not self.cold and "[cache] data saved" in output else cost


@dataclass(frozen=True)
class Imports:
    """A new interpreter that imports these modules, and does nothing else."""

    modules: str

    @property
    def words(self) -> str:
        return f"import {self.modules}"

    def cost(self) -> Cost:
        return _import_cost(self.words)


@dataclass(frozen=True)
class Trial:
    """One row: what the input is, our job, and the jobs that add up to its yardstick."""

    input: str
    ours: Call | Command
    yardstick: Sequence[Call | Imports]


def run_python(
    arguments: Sequence[str], status: Sequence[int] = (0,), cold: bool = False
) -> tuple[Cost, str]:
    """The cost and the standard output. The peak is that of the largest process."""
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with tempfile.TemporaryDirectory() as folder:
        if cold:
            environment["NUMBA_CACHE_DIR"] = f"{folder}/numba"
        command = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, *arguments]
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=True
        )
    output, _, last_line = done.stdout.rstrip().rpartition("\n")
    found, *figures = last_line.split()
    if int(found) not in status:
        raise RuntimeError(f"exit status {found}: {done.stderr[-1000:]}")
    return Cost(*map(float, figures)), output


@cache
def _import_cost(statement: str) -> Cost:
    return _best(lambda _: run_python(["-W", "ignore", "-c", statement])[0])


def _best(once: Callable[[bool], Cost | None]) -> Cost:
    """The least times of a few runs, and the memory of the first. A warm-up gives None."""
    costs = [once(True) or once(True) or once(False)]
    while sum(each.wall_s for each in costs) < ENOUGH_S and len(costs) < MOST_RUNS:
        costs.append(once(False))
    walls, cpus, peaks = zip(*costs, strict=True)
    return Cost(min(walls), min(cpus), peaks[0])


def _peak_mb() -> float:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
