import runpy
import subprocess
import sys
from unittest.mock import patch

import pytest

from morphsnn.demo import warm_up
from morphsnn.training.trainer import Trainer


def test_the_second_process_takes_a_step_and_ends_with_a_failure_in_the_first(monkeypatch):
    children, start = [], subprocess.Popen
    with (
        patch.object(
            subprocess, "Popen", lambda *a, **k: children.append(start(*a, **k)) or children[0]
        ),
        pytest.raises(KeyboardInterrupt),
        warm_up.compiling_meanwhile("cpu"),
    ):
        raise KeyboardInterrupt
    (child,) = children
    assert child.returncode

    # Nobody reads that process's errors, so its work is done again here.
    monkeypatch.setattr(sys, "argv", child.args[-2:])
    monkeypatch.delitem(sys.modules, sys.argv[0])
    with patch.object(Trainer, "step", autospec=True, side_effect=Trainer.step) as step:
        runpy.run_module(sys.argv[0], run_name="__main__")
    assert step.call_count == 1
