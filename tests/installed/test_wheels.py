"""What a wheel installs, and that a git URL installs the same."""

from importlib import metadata

import pytest

from bare import PACKAGES, ROOT, BareEnvironment, dependencies, module_of, with_core

IMPORT_ALL = """
import importlib, sys
for name in sys.argv[1:]:
    importlib.import_module(name)
"""
# The first two serve the other packages, which bring the extra `app`. Triton is never required,
# and `export` imports the graph only once it has found its extra.
NOT_IMPORTED = ("snncore.app", "snncore.separation", ".kernels.cuda", ".onnx_graph", ".__main__")


def files_in(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.is_file()}


def contents(environment, package):
    """Its files, its metadata with its requirements, and its commands."""
    (found,) = metadata.distributions(name=package, path=[str(environment.site)])
    described = [found.read_text(name) for name in ("METADATA", "entry_points.txt")]
    return files_in(environment.site / module_of(package)), described


@pytest.mark.parametrize("package", PACKAGES)
def test_only_the_declared_dependencies_are_there(installed, package):
    environment = installed(package)
    code = "from importlib.metadata import distributions as d; print(*(e.name for e in d()))"
    assert set(environment.python(code).split()) == {*dependencies(package), *with_core(package)}
    for module in ("pytest", "faery"):
        failed = environment.run("python", "-c", f"import {module}", status=1)
        assert "ModuleNotFoundError" in failed.stderr


@pytest.mark.parametrize("package", PACKAGES)
def test_the_wheel_has_every_source_file_and_they_import(installed, package):
    environment, module = installed(package), module_of(package)
    files = files_in(environment.site / module)
    assert files == files_in(ROOT / "packages" / package / "src" / module)
    paths = sorted(path.with_suffix("") for path in files if path.suffix == ".py")
    names = [".".join([module, *path.parts]).removesuffix(".__init__") for path in paths]
    wanted = [name for name in names if not any(part in name for part in NOT_IMPORTED)]
    environment.python(IMPORT_ALL, *wanted)


def test_git_urls_install_what_the_wheels_do(installed, git_urls, tmp_path):
    environment = BareEnvironment(tmp_path, PACKAGES, git_urls.values())
    for package in PACKAGES:
        assert contents(environment, package) == contents(installed(package), package)
    for command in ("gen1c", "morphsnn", "ssel"):
        assert "demo" in environment.run(command, "--help").stdout
