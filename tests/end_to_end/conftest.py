import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

# Only a hang takes this long.
LIMIT_S = 400


class Torchrun:
    """Starts real jobs on the loopback interface, with one thread to a rank."""

    def start(self, *arguments, ranks=2, port=None, options=(), cwd=None):
        loopback = "lo0" if sys.platform == "darwin" else "lo"
        environment = {f"{name}_SOCKET_IFNAME": loopback for name in ("GLOO", "NCCL")}
        environment |= {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL")}
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", ranks]
        launcher += ["--master-addr", "127.0.0.1", "--master-port", port or self.free_port()]
        return subprocess.Popen(
            list(map(str, [*launcher, *options, *arguments])),
            env=os.environ | environment,
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, job, status=0):
        """Its output and error output."""
        try:
            out, err = job.communicate(timeout=LIMIT_S)
        finally:
            job.kill()
        assert job.returncode == status, err
        return out, err

    def run(self, *arguments, ranks=2, status=0):
        return self.finish(self.start(*arguments, ranks=ranks), status)

    def script(self, name, *arguments, ranks=2):
        return self.run(Path(__file__).parent / "rank_scripts" / name, *arguments, ranks=ranks)

    def kill_at(self, line_start, *arguments, ranks_too):
        """Kill -9 torchrun when it prints this, and wait until its ranks are gone."""
        job = self.start(*arguments)
        assert any(line.startswith(line_start) for line in job.stderr)
        for rank in psutil.Process(job.pid).children() if ranks_too else []:
            rank.kill()
        job.kill()
        self.finish(job, status=-9)  # The ranks hold the pipes open while they live.

    @staticmethod
    def free_port():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]


@pytest.fixture(scope="session")
def torchrun():
    if sys.platform == "win32":
        pytest.skip("these jobs need POSIX signals")
    return Torchrun()
