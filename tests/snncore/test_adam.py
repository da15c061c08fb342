import copy

import pytest
import torch

from snncore.adam import Adam


@pytest.mark.parametrize("decay", [0, 0.1])
def test_it_takes_the_steps_of_torch_s_adam(decay):
    torch.manual_seed(0)
    ours, x = torch.nn.Linear(5, 3), torch.randn(8, 5)
    theirs = copy.deepcopy(ours)
    pairs = [
        (ours, Adam(ours.parameters(), 0.1, decay)),
        (theirs, torch.optim.Adam(theirs.parameters(), 0.1, weight_decay=decay, fused=True)),
    ]
    for model, optimizer in pairs:
        optimizer.step()  # Nothing has a gradient yet.
        for step in range(5):
            optimizer.zero_grad()
            (model(x) if step % 2 else x @ model.weight.T).square().sum().backward()
            optimizer.step()
    assert all(map(torch.equal, ours.parameters(), theirs.parameters()))
