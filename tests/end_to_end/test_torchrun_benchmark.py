"""The Gen1-C benchmark in real torchrun jobs on this machine."""

import json
import re
import shutil
from unittest.mock import patch

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from gen1c_mdd.benchmark import Report, run_benchmark

RECORDINGS = {"split": 6, "leave-one-out": 3}
RUNS = {name: {"protocol": name, "host_width": 2, "window": 8} for name in RECORDINGS}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("job"), np.random.default_rng(0)
    for protocol, count in RECORDINGS.items():
        (folder / protocol).mkdir()
        for index in range(count):
            frames = rng.poisson(rng.uniform(0.1, 0.5, (24, 1, 1, 1)), (24, 20, 24, 32))
            np.save(folder / protocol / f"{index}.npy", frames.astype(np.uint8))
    return folder


def alone(folder, protocol, out):
    """With a rank's one thread, which may matter to the last bits, and without the slow plots."""
    with threadpool_limits(1), patch.object(Report, "_sections", return_value=[]):
        return run_benchmark(folder / protocol, out, **RUNS[protocol]).to_dict()


@pytest.fixture(scope="module")
def expected(folder):
    return {name: alone(folder, name, folder / f"{name}-alone") for name in RUNS}


@pytest.fixture(scope="module")
def seen(torchrun, folder, expected):
    torchrun.script("benchmark.py", folder, json.dumps(RUNS))
    return [json.loads((folder / f"seen-{rank}.json").read_text()) for rank in range(2)]


@pytest.mark.parametrize("protocol", RUNS)
def test_ranks_share_the_units_and_give_the_report_of_one_process(folder, seen, expected, protocol):
    assert [rank[protocol]["report"] for rank in seen] == [expected[protocol]] * 2
    one, shared = (folder / f"{protocol}-{end}/report.json" for end in ("alone", "report"))
    assert shared.read_bytes() == one.read_bytes()
    # The split went on from the run that a full disk had stopped.
    runs = ["full", "split"] if protocol == "split" else [protocol]
    first, second = ([unit for run in runs for unit in rank[run]["units"]] for rank in seen)
    assert len({*first, *second}) == len(first) + len(second)
    for units in first, second:
        assert any(unit.startswith("descriptors-") for unit in units)
        assert any(unit.endswith("-hot_pixel") for unit in units)
    assert not list(folder.glob(f"{protocol}-report/units/*descriptors*"))


def test_a_mistake_on_one_rank_is_raised_on_all(seen):
    for rank in seen:
        assert "rank 1 does not see what rank 0 wrote" in rank["unshared"]["error"]
        assert "No space left on device" in rank["full"]["error"]


def test_a_killed_job_resumes_with_any_number_of_ranks(torchrun, folder, expected, tmp_path):
    command = ["-m", "gen1c_mdd", "benchmark", folder / "split", "--out", tmp_path / "killed"]
    command += ["--protocol=split", "--host-width=2", "--window=8", "--json"]
    torchrun.kill_at("Recording 1 of", *command, ranks_too=True)
    assert not (tmp_path / "killed/report.json").exists()
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob("killed/units/fold-*")}
    shutil.copytree(tmp_path / "killed", tmp_path / "alone")

    out, err = torchrun.run(*command)
    assert json.loads(out) == alone(folder, "split", tmp_path / "alone") == expected["split"]
    assert len(re.findall("Writing the report", err)) == 1
    assert "data:image/png" in (tmp_path / "killed/report.html").read_text("utf-8")
    assert done
    assert all(path.stat().st_mtime_ns == time for path, time in done.items())
