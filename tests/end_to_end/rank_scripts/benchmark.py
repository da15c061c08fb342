"""One rank of a command, and then of several benchmarks, in the last of which rank 1 is killed.

It notes what it saw in FOLDER/seen-RANK.json.
"""

import io
import json
import os
import signal
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from unittest.mock import patch

from gen1c_mdd.benchmark import Report, run_benchmark
from gen1c_mdd.cli import main
from gen1c_mdd.detectors.baselines import flow
from gen1c_mdd.field import FieldReport, run_field_benchmark, trials
from snncore.app.team import whole_team
from snncore.errors import InputError
from snncore.saved import SavedFormat

RANK = int(os.environ["RANK"])
folder, job, command = Path(sys.argv[1]), json.loads(sys.argv[2]), sys.argv[3:]
seen = defaultdict(lambda: {"units": []})
write = SavedFormat.write
flow.MAX_CHECKS, trials.SCENARIOS = job["checks"], trials.SCENARIOS[:: job["scenario_step"]]


def run(name, benchmark, out, full_disk_at=None, killed=False):
    def noted(saved_format, path, *content):
        if RANK == 1 and full_disk_at and full_disk_at in path.name:
            raise OSError(28, "No space left on device", str(path))
        seen[name]["units"].append(path.name.partition(".")[0])
        write(saved_format, path, *content)
        if RANK == 1 and killed:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        with patch.object(SavedFormat, "write", noted):
            seen[name]["report"] = benchmark(folder / out).to_dict()
    except (InputError, OSError) as error:
        seen[name]["error"] = str(error)


try:
    with redirect_stdout(printed := io.StringIO()):
        main(command)
except SystemExit as stopped:
    seen["command"] = {"status": stopped.code, "printed": printed.getvalue()}
whole_team().lead(lambda: print("The command has ended", file=sys.stderr, flush=True))

Report._sections = FieldReport._sections = lambda _: []  # The plots take half of such a run.
runs = {name: partial(run_benchmark, folder / name, **each) for name, each in job["runs"].items()}
runs["field"] = partial(run_field_benchmark, job["monitor"], folder / "field", **job["field"])
run("unshared", runs["split"], f"own-{RANK}")
run("split-full", runs["split"], "split-report", full_disk_at="hot_pixel")
run("field-full", runs["field"], "field-report", full_disk_at="faults")
for name, benchmark in runs.items():
    run(name, benchmark, f"{name}-report")
(folder / f"seen-{RANK}.json").write_text(json.dumps(seen))
run("field-killed", runs["field"], "field-killed", killed=True)
