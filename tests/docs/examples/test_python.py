"""Each page's Python blocks run in order, in a folder of tiny files, with smaller settings."""

import ast
import builtins
import inspect
import pkgutil
import shutil
from functools import wraps
from pathlib import Path

import pytest

from morphsnn import onnx_export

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


def smaller(page, settings):
    """By function, the arguments that take the place of an example's own."""
    small_drive = {"frames": 24, "width": 32, "height": 24}
    simulated = {"clean": "drives"} if page.name == "packages/gen1c-mdd/README.md" else {}
    return {
        "morphsnn.train": {"settings": settings},
        "morphsnn.sweep": {"settings": settings, "seeds": [0]},
        "morphsnn.export_onnx": {"run": "runs/first"},
        "gen1c_mdd.FrontEnd.__init__": {"width": 2},
        "gen1c_mdd.Monitor.fit": {"window": 8, **simulated},
        "gen1c_mdd.simulate_drive": {"width": 32, "height": 24},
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
    # Tracing and drawing would take most of the time. `files` has traced that run once.
    monkeypatch.setattr(onnx_export, "_traced", lambda *_: (files / "model.onnx").read_bytes())
    monkeypatch.setattr("snncore.app.page._image", lambda *_: "")
    for path, fixed in smaller(page, tiny_settings).items():
        parent, _, name = path.rpartition(".")
        owner = pkgutil.resolve_name(parent)
        changed = with_arguments(getattr(owner, name), fixed)
        if inspect.ismodule(owner):  # `setattr` would leave a lazy name behind, bound for good.
            monkeypatch.setitem(vars(owner), name, changed)
        else:
            monkeypatch.setattr(owner, name, changed)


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
        pytest.skip(f"{page.name} was not run, as {NOT_RUN[page.name]}; its names and calls fit")
    names = dict(yours.get(page.name, {}))
    for block in page.blocks("python"):
        exec(compile(block, page.path, "exec"), names)
