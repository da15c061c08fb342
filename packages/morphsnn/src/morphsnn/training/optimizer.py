"""AdamW and its schedule."""

import math

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

WARM_UP_SHARE = 0.1


class AdamW:
    """PyTorch's fused AdamW, with its state as named tensors that are saved without pickle.

    `torch.optim.AdamW` also imports the compiler, which doubles the wait for the first step.
    Only weight matrices decay; norms, biases, time constants and readout weights do not.
    """

    def __init__(self, model: nn.Module, weight_decay: float) -> None:
        self._parameters = dict(model.named_parameters())
        self._weight_decay = weight_decay
        self.state: dict[str, Tensor] = {}
        for name, parameter in self._parameters.items():
            self.state[f"mean.{name}"] = torch.zeros_like(parameter)
            self.state[f"square.{name}"] = torch.zeros_like(parameter)
            self.state[f"steps.{name}"] = torch.zeros((), device=parameter.device)

    @torch.no_grad()
    def step(self, learning_rate: Tensor) -> None:
        for decays in (True, False):
            gradients = {
                name: parameter.grad
                for name, parameter in self._parameters.items()
                if parameter.grad is not None and (parameter.ndim > 1) == decays
            }
            adamw(
                [self._parameters[name] for name in gradients],
                list(gradients.values()),
                [self.state[f"mean.{name}"] for name in gradients],
                [self.state[f"square.{name}"] for name in gradients],
                [],
                [self.state[f"steps.{name}"] for name in gradients],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=learning_rate,
                weight_decay=self._weight_decay if decays else 0.0,
                eps=1e-8,
                maximize=False,
            )


def rate_share(step: int, steps: int) -> float:
    """The share of the peak learning rate: a linear rise, then half a cosine down to zero."""
    warm_up = math.ceil(WARM_UP_SHARE * steps)
    if step < warm_up:
        return (step + 1) / warm_up
    return (1 + math.cos(math.pi * (step - warm_up) / (steps - warm_up))) / 2
