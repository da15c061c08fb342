import subprocess
from functools import cache

import pytest

from bare import PACKAGES, ROOT, BareEnvironment, wheel, with_core


@pytest.fixture(scope="session")
def git_urls(tmp_path_factory):
    """By package, into a new repository of the working tree: like a wheel, it has today's edits."""
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}"]
    git += ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    subprocess.run([*git, "add", "packages", "pyproject.toml", ".gitignore"], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "--quiet", "--no-verify", "--message=Tree"], check=True)
    return {each: f"git+{folder.as_uri()}#subdirectory=packages/{each}" for each in PACKAGES}


@pytest.fixture(scope="session")
def installed(tmp_path_factory, git_urls):
    """By package, an environment that has it with no extras, from its wheel or its git URL."""

    @cache
    def environment(package, from_git):
        wanted = with_core(package)
        sources = map(git_urls.get, wanted) if from_git else ["--no-index", *map(wheel, wanted)]
        return BareEnvironment(tmp_path_factory.mktemp(package), [package], sources)

    return lambda package, from_git=False: environment(package, from_git)
