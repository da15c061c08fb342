"""Environments that hold a wheel's declared dependencies and nothing else.

Installing torch into each would take minutes and gigabytes, so the dependencies are links into the
environment that runs the tests. pip installs our own packages, and checks their requirements.
"""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from collections import defaultdict
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[3]
PACKAGES = sorted(path.parent.name for path in ROOT.glob("packages/*/pyproject.toml"))
WARNINGS = "error,ignore:`torch.jit.script` is deprecated,ignore:invalid escape sequence"


def module_of(package):
    return package.replace("-", "_")


def with_core(package):
    return sorted({"snncore", package})


def wheel(package):
    found = list(ROOT.glob(f"dist/{module_of(package)}-*.whl"))
    assert len(found) == 1, f"dist/ needs one wheel of {package}; `nox -s build` runs these tests"
    return found[0]


def distribution(name):
    if name not in PACKAGES:
        return metadata.distribution(name)
    (info,) = (each for each in zipfile.Path(wheel(name)).iterdir() if each.suffix == ".dist-info")
    return metadata.PathDistribution(info)


def dependencies(*packages):
    """Others' distributions that the packages' wheels require, directly or not."""
    seen, waiting = set(), {(package, "") for package in packages}
    while waiting:
        name, extra = entry = waiting.pop()
        seen.add(entry)
        for wanted in map(Requirement, distribution(name).requires or ()):
            if not wanted.marker or wanted.marker.evaluate({"extra": extra}):
                waiting |= {(wanted.name, each) for each in ("", *wanted.extras)} - seen
    return {distribution(name).name for name, _ in seen if name not in PACKAGES}


@cache
def owners():
    """For each file and folder in this environment's site-packages, who has files there."""
    found = defaultdict(set)
    for each in metadata.distributions(path=[sysconfig.get_path("platlib")]):
        record = (line.split(",")[0].split("/") for line in each.read_text("RECORD").splitlines())
        files = [parts for parts in record if parts[0] != ".." and "__pycache__" not in parts]
        name = each.name
        for path in {tuple(parts[: end + 1]) for parts in files for end in range(len(parts))}:
            found[path].add(name)
    return found


def paths_of(names):
    """The fewest paths that cover these distributions' files, and no other's."""
    theirs = {path for path, owned_by in owners().items() if owned_by <= names}
    return [Path(*path) for path in theirs if path[:-1] not in theirs]


class BareEnvironment:
    """Its programs start in `folder`, outside the checkout."""

    def __init__(self, folder, packages, sources):
        self.folder, prefix = folder, folder / "env"
        venv.create(prefix, symlinks=True)
        self.scripts, self.site = (
            Path(sysconfig.get_path(name, "venv", {"base": prefix, "platbase": prefix}))
            for name in ("scripts", "platlib")
        )
        for path in paths_of(dependencies(*packages)):
            (self.site / path).parent.mkdir(parents=True, exist_ok=True)
            (self.site / path).symlink_to(sysconfig.get_path("platlib") / path)
        pip = [sys.executable, "-m", "pip", "--python", self.scripts / "python"]
        self._run([*pip, "install", "--no-compile", *sources])

    def run(self, program, *arguments, status=0):
        return self._run([self.scripts / program, *arguments], status, PYTHONWARNINGS=WARNINGS)

    def python(self, code, *arguments):
        return self.run("python", "-c", code, *arguments).stdout

    def _run(self, command, status=0, **settings):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": "", **settings},
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done
