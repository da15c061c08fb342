"""`robustness`: accuracy under each perturbation, at each level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from morphsnn.classifier import Classifier
from morphsnn.data.labels import class_indices
from morphsnn.data.samples import Sample, batches_of
from morphsnn.evaluation import judged_samples
from morphsnn.insight.perturbations import LEVELS, PERTURBATIONS, perturbed_inputs
from morphsnn.insight.sampling import SAMPLES, check_draw, draw
from morphsnn.loading import opened
from morphsnn.model import MorphSNN
from snncore.devices import without_tf32
from snncore.files import AnyPath


@dataclass(frozen=True)
class Robustness:
    """`accuracy[perturbation][level]` on this many samples. Level 0 is no damage."""

    samples: int
    accuracy: dict[str, list[float]]


def robustness(
    run: AnyPath | Classifier,
    data: AnyPath,
    *,
    manifest: AnyPath | None = None,
    dataset: str | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    device: str = "auto",
) -> Robustness:
    """Damage what `evaluate` judges, or a stratified draw of `samples` of it, and judge that.

    With the same seed and framing, all classifiers meet the same samples and the same damage.
    """
    check_draw(samples, seed)
    classifier = opened(run, device)
    judged, _ = judged_samples(classifier, data, manifest, dataset)
    return measure_robustness(classifier, draw(judged, samples, seed), seed)


@torch.no_grad()
@without_tf32()
def measure_robustness(classifier: Classifier, samples: Sequence[Sample], seed: int) -> Robustness:
    model, framing = classifier.model.eval(), classifier.framing
    truths = torch.tensor(class_indices(samples, classifier.classes))
    right = np.zeros((len(PERTURBATIONS), len(LEVELS)))
    done = 0
    for batch in batches_of(samples, framing, classifier.batch_size, "Perturbing"):
        frames, rows = batch.to(model.head.weight.device), range(done, done + len(batch))
        clean = framing.inputs(frames)
        clean_answers = model(clean).argmax(1)
        right[:, 0] += int((clean_answers.cpu() == truths[rows]).sum())
        for number, kind in enumerate(PERTURBATIONS):
            before, answers = clean, clean_answers
            for level in LEVELS[1:]:
                # Levels share their draws, so a higher one adds to the damage of a lower one.
                rngs = [np.random.default_rng([seed, number, row]) for row in rows]
                inputs = perturbed_inputs(frames, framing, kind, level, rngs)
                before, answers = inputs, _answers(model, inputs, before, answers)
                right[number, level] += int((answers.cpu() == truths[rows]).sum())
        done = rows.stop
    accuracy = dict(zip(PERTURBATIONS, (right / len(samples)).tolist(), strict=True))
    return Robustness(len(samples), accuracy)


def _answers(model: MorphSNN, inputs: Tensor, before: Tensor, answers: Tensor) -> Tensor:
    """An input that is as `before` keeps its answer: most lose no frame from level to level."""
    changed = (inputs != before).any(dim=(0, 2, 3, 4))
    answers = answers.clone()
    if changed.any():
        chosen = inputs if changed.all() else inputs[:, changed]
        answers[changed] = model(chosen).argmax(1)
    return answers
