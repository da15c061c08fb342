"""The Gen1-C and field benchmarks in real torchrun jobs on this machine."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from gen1c_mdd.benchmark import Report, run_benchmark
from gen1c_mdd.detectors.baselines import flow
from gen1c_mdd.field import FieldReport, run_field_benchmark, trials

SCRIPT = Path(__file__).parent / "rank_scripts" / "benchmark.py"
MONITOR = Path(__file__).parents[1] / "gen1c_mdd/fixtures/monitor-v4/monitor.safetensors"
RECORDINGS = {"split": 6, "leave-one-out": 3, "field": 2}
RUNS = {name: {"protocol": name, "host_width": 2, "window": 8} for name in list(RECORDINGS)[:2]}
FIELD = {"rounds": 2, "fault_frames": 8}
# How well the flow fits, and which faults are tried, are not at issue here.
JOB = {"runs": RUNS, "field": FIELD, "monitor": str(MONITOR), "checks": 1, "scenario_step": 8}

KILLED_WHILE_ITS_RANK_STARTS = """
import subprocess, sys
rank = '''
import os, time
from snncore.launch import end_with_launcher
parent = os.getppid()
os.kill(parent, 9)
while os.getppid() == parent:
    time.sleep(0.01)
print("orphaned", flush=True)
end_with_launcher()
time.sleep(60)
print("still waiting")
'''
subprocess.run([sys.executable, "-c", rank])
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("job"), np.random.default_rng(0)
    for name, count in RECORDINGS.items():
        (folder / name).mkdir()
        shape = (24, 20, 24, 40) if name == "field" else (16, 20, 24, 32)
        for index in range(count):
            frames = rng.poisson(rng.uniform(0.1, 0.5, (shape[0], 1, 1, 1)), shape)
            np.save(folder / name / f"{index}.npy", frames.astype(np.uint8))
    return folder


def alone(folder, name, out):
    """With a rank's one thread, which may matter to the last bits, and without the slow plots."""
    with threadpool_limits(1), pytest.MonkeyPatch.context() as patch:
        patch.setattr(flow, "MAX_CHECKS", JOB["checks"])
        patch.setattr(trials, "SCENARIOS", trials.SCENARIOS[:: JOB["scenario_step"]])
        for report in Report, FieldReport:
            patch.setattr(report, "_sections", lambda _: [])
        if name == "field":
            return run_field_benchmark(MONITOR, folder / name, out, **FIELD).to_dict()
        return run_benchmark(folder / name, out, **RUNS[name]).to_dict()


def times_of(paths):
    return {path: path.stat().st_mtime_ns for path in paths}


@pytest.fixture(scope="module")
def expected(folder):
    return {name: alone(folder, name, folder / f"{name}-alone") for name in RECORDINGS}


@pytest.fixture(scope="module")
def job(folder):
    command = ["benchmark", folder / "split", "--out", folder / "killed", "--protocol=split"]
    return [SCRIPT, folder, json.dumps(JOB), *command, "--host-width=2", "--window=8", "--json"]


@pytest.fixture(scope="module")
def before_the_kill(torchrun, folder, job):
    """When the units were written, in a job that is killed during its command."""
    torchrun.kill_at("Recording 1 of", *job, ranks_too=True)
    shutil.copytree(folder / "killed", folder / "killed-copy")
    return times_of(folder.glob("killed/units/fold-*"))


@pytest.fixture(scope="module")
def notes(torchrun, job, before_the_kill):
    """The error output of the same job, started again. It ends when its rank 1 is killed."""
    return torchrun.run(*job, status=1)[1]


@pytest.fixture(scope="module")
def seen(folder, notes):
    assert len(list(folder.glob("seen-*"))) == 2, notes
    return [json.loads((folder / f"seen-{rank}.json").read_text()) for rank in range(2)]


@pytest.mark.parametrize("name", RECORDINGS)
def test_ranks_share_the_units_and_give_the_report_of_one_process(folder, seen, expected, name):
    assert [rank[name]["report"] for rank in seen] == [expected[name]] * 2
    one, shared = (folder / f"{name}-{end}/report.json" for end in ("alone", "report"))
    assert shared.read_bytes() == one.read_bytes()
    # Two of them went on from a run that a full disk had stopped.
    first, second = (
        [unit for run in rank if run.startswith(name) for unit in rank[run]["units"]]
        for rank in seen
    )
    assert len({*first, *second}) == len(first) + len(second)
    for units in first, second:
        for part in ["faults-"] if name == "field" else ["descriptors-", "-hot_pixel"]:
            assert any(part in unit for unit in units)
    assert not list(folder.glob(f"{name}-report/units/*descriptors*"))


def test_a_mistake_on_one_rank_is_raised_on_all(seen):
    for rank in seen:
        assert "rank 1 does not see what rank 0 wrote" in rank["unshared"]["error"]
        assert "No space left on device" in rank["split-full"]["error"]
        assert "No space left on device" in rank["field-full"]["error"]


def test_a_killed_job_resumes_with_any_number_of_ranks(
    folder, before_the_kill, notes, seen, expected
):
    assert not (folder / "killed-copy/report.json").exists()
    first, second = (rank["command"] for rank in seen)
    assert (first["status"], second["status"], second["printed"]) == (0, 0, "")
    resumed_alone = alone(folder, "split", folder / "killed-copy")
    assert json.loads(first["printed"]) == resumed_alone == expected["split"]
    assert notes.partition("The command has ended")[0].count("Writing the report") == 1
    assert "data:image/png" in (folder / "killed/report.html").read_text("utf-8")
    assert before_the_kill
    assert times_of(before_the_kill) == before_the_kill


def test_a_killed_rank_ends_the_field_benchmark_which_resumes(folder, notes, expected):
    out = folder / "field-killed"
    assert "SIGKILL" in notes
    assert not (out / "report.json").exists()
    done = times_of(out.glob("units/faults-*"))
    assert alone(folder, "field", out) == expected["field"]
    assert done
    assert times_of(done) == done


@pytest.mark.usefixtures("torchrun")
def test_a_rank_ends_if_its_launcher_was_killed_while_it_started():
    command = [sys.executable, "-c", KILLED_WHILE_ITS_RANK_STARTS]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (-9, "orphaned\n", "")


@pytest.mark.usefixtures("torchrun")
def test_a_forked_rank_lives_as_long_as_its_launcher():
    code = """
import os, time
from snncore.launch import end_with_launcher
if os.fork():
    os.wait()
else:
    end_with_launcher()
    time.sleep(0.3)
    print("alive")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "alive\n"
