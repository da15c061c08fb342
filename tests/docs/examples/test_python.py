"""Each page's Python blocks run in order, in a folder of tiny files, with smaller settings."""

import ast
import builtins
import inspect
import pkgutil
import shutil
from functools import wraps
from pathlib import Path

import pytest

NOT_RUN = {"docs/firmware-protocol.md": "it needs a board"}
# Files that other pages read, and that these make for themselves.
MAKES = {
    "docs/monitor.md": ["camera.monitor"],
    "docs/drives.md": ["drives"],
    "docs/training.md": ["runs", "model.onnx"],
    "packages/morphsnn/README.md": ["runs"],
}
# What a placeholder stands for on a page.
STANDS_FOR = {"docs/benchmark.md": {"DATA": "drives"}, "docs/many-devices.md": {"DATA": "data"}}


def is_tested(page):
    return page.blocks("python")


def smaller(settings):
    """By function, the arguments that take the place of an example's own."""
    small_drive = {"frames": 24, "width": 32, "height": 24}
    return {
        "morphsnn.train": {"settings": settings},
        "morphsnn.sweep": {"settings": settings, "seeds": [0]},
        "gen1c_mdd.FrontEnd.__init__": {"width": 2},
        "gen1c_mdd.Monitor.fit": {"window": 8},
        "gen1c_mdd.simulate_drive": {**small_drive, "frames": 64},
        "gen1c_mdd.drives.simulate_drive": small_drive,
        "gen1c_mdd.drives.write_drives": {**small_drive, "recordings": 1},
        "gen1c_mdd.benchmark.run_benchmark": {"protocol": "split", "window": 8},
        "gen1c_mdd.field.run_field_benchmark": {"rounds": 1, "fault_frames": 8},
        "ssel_gnn.SSELClassifier.__init__": {"epochs": 2},
        "ssel_gnn.report.run_attacks": {"epochs": 2, "levels": [0.5], "jobs": 1},
    }


def with_arguments(function, fixed):
    @wraps(function)
    def call(*positional, **named):
        given = inspect.signature(function).bind(*positional, **named)
        given.arguments.update(fixed)
        return function(*given.args, **given.kwargs)

    return call


@pytest.fixture
def folder(page, files, tiny_settings, tmp_path, monkeypatch):
    made = shutil.ignore_patterns(*MAKES.get(page.name, ()))
    shutil.copytree(files, tmp_path, ignore=made, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for placeholder, name in STANDS_FOR.get(page.name, {}).items():
        Path(name).rename(placeholder)
    for path, fixed in smaller(tiny_settings).items():
        parent, _, name = path.rpartition(".")
        owner = pkgutil.resolve_name(parent)
        # On a package, this must not leave the lazy import behind as an attribute.
        put = monkeypatch.setitem if inspect.ismodule(owner) else monkeypatch.setattr
        where = vars(owner) if inspect.ismodule(owner) else owner
        put(where, name, with_arguments(getattr(owner, name), fixed))


def resolve(source, filename):
    """Run only the imports. Every name must be defined, and calls must fit what was imported."""
    tree, imported = ast.parse(source), {}
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    exec(compile(ast.Module(imports, []), filename, "exec"), imported)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    assert {name.id for name in names} <= {*imported, *stored, *vars(builtins)}
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[0] in imported:
            signature = inspect.signature(eval(ast.unparse(call.func), imported))
            signature.bind(*call.args, **{each.arg: each for each in call.keywords})


@pytest.mark.usefixtures("folder")
def test_examples_run(page, yours):
    if page.name in NOT_RUN:
        resolve("".join(page.blocks("python")), page.path)
        pytest.skip(f"{page.name}: names and calls were checked, but {NOT_RUN[page.name]} to run")
    for block in page.blocks("python"):
        exec(compile(block, page.path, "exec"), yours)
