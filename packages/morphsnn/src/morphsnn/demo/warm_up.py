"""Compiling the demo's CPU kernels in a second process, which leaves them in Numba's cache."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from morphsnn.demo.plan import SENSOR_SIDE, SETTINGS


@contextmanager
def compiling_meanwhile(device: str) -> Iterator[None]:
    """Waits for the process at the end. If that fails, training compiles what it needs itself."""
    command = [sys.executable, "-P", "-m", __name__, device]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            yield
            child.wait()
        finally:
            child.kill()


def _take_one_step(device: str) -> None:
    import torch

    from morphsnn.data.framing_plan import plan_for_events
    from morphsnn.training.plan import plan_model
    from morphsnn.training.trainer import Trainer
    from snncore.devices import choose_device

    if (processor := choose_device(device)).type == "cpu":
        framing, size = plan_for_events(SETTINGS, SENSOR_SIDE, SENSOR_SIDE), SETTINGS.batch_size
        trainer = Trainer(plan_model(framing, 2, SETTINGS), framing, SETTINGS, processor)
        trainer.step(torch.ones(size, *framing.shape), torch.arange(size) % 2)


if __name__ == "__main__":
    _take_one_step(sys.argv[1])
