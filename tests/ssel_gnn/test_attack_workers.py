"""The processes of `ssel attack`, and what happens when one is killed."""

import multiprocessing
import os
import subprocess
import sys
from functools import partial

import pytest

from snncore.errors import InputError
from ssel_gnn.report.workers import as_finished

BUSY = """
import os, time
from functools import partial
from ssel_gnn.report.workers import as_finished

for _ in as_finished([os.getpid, *[partial(time.sleep, 100)] * 2], jobs=2):
    print("begun", flush=True)
"""


def test_no_worker_outlives_a_killed_parent():
    with subprocess.Popen([sys.executable, "-c", BUSY], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"begun"
        parent.kill()
        # The workers hold the output too, so it ends only once they have.
        assert parent.communicate(timeout=60)[0] == b""


def test_a_killed_worker_is_explained():
    with pytest.raises(InputError, match=r"worker process was killed.*run again"):
        list(as_finished([partial(os._exit, 9), os.getpid], jobs=2))


def test_every_result_comes_from_a_worker_and_none_is_left():
    others = set(multiprocessing.active_children())
    *powers, worker = sorted(
        as_finished([*(partial(pow, 2, n) for n in range(4)), os.getpid], jobs=2)
    )
    assert powers == [1, 2, 4, 8]
    assert worker != os.getpid()
    assert set(multiprocessing.active_children()) <= others
