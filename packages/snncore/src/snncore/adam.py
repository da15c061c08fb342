"""Adam, without `torch.optim`'s classes: they import the compiler, which takes seconds."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """Takes the same steps as `torch.optim.Adam(parameters, rate, weight_decay=…, fused=True)`."""

    def __init__(self, parameters: Iterable[Tensor], rate: float, weight_decay: float = 0) -> None:
        self.rate, self.weight_decay = rate, weight_decay
        self._states = {
            each: (
                torch.zeros_like(each),
                torch.zeros_like(each),
                torch.zeros((), device=each.device),
            )
            for each in parameters
        }

    def zero_grad(self) -> None:
        for each in self._states:
            each.grad = None

    @torch.no_grad()
    def step(self) -> None:
        rows = [
            (each, each.grad, *state)
            for each, state in self._states.items()
            if each.grad is not None
        ]
        if not rows:
            return
        parameters, gradients, means, squares, steps = map(list, zip(*rows, strict=True))
        adam(
            *(parameters, gradients, means, squares, [], steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.rate,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
