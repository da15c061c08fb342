"""The three perturbations of the paper's Appendix E.4, and the loss of rows."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from morphsnn.framing import AnyFraming, Framing, ImageFraming

PERTURBATIONS = ("salt_and_pepper", "poisson", "frame_loss", "row_loss")
LEVELS = range(10)
NOISE_CHANCE = 0.02
LOSS_CHANCE = 0.05
WHITE = 255

Values = NDArray[np.float32]


def perturbed_inputs(
    frames: Tensor, framing: AnyFraming, kind: str, level: int, rngs: Sequence[np.random.Generator]
) -> Tensor:
    """The network's input for frames [B, *framing.shape], each damaged with its own generator.

    The damage is done to event counts or to an image's levels, whatever the framing makes of them.
    """
    if not level:
        return framing.inputs(frames)
    if kind == "frame_loss":  # A still image has no steps to lose until it is an input.
        draws = np.stack([rng.random(framing.input_shape[0]) for rng in rngs], 1)
        lost = torch.from_numpy(draws < level * LOSS_CHANCE).to(frames.device)
        blank = framing.inputs(torch.zeros_like(frames[:1]))
        return torch.where(lost[:, :, None, None, None], blank, framing.inputs(frames))
    damage = {"salt_and_pepper": _salt_and_pepper, "poisson": _poisson, "row_loss": _row_loss}[kind]
    values = _decoded(frames.cpu().numpy().astype(np.float32), framing)
    for sample, rng in zip(values, rngs, strict=True):
        damage(sample, level, rng, isinstance(framing, ImageFraming))
    return framing.inputs(torch.from_numpy(_encoded(values, framing)).to(frames.device))


def _salt_and_pepper(values: Values, level: int, rng: np.random.Generator, image: bool) -> None:
    """A hit pixel gets no event or one, as likely; in an image it turns black or white."""
    steps, channels, height, width = values.shape
    draws = rng.random((steps, 1 if image else channels, height, width), np.float32)
    half_chance = level * NOISE_CHANCE / 2
    np.copyto(values, 0, where=draws < half_chance)
    np.copyto(values, WHITE if image else 1, where=draws >= 1 - half_chance)


def _poisson(values: Values, level: int, rng: np.random.Generator, image: bool) -> None:
    """Shot noise: a draw at `level` times the value, less its mean. No count falls below zero."""
    lit = values > 0
    rates = level * values[lit]
    values[lit] = (values[lit] + rng.poisson(rates) - rates).clip(0, WHITE if image else None)


def _row_loss(values: Values, level: int, rng: np.random.Generator, image: bool) -> None:
    steps, _, height, _ = values.shape
    np.copyto(values, 0, where=rng.random((steps, 1, height, 1)) < level * LOSS_CHANCE)


def _decoded(values: Values, framing: AnyFraming) -> Values:
    if not isinstance(framing, Framing) or framing.counts != "log":
        return values
    counts = np.expm1(values)
    whole = counts.round()  # Whole counts come back from float16 a little off.
    return np.where(np.isclose(counts, whole, rtol=4e-3), whole, counts)


def _encoded(values: Values, framing: AnyFraming) -> NDArray[np.generic]:
    if isinstance(framing, Framing) and framing.counts != "raw":
        return (np.log1p(values) if framing.counts == "log" else values > 0).astype(framing.dtype)
    return values.astype(framing.dtype, copy=False)
