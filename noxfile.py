"""Development tasks. `python tools/run.py SESSION` runs one with nothing installed beforehand."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import nox

ROOT = Path(__file__).parent
PACKAGES = sorted(path.parent for path in ROOT.glob("packages/*/pyproject.toml"))
# torch takes gigabytes, so all sessions share one environment.
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
# The taps are tested against two versions, which cannot share an environment.
OLD_SPIKINGJELLY = ENVIRONMENT / "spikingjelly-0.0.0.0.14"
FIRMWARE_TOOLS = (
    *("arm-none-eabi-gcc", "cc", "c++", "clang", "llvm-symbolizer"),
    *("cmake", "make", "qemu-system-arm"),
)
# Files go to the workers in their order, which puts the long ones, in tests/contract, first.
WORKERS = ("--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder")
# Workers and sessions share the cores, so their idle threads must sleep and not spin.
SHARING_CORES = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"}
# nox itself heeds this flag only in environments that it made.
INSTALLS = "--no-install" not in sys.argv

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "typecheck", "tests", "build"]


def prepare(
    session: nox.Session, *groups: str, packages: bool = True, options: Sequence[str] = ()
) -> None:
    """Bring the shared environment up to date. `--no-install` skips this."""
    if not INSTALLS:
        return
    if not Path(PYTHON).exists():
        session.run(sys.executable, "-m", "venv", str(ENVIRONMENT))
    wanted = list(nox.project.dependency_groups(nox.project.load_toml("pyproject.toml"), *groups))
    if packages:
        # Older pips take snncore from its path only if that path has no extras.
        extras = {"morphsnn": "[formats,onnx]"}
        wanted += [f"--editable={path}{extras.get(path.name, '')}" for path in PACKAGES]
    pip = [PYTHON, "-m", "pip", "install", "--quiet", *options]
    session.run_install(*pip, *dict.fromkeys(wanted))
    if "tests" in groups and not OLD_SPIKINGJELLY.is_dir():
        target = ["--no-deps", "--target", str(OLD_SPIKINGJELLY), "spikingjelly==0.0.0.0.14"]
        session.run_install(*pip, *target)


def pytest(session: nox.Session, *arguments: str, **env: str) -> None:
    command = [PYTHON, "-m", "pytest", *WORKERS, *arguments, *session.posargs]
    session.run(*command, env=SHARING_CORES | env)


@nox.session
def install(session: nox.Session) -> None:
    """Install every session's Python packages at once. Further arguments go to pip."""
    groups = nox.project.load_toml("pyproject.toml")["dependency-groups"]
    prepare(session, *groups, options=session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Those that need real recordings look in SNN_DATA, and skip without them."""
    prepare(session, "tests")
    pytest(session, "--ignore=tests/firmware")


@nox.session
def firmware(session: nox.Session) -> None:
    """Build the five boards' images, test them in emulators, and print what they take."""
    if missing := [name for name in FIRMWARE_TOOLS if not shutil.which(name)]:
        session.error(f"{', '.join(missing)}: not on the PATH; see docs/development.md")
    prepare(session, "firmware")
    if INSTALLS:
        session.run_install(PYTHON, "tools/chip_emulators.py")
    work = ROOT / "build" / "firmware"
    shutil.rmtree(work, ignore_errors=True)
    golden, images = work / "golden", work / "images"
    shared = {"EMDD_GOLDEN": str(golden), "EMDD_IMAGES": str(images)}
    session.run(PYTHON, "tools/golden_vectors.py", "--out", golden, env=SHARING_CORES)
    session.run(PYTHON, "tools/firmware_footprint.py", golden / "export", "--out", images)
    session.run(PYTHON, "benchmarks/firmware_cycles.py", env=shared)
    session.run(PYTHON, "benchmarks/firmware_sequential.py", env=shared)
    pytest(session, "tests/firmware", **shared)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style and formatting of all code, and the directions of imports."""
    prepare(session, "lint", packages=False)
    session.run(PYTHON, "-m", "ruff", "check")
    session.run(PYTHON, "-m", "ruff", "format", "--check")
    sources = {"PYTHONPATH": os.pathsep.join(str(package / "src") for package in PACKAGES)}
    session.run(Path(PYTHON).with_name("lint-imports"), "--no-cache", env=sources)


@nox.session
def typecheck(session: nox.Session) -> None:
    """Check the types of the packages' source."""
    prepare(session, "typecheck")
    session.run(PYTHON, "-m", "mypy")


@nox.session
def demo(session: nox.Session) -> None:
    """Run each package's demo on simulated recordings. Each writes a page of plots."""
    prepare(session)
    for package in ("morphsnn", "gen1c_mdd", "ssel_gnn"):
        session.run(PYTHON, "-m", package, "demo", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Measure speed and memory beside SpikingJelly, tonic and plain PyTorch."""
    prepare(session, "peers")
    session.run(PYTHON, "benchmarks/run.py", *session.posargs)


@nox.session
def gpu(session: nox.Session) -> None:
    """Run the tests that use a CUDA device, and its benchmark."""
    prepare(session, "tests")
    session.run(PYTHON, "tools/gpu.py", *session.posargs)


@nox.session
def build(session: nox.Session) -> None:
    """Build each package's source archive and wheel into dist/, then install and try each alone."""
    prepare(session, "build")
    shutil.rmtree(ROOT / "dist", ignore_errors=True)
    for package in PACKAGES:
        with session.chdir(package):
            session.run(PYTHON, "-m", "deptry", "src", silent=True)
        outputs = ["--no-isolation", "--outdir", "dist"]
        session.run(PYTHON, "-m", "build", *outputs, str(package), silent=True)
    pytest(session, "tests/installed")
