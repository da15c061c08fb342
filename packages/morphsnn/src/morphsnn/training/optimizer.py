"""The optimizers and their schedule.

Each keeps its state as named tensors, which are saved without pickle. `torch.optim`'s classes would
also import the compiler, which doubles the wait for the first step.
"""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from morphsnn.settings import Settings


class Optimizer(ABC):
    """Only weight matrices decay; norms, biases, time constants and readout weights do not."""

    def __init__(self, model: nn.Module, weight_decay: float) -> None:
        self._parameters = dict(model.named_parameters())
        self._weight_decay = weight_decay
        self.state = {
            f"{kind}.{name}": tensor
            for name, parameter in self._parameters.items()
            for kind, tensor in self._first_state(parameter).items()
        }

    @torch.no_grad()
    def step(self, learning_rate: Tensor) -> None:
        for decays in (True, False):
            gradients = {
                name: parameter.grad
                for name, parameter in self._parameters.items()
                if parameter.grad is not None and (parameter.ndim > 1) == decays
            }
            self._update(gradients, learning_rate, self._weight_decay if decays else 0.0)

    @abstractmethod
    def _first_state(self, parameter: Tensor) -> dict[str, Tensor]: ...

    @abstractmethod
    def _update(self, gradients: dict[str, Tensor], rate: Tensor, decay: float) -> None: ...


class AdamW(Optimizer):
    def _first_state(self, parameter: Tensor) -> dict[str, Tensor]:
        moments = {kind: torch.zeros_like(parameter) for kind in ("mean", "square")}
        return moments | {"steps": torch.zeros((), device=parameter.device)}

    def _update(self, gradients: dict[str, Tensor], rate: Tensor, decay: float) -> None:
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
            lr=rate,
            weight_decay=decay,
            eps=1e-8,
            maximize=False,
        )


class SGD(Optimizer):
    def _first_state(self, parameter: Tensor) -> dict[str, Tensor]:
        return {"momentum": torch.zeros_like(parameter)}

    def _update(self, gradients: dict[str, Tensor], rate: Tensor, decay: float) -> None:
        sgd(
            [self._parameters[name] for name in gradients],
            list(gradients.values()),
            [self.state[f"momentum.{name}"] for name in gradients],
            fused=True,
            momentum=0.9,
            dampening=0.0,
            nesterov=False,
            lr=rate,
            weight_decay=decay,
            maximize=False,
        )


OPTIMIZERS: dict[str, type[Optimizer]] = {"adamw": AdamW, "sgd": SGD}


def rate_share(step: int, steps: int, settings: Settings) -> float:
    """The share of the peak learning rate: a linear rise, then half a cosine or three stairs."""
    warm_up = math.ceil(settings.warm_up_share * steps)
    if step < warm_up:
        return (step + 1) / warm_up
    if settings.schedule == "step":
        return 0.1 ** (3 * step // steps)
    return (1 + math.cos(math.pi * (step - warm_up) / (steps - warm_up))) / 2
