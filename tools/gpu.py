"""Run the tests that use a GPU, and then its benchmark, from the source tree.

This installs nothing. It needs torch 2.11 or later with CUDA, the packages' dependencies,
torchvision, pytest, Hypothesis and SpikingJelly.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
# The files with a test whose name or `device` is "cuda".
TESTS = [
    "contract/test_contract.py",
    "end_to_end/test_torchrun_training.py",
    "gen1c_mdd/test_cuda_monitor.py",
    "gen1c_mdd/test_descriptors.py",
    "gen1c_mdd/test_front_end.py",
    "gen1c_mdd/test_golden_descriptors.py",
    "morphsnn/model/test_against_direct.py",
    "morphsnn/test_cuda_workflows.py",
    "morphsnn/test_published.py",
    "snncore/kernels/test_fused_against_plain.py",
    "ssel_gnn/test_cuda_fits.py",
]


def run_tests(file: str) -> bool:
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "cuda"]
    # The machine's own releases of the dependencies may deprecate things in one another.
    command += ["--tb=short", "-W", "default::DeprecationWarning", "-W", "default::FutureWarning"]
    done = subprocess.run(
        [*command, f"tests/{file}"],
        env=os.environ | {"OMP_NUM_THREADS": "2"},  # The files run side by side.
        capture_output=True,
        text=True,
        check=False,
    )
    output = done.stdout + done.stderr if done.returncode else done.stdout.splitlines()[-1]
    print(f"{file}: {output}", flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["tests", "benchmark"])
    only, start = parser.parse_args().only, time.monotonic()
    os.chdir(ROOT)
    paths = [*map(str, ROOT.glob("packages/*/src")), os.environ.get("PYTHONPATH", "")]
    os.environ |= {"PYTHONPATH": os.pathsep.join(paths), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    import torch

    if not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} finds no CUDA device; run this on a machine with one")
    passed = []
    if only != "benchmark":
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            passed += pool.map(run_tests, TESTS)
    if only != "tests":
        passed.append(subprocess.call([sys.executable, "benchmarks/run.py", "gpu"]) == 0)
    print(f"\n{'Passed' if all(passed) else 'FAILED'} in {time.monotonic() - start:.0f} s")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
