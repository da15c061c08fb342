"""A training step of which each rank computes a share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from morphsnn.training.optimizer import Optimizer
from morphsnn.training.replay import Replayed
from snncore.app.team import Team

# The fused optimizers are quicker on tensors that start at a multiple of 16 bytes.
ALIGNED_VALUES = 4


class SharedStep:
    """Backward into one flat buffer, one sum over the ranks, and the same update on each.

    On a GPU the first and the last are a CUDA graph each, so no graph holds any communication.
    `share` is this rank's fraction of the batch. It and `learning_rate` are changed in place.
    """

    def __init__(
        self,
        model: nn.Module,
        backward: Callable[[Tensor, Tensor], Tensor],
        optimizer: Optimizer,
        learning_rate: Tensor,
        share: Tensor,
        team: Team,
    ) -> None:
        self._backward, self._optimizer, self._team = backward, optimizer, team
        self._learning_rate, self._share = learning_rate, share
        parameters = list(model.parameters())
        sizes = [each.numel() + -each.numel() % ALIGNED_VALUES for each in parameters]
        self._flat = parameters[0].new_zeros(sum(sizes))
        self._slots = [
            (parameter, piece.as_strided(parameter.shape, parameter.stride()))
            for parameter, piece in zip(parameters, self._flat.split(sizes), strict=True)
        ]
        self._before, self._after = Replayed(self._fill), Replayed(self._update)

    def __call__(self, frames: Tensor, labels: Tensor) -> Tensor:
        """Returns the loss on this rank's samples, without waiting for it."""
        loss = self._before(frames, labels)
        self._team.add_up(self._flat)
        self._after(self._learning_rate)
        return loss

    def _fill(self, frames: Tensor, labels: Tensor) -> Tensor:
        loss = self._backward(frames, labels)
        # A parameter that the loss does not reach keeps no gradient, and so does not decay.
        reached = [(each, each.grad, slot) for each, slot in self._slots if each.grad is not None]
        parameters, gradients, slots = zip(*reached, strict=True)
        torch._foreach_copy_(slots, gradients)
        self._flat.mul_(self._share)
        for parameter, slot in zip(parameters, slots, strict=True):
            parameter.grad = slot
        return loss

    def _update(self, learning_rate: Tensor) -> Tensor:
        self._optimizer.step(learning_rate)
        return learning_rate
