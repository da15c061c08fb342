"""Peak training memory, and the wait before the first step. Each figure is from a new process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import against, duration, print_table
from model_speed import TRAINING, label
from workloads import Workload

# Linux's high-water mark, which a child does not inherit as it does ru_maxrss.
MEMORY = """
import re, pathlib, torch._dynamo
from workloads import Workload
{imports}
def peak_mb():
    status = pathlib.Path("/proc/self/status").read_text()
    return int(re.search(r"VmHWM:\\s*(\\d+)", status)[1]) / 1024
before = peak_mb()
step = {workload!r}.{side}()
for _ in range(3):
    step()
print(peak_mb() - before)
"""

FIRST_STEP = """
import time
from workloads import Workload
Workload().{side}()()
print(time.time())
"""


def run_python(code: str, **environment: str) -> float:
    command = [sys.executable, "-c", code]
    settings = {"cwd": Path(__file__).parent, "env": os.environ | environment}
    return float(subprocess.check_output(command, text=True, **settings).split()[-1])


def memory_row(workload: Workload) -> list[str]:
    ours, peer = (
        run_python(MEMORY.format(workload=workload, side=side, imports=imports))
        for side, imports in (("ours", ""), ("peer", "import direct_morphsnn"))
    )
    share = against(ours / peer, 0.5, at_most=True)
    return [label(workload), f"{ours:,.0f} MB", f"{peer:,.0f} MB", share]


def first_step_s(side: str, **environment: str) -> float:
    start = time.time()
    return run_python(FIRST_STEP.format(side=side), **environment) - start


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (first_step_s("ours", NUMBA_CACHE_DIR=cache) for _ in range(6))
    peer = statistics.median(first_step_s("peer") for _ in range(3))
    print_table(
        "From starting Python to the end of the first training step, DVS-Gesture model",
        ["Run", "Time", "Target"],
        [
            ["morphsnn, compiling its kernels", duration(cold), "30 s"],
            ["morphsnn, from then on", duration(statistics.median(warm)), "3 s"],
            ["SpikingJelly", duration(peer), ""],
        ],
    )
    if sys.platform == "linux":
        print_table(
            "Peak training memory above imports (ours includes loading Numba)",
            ["Model", "morphsnn", "SpikingJelly", "Share"],
            map(memory_row, TRAINING),
        )
