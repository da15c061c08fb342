"""The manual's commands are parsed, and not run. Those of other tools, as `pio`, are left alone."""

import argparse
import ast
import re
import shlex
import tomllib
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
import typer
from typer._click.exceptions import MissingParameter

from morphsnn import Settings, read_settings

ROOT = Path(__file__).parents[2]
PROGRAMS = {"morphsnn": "morphsnn", "gen1c": "gen1c_mdd", "ssel": "ssel_gnn"}
KINDS_OF_FILE = ("morphsnn classifier", "morphsnn checkpoint", "gen1c monitor", "ssel classifier")


def commands(page):
    """Each command, and whether it must be whole: within a sentence, it may lack arguments."""
    for block in page.blocks("", "sh"):
        yield from ((line, True) for line in block.replace("\\\n", " ").splitlines())
    for span in page.spans:
        if span.type == "code_inline" and span.content not in KINDS_OF_FILE:
            yield span.content, False


def check(line, whole):
    line = re.sub(r"^(\s*[A-Z_]+=\S+\s)+", "", line)
    if not re.match(rf"({'|'.join(PROGRAMS)}|torchrun|python|nox|pip) +\S", line):
        return
    match shlex.split(line, comments=True):
        case [program, *arguments] if program in PROGRAMS:
            check_ours(PROGRAMS[program], arguments, whole)
        case ["python", "-m", module, *arguments] if module in PROGRAMS.values():
            check_ours(module, arguments, whole)
        case ["torchrun", *arguments]:
            launch = import_module("torch.distributed.run").parse_args(arguments)
            check_ours(launch.training_script, launch.training_script_args, whole)
        case ["python", "tools/run.py", *arguments] | ["nox", "-s", *arguments]:
            check_session(*arguments)
        case ["python", script, *arguments] if script.endswith(".py"):
            check_script(ROOT / script, arguments, whole)
        case ["pip", "install", *wanted]:
            for path, extras in re.findall(r"(\./[\w/-]+)(?:\[(.*?)\])?", " ".join(wanted)):
                project = tomllib.loads((ROOT / path / "pyproject.toml").read_text())["project"]
                assert set(re.findall(r"\w+", extras)) <= {
                    *project.get("optional-dependencies", ())
                }


@cache
def subcommands(module):
    return typer.main.get_command(import_module(f"{module}.cli").app).commands


def check_ours(module, arguments, whole):
    name, *arguments = arguments
    if name == "--help":
        return
    with suppress(*() if whole else (MissingParameter,)):
        given = subcommands(module)[name].make_context(name, arguments).params
        if module == "morphsnn" and "recipe" in given:  # Its settings' values are checked later.
            flags = {key: given[key] for key in Settings.model_fields if given[key] is not None}
            read_settings(None, flags)


def check_session(name, *rest):
    assert name == "SESSION" or f"\ndef {name}(session" in (ROOT / "noxfile.py").read_text()
    if name == "bench" and "--" in rest:
        check_script(ROOT / "benchmarks/run.py", rest[rest.index("--") + 1 :], whole=True)


def check_script(path, arguments, whole):
    """Scripts import peers and emulators, so their parsers are rebuilt from their source."""
    source = path.read_text(encoding="utf-8")
    parser, asks = argparse.ArgumentParser(allow_abbrev=False), []
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "add_argument":
            asks.append(call)
    if not asks or not all(isinstance(name, ast.Constant) for ask in asks for name in ask.args):
        assert not [word for word in arguments if word[:2] == "--" and word[2:] not in source]
        return
    for ask in asks:
        shape = {
            each.arg: each.value.value
            for each in ask.keywords
            if each.arg in ("nargs", "action", "required") and isinstance(each.value, ast.Constant)
        }
        parser.add_argument(*(name.value for name in ask.args), **shape)
    if whole or arguments:
        _, others = parser.parse_known_args(arguments)
        if others and "parse_known_args" not in source:
            raise ValueError(f"{path.name} does not take {others}")


def test_commands_are_accepted(page):
    refused = []
    for line, whole in commands(page):
        try:
            check(line, whole)
        except (Exception, SystemExit) as error:
            refused.append(f"{line}: {error!r}")
    assert not refused, "\n".join(refused)


@pytest.mark.parametrize(
    "line",
    [
        "morphsnn trian DATA --out RUN",
        "morphsnn train DATA",
        "morphsnn train DATA --out RUN --recipe cifar11",
        "gen1c fit clean --out camera.monitor --windw 8",
        "A=1 ssel train GRAPH --out RUN --form dense",
        "torchrun --nproc-per-node 2 -m gen1c_mdd benchmark DATA --report REPORT",
        "python benchmarks/ablations.py --task nmnist",
        "python benchmarks/efficient_alarms.py one two",
        "python benchmarks/missing.py",
        "python tools/run.py test",
        "python tools/run.py bench -- --compile",
        'pip install "./packages/morphsnn[format]"',
    ],
)
def test_a_wrong_command_is_noticed(line):
    errors = AssertionError, KeyError, OSError, SystemExit, ValueError, typer.TyperException
    with pytest.raises(errors):
        check(line, whole=True)
