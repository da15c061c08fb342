"""Feature density under a Glow-like normalising flow (after Cook et al. 2024), built with zuko."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor
from zuko.distributions import DiagNormal
from zuko.flows import (
    Flow,
    GeneralCouplingTransform,
    UnconditionalDistribution,
    UnconditionalTransform,
)
from zuko.transforms import LULinearTransform

from gen1c_mdd.descriptors.history import Descriptors
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.baselines.linear import standardised_scatter
from gen1c_mdd.detectors.clean import CleanFrames, Doubles, Scorer
from gen1c_mdd.detectors.covariance import residual_norms
from gen1c_mdd.detectors.scaling import normaliser
from snncore.adam import Adam

COMPONENTS = 64
BLOCKS = 4
HIDDEN_FEATURES = (64, 64)
MAX_FITTING_FRAMES = 50_000
MAX_CALIBRATION_FRAMES = 4096
BATCH_FRAMES = 256
LEARNING_RATE = 2e-3
STEPS_PER_CHECK = 20
MAX_CHECKS = 60
PATIENCE_CHECKS = 5
# Noise on the training coordinates. Without it, identical frames would have infinite density.
JITTER = 0.05
SMALLEST_SPREAD = 1e-2
LARGEST_COORDINATE = 1e4


def fit_flow(fitting: CleanFrames, calibration: CleanFrames, rng: np.random.Generator) -> Scorer:
    """The negative log-density of φ's principal coordinates and of the norm that they leave."""
    scaler, scatter = standardised_scatter(fitting)
    _, axes = scatter.principal_axes(COMPONENTS)

    def reduce(piece: Descriptors) -> Floats:
        rows = scaler(piece.phi)
        # Without the residual, the flow would be blind to every direction that PCA drops.
        residual = np.log(residual_norms(rows, axes, [len(axes)]) + SMALLEST_SPREAD)
        return np.hstack([rows @ axes.T, residual]).clip(-1e30, 1e30).astype(np.float32)

    training = fitting.sample(reduce, MAX_FITTING_FRAMES)
    whiten = normaliser(training.astype(np.float64), np.array(SMALLEST_SPREAD))

    def coordinates(reduced: Floats) -> Tensor:
        bounded = whiten(reduced).clip(-LARGEST_COORDINATE, LARGEST_COORDINATE)
        return torch.from_numpy(bounded).float()

    held_out = coordinates(calibration.sample(reduce, MAX_CALIBRATION_FRAMES))
    # In float64, since a far outlier's squares would overflow.
    flow = train_flow(coordinates(training), held_out, rng).double()

    @torch.no_grad()
    def score(piece: Descriptors) -> Doubles:
        scores: Doubles = -flow().log_prob(coordinates(reduce(piece)).double()).numpy()
        return scores

    return score


@torch.enable_grad()
def train_flow(training: Tensor, held_out: Tensor, rng: np.random.Generator) -> Flow:
    """Maximum likelihood, keeping the weights under which `held_out` was likeliest."""
    flow = _standard_normal_flow(training.shape[1], rng)
    optimiser = Adam(flow.parameters(), LEARNING_RATE)
    best_loss, best_check, best = _held_out_loss(flow, held_out), 0, copy.deepcopy(flow)
    for check in range(1, MAX_CHECKS + 1):
        for _ in range(STEPS_PER_CHECK):
            batch = training[torch.from_numpy(rng.integers(len(training), size=BATCH_FRAMES))]
            batch += JITTER * torch.from_numpy(rng.standard_normal(batch.shape, np.float32))
            optimiser.zero_grad()
            (-flow().log_prob(batch).mean()).backward()
            torch.nn.utils.clip_grad_norm_(flow.parameters(), 10.0, foreach=True)
            optimiser.step()
        if (loss := _held_out_loss(flow, held_out)) < best_loss:
            best_loss, best_check, best = loss, check, copy.deepcopy(flow)
        elif check - best_check >= PATIENCE_CHECKS:
            break
    return best


@torch.no_grad()
def _held_out_loss(flow: Flow, held_out: Tensor) -> float:
    return float(-flow().log_prob(held_out).mean())


class _Alternating(GeneralCouplingTransform):  # type: ignore[misc]
    """For a mask of every other feature. Slices are quicker than zuko's lists of indices."""

    def forward(self, c: Tensor | None = None) -> Any:
        coupling: Any = super().forward(c)
        odd = int(self.mask[1])
        coupling.idx_a, coupling.idx_b = slice(odd, None, 2), slice(1 - odd, None, 2)
        return coupling


def _standard_normal_flow(features: int, rng: np.random.Generator) -> Flow:
    """Invertible linear maps and affine couplings, which all start as the identity."""
    transforms = []
    with torch.random.fork_rng(devices=[]):  # zuko's layers draw from the global generator.
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        for block in range(BLOCKS):
            transforms.append(UnconditionalTransform(LULinearTransform, torch.eye(features)))
            if features > 1:
                mask = torch.arange(features) % 2 == block % 2
                coupling = _Alternating(features, mask=mask, hidden_features=HIDDEN_FEATURES)
                for parameter in coupling.hyper[-1].parameters():
                    torch.nn.init.zeros_(parameter)
                transforms.append(coupling)
    zeros, ones = torch.zeros(features), torch.ones(features)
    return Flow(transforms, UnconditionalDistribution(DiagNormal, zeros, ones, buffer=True))
