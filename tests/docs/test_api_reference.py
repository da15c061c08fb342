"""docs/api matches the source, and leaves out nothing that is public or that the manual uses."""

import ast
from importlib import import_module

import pytest

from api_reference import Reference

PACKAGES = ("snncore", "morphsnn", "gen1c_mdd", "ssel_gnn")
CURE = "add it to tools/api_reference.toml, and run python tools/api_reference.py"


@pytest.fixture(scope="module")
def reference():
    return Reference()


def test_the_pages_are_up_to_date(reference):
    for path, text in reference.pages().items():
        assert path.read_text(encoding="utf-8") == text, "run python tools/api_reference.py"


@pytest.mark.parametrize("module", [*PACKAGES, "snncore.events"])
def test_every_public_name_is_listed(reference, module):
    public = {f"{module}.{name}" for name in import_module(module).__all__}
    assert not public - reference.listed(), CURE


def test_every_name_that_an_example_imports_is_listed(reference, pages):
    imported = {
        reference.find(f"{node.module}.{alias.name}").path
        for page in pages
        for block in page.blocks("python")
        for node in ast.walk(ast.parse(block))
        if isinstance(node, ast.ImportFrom) and node.module.startswith(PACKAGES)
        for alias in node.names
    }
    assert len(imported) > 30
    assert not imported - {reference.find(name).path for name in reference.listed()}, CURE
