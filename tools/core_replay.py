"""Check the C core against an export's golden vectors, on the host and on emulated Arm cores.

python tools/core_replay.py MONITOR EXPORT
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from core_builds import HOST, M3, M4F, PROGRAMS, Target, is_sequential
from gen1c_mdd import Monitor, load_host
from gen1c_mdd.export import disagreements, largest_errors, read_vectors
from gen1c_mdd.export.vectors import Vectors
from gen1c_mdd.export.writing import VECTOR_FILES
from snncore.app.command import print_error
from snncore.errors import InputError

TARGETS = {each.name: each for each in (HOST, M4F, M3)}


class Replayer:
    """firmware/tests/core/replay.c, built in `folder` with the model in `export`."""

    def __init__(self, target: Target, export: Path, folder: Path, *flags: str) -> None:
        self._target, self._folder = target, folder
        self._program = target.build_with_core(PROGRAMS / "replay.c", export, folder, *flags)

    def results(self, vectors: Path, *age: int) -> Vectors:
        """What the core makes of a file of vectors, after passing its self-checks."""
        shutil.copyfile(vectors, self._folder / "in.bin")
        self._target.run(self._program, "in.bin", "out.bin", *map(str, age), cwd=self._folder)
        return read_vectors(self._folder / "out.bin")


def main(monitor: Path, export: Path, targets: list[str] | None, host: str | None) -> bool:
    model = Monitor.load(monitor, host=load_host(host) if host else None).efficient
    if is_sequential(export):
        model = model.with_sequential()
    golden = {key: read_vectors(export / file, model) for key, file in VECTOR_FILES.items()}
    matched = True
    with tempfile.TemporaryDirectory() as scratch:
        for name in targets or TARGETS:
            replayer = Replayer(TARGETS[name], export, Path(scratch))
            for precision, file in VECTOR_FILES.items():
                expected, found = golden[precision], replayer.results(export / file)
                problems = disagreements(model, precision, expected, found)
                errors = largest_errors(model, expected, found).items()
                sizes = ", ".join(f"{key} {error:.1e}" for key, error in errors)
                verdict = "; ".join(problems) or "matches"
                print(f"{name} {precision}, {len(found)} frames: {verdict} ({sizes})")
                matched &= not problems
    return matched


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("monitor", type=Path)
    parser.add_argument("export", type=Path, help="the folder that `gen1c export-c` wrote")
    parser.add_argument("--target", dest="targets", action="append", choices=TARGETS)
    parser.add_argument("--host", metavar="FILE.py:FUNCTION", help="as for `gen1c watch`")
    try:
        sys.exit(not main(**vars(parser.parse_args())))
    except (InputError, OSError) as error:
        print_error(error)
        sys.exit(1)
