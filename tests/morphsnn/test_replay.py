"""Training steps that are replayed as a CUDA graph."""

import pytest
import torch

import morphsnn
from morphsnn.training import replay

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def test_each_call_sees_its_own_inputs_and_acts_once():
    total, recorded = torch.zeros((), device="cuda"), []

    def add(value):
        recorded.append(torch.cuda.is_current_stream_capturing())
        return total.add_(value).clone()

    step = replay.Replayed(add)
    sums = [step(torch.tensor(float(value), device="cuda")).item() for value in range(1, 7)]
    assert sums == [1, 3, 6, 10, 15, 21]
    assert recorded == [False, False, True]


def test_replayed_training_follows_plain_training(sweeps, quick, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    replayed = morphsnn.train(sweeps, tmp_path / "replayed", quick(epochs=4), device="cuda")
    monkeypatch.setattr(replay, "PLAIN_STEPS", 10**9)
    plain = morphsnn.train(sweeps, tmp_path / "plain", quick(epochs=4), device="cuda")
    for one, other in zip(replayed.history, plain.history, strict=True):
        assert one.training_loss == pytest.approx(other.training_loss, rel=1e-4)
