import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from morphsnn import Settings
from morphsnn.training.optimizer import OPTIMIZERS, rate_share


@pytest.mark.parametrize(
    ("name", "peer", "options"),
    [
        ("adamw", torch.optim.AdamW, {"betas": (0.9, 0.99)}),
        ("sgd", torch.optim.SGD, {"momentum": 0.9}),
    ],
)
def test_steps_agree_with_torch(name, peer, options):
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Conv2d(2, 3, 3), nn.Flatten(), nn.Linear(3, 1))
    theirs = copy.deepcopy(ours)
    ours.to(memory_format=torch.channels_last)
    optimizer = OPTIMIZERS[name](ours, weight_decay=0.1)
    reference = peer(
        [
            {"params": [theirs[0].weight, theirs[2].weight], "weight_decay": 0.1},
            {"params": [theirs[0].bias, theirs[2].bias], "weight_decay": 0},
        ],
        lr=0.05,
        **options,
    )
    for inputs in torch.randn(5, 4, 2, 3, 3):
        for model in (ours, theirs):
            model.zero_grad()
            model(inputs).square().mean().backward()
        optimizer.step(torch.tensor(0.05))
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@given(st.integers(1, 300))
def test_the_rate_rises_to_its_peak_and_then_falls(steps):
    shares = [rate_share(step, steps, Settings()) for step in range(steps)]
    peak = shares.index(1)
    assert peak == pytest.approx(steps / 10, abs=1)
    assert shares[:peak] == sorted(shares[:peak])
    assert shares[peak:] == sorted(shares[peak:], reverse=True)
    assert min(shares) > 0


@pytest.mark.parametrize(
    ("recipe", "peer", "options"),
    [
        ("cifar10-dvs", torch.optim.lr_scheduler.StepLR, {"step_size": 64}),
        ("dvs-gesture", torch.optim.lr_scheduler.CosineAnnealingLR, {"T_max": 300}),
    ],
)
def test_the_recipes_schedules_are_torchs_at_each_epoch(recipe, peer, options):
    settings = Settings(recipe=recipe)
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    schedule = peer(optimizer, **options)
    for epoch in range(settings.epochs):
        ours = rate_share(7 * epoch, 7 * settings.epochs, settings)
        assert ours == pytest.approx(schedule.get_last_lr()[0])
        optimizer.step()
        schedule.step()
