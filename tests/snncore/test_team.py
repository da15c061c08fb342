"""What a rank works out for itself. Real jobs are in tests/end_to_end."""

from unittest.mock import MagicMock

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from snncore.app.team import Team
from snncore.devices import choose_device
from snncore.launch import Launch


@given(st.integers(0, 200), st.integers(1, 9), st.integers(1, 12))
def test_shares_hold_each_batch_of_one_process_once_and_are_even(count, step, size):
    def batches(rows):
        return [list(rows[start : start + step]) for start in range(0, len(rows), step)]

    teams = [Team(Launch(True, rank, size)) for rank in range(size)]
    shares = [batches(range(count)[team.share(count, step)]) for team in teams]
    assert [batch for share in shares for batch in share] == batches(range(count))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize(
    ("name", "local_rank", "chosen"),
    [("auto", 1, "cuda:1"), ("cuda", 2, "cuda:0"), ("cuda:0", 1, "cuda:0"), ("cpu", 1, "cpu")],
)
def test_a_machine_s_ranks_take_its_two_gpus_in_turn(monkeypatch, name, local_rank, chosen):
    ranks = {"RANK": 3 + local_rank, "WORLD_SIZE": 6, "LOCAL_RANK": local_rank}
    for key, value in (ranks | {"LOCAL_WORLD_SIZE": 3, "TORCHELASTIC_RUN_ID": "none"}).items():
        monkeypatch.setenv(key, str(value))
    current = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", current.append)
    monkeypatch.setattr(
        torch, "zeros", lambda _, device: MagicMock(device=device, is_cuda=device != "cpu")
    )
    assert choose_device(name) == chosen
    assert current == [chosen] * (chosen != "cpu")
