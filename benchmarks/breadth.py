"""Time every command and the main Python calls, on a usual input and on one ten times as large.

Each row has its yardstick: a peer, or the plain cost of the work. A command runs in a new process,
and its peak is all of its memory. A call runs warm in this one, and its peak is what it adds.
A run that had to compile kernels is made again, except the demos', which start with none.
Inputs are simulated, and kept in the work folder; remove it after changing what makes them.
"""

import argparse
import re
import sys
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path

import breadth_gen1c
import breadth_gen1c_calls
import breadth_morphsnn
import breadth_morphsnn_calls
import breadth_snncore
import breadth_ssel
import breadth_ssel_calls
from breadth_cases import SCALES, Case, Cases, Work
from breadth_jobs import MODULES, Command, Cost, Imports, Trial, run_python
from breadth_tables import HEADER, Results, Row
from harness import print_table

COMMANDS = breadth_morphsnn, breadth_gen1c, breadth_ssel
CALLS = breadth_snncore, breadth_morphsnn_calls, breadth_gen1c_calls, breadth_ssel_calls
DEMO_IMPORTS = Imports("torch, numba, matplotlib.figure")


def commands_of(program: str) -> list[str]:
    listing = run_python(Command(f"{program} --help").arguments)[1].split("Commands:")[1]
    return [f"{program} {name}" for name in re.findall(r"^  (\S+)", listing, re.MULTILINE)]


def help_trial(command: str, _: Work) -> Trial:
    return Trial("", Command(f"{command} --help"), [Imports("typer")])


def demo_trial(program: str, _: Work) -> Trial:
    return Trial(
        "Its own; no kernel compiled", Command(f"{program} demo", cold=True), [DEMO_IMPORTS]
    )


def all_cases() -> Cases:
    cases = Cases()
    for module in (*COMMANDS, *CALLS):
        cases.update(module.CASES)
    for program in MODULES:
        cases.add(f"{program} demo", grows=False)(partial(demo_trial, program))
    commands = [command for program in MODULES for command in commands_of(program)]
    covered = {" ".join(name.replace(",", "").split()[:2]) for name in cases}
    if missing := [command for command in commands if command not in covered]:
        sys.exit(f"No case times {', '.join(missing)}; add one to benchmarks/breadth_*.py")
    for command in (*MODULES, *commands):
        cases.add(f"{command} --help", grows=False)(partial(help_trial, command))
    return cases


def measured(name: str, size: str, case: Case, folder: Path) -> Row:
    trial = case(Work(folder, SCALES[size]))
    ours = trial.ours.cost()
    walls, cpus, peaks = zip(*(job.cost() for job in trial.yardstick), strict=True)
    words = "; ".join(job.words for job in trial.yardstick)
    return Row(name, size, trial.input, ours, words, Cost(sum(walls), sum(cpus), sum(peaks)))


def parsed(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", metavar="PATTERN", default="", help="a regular expression for the cases' names")
    add("--sizes", nargs="+", choices=SCALES, default=[*SCALES])
    add("--work", metavar="DIR", type=Path, default=Path(tempfile.gettempdir(), "snn-breadth"))
    add("--results", metavar="FILE", type=Path, help="rows to add to; by default DIR/results.json")
    add("--no-demos", action="store_true")
    add("--rank-by", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = ()) -> None:
    options, failed = parsed(arguments), []
    options.work.mkdir(parents=True, exist_ok=True)
    results = Results(options.results or options.work / "results.json")
    chosen = [
        (name, size, case)
        for name, (case, grows) in all_cases().items()
        for size in options.sizes
        if re.search(options.only, name) and (grows or size == "usual")
        if not (options.no_demos and name.endswith(" demo"))
    ]

    def rows() -> Iterator[list[str]]:
        for name, size, case in chosen:
            try:
                with redirect_stderr(StringIO()):
                    row = measured(name, size, case, options.work.resolve())
            except Exception:  # One broken case must not cost the other rows.
                traceback.print_exc()
                failed.append(f"{name} ({size})")
            else:
                results.record(row)
                yield row.cells()

    print_table("Each case beside its yardstick, on simulated inputs", HEADER, rows())
    results.print_ranking(f"{options.rank_by}_s")
    if failed:
        sys.exit(f"These failed, and any rows of theirs above are older: {', '.join(failed)}")


if __name__ == "__main__":
    main(None)
