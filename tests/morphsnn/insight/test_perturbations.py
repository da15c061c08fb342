from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

import morphsnn
from morphsnn import Classifier
from morphsnn.data.samples import frames_of
from morphsnn.framing import Framing, ImageFraming
from morphsnn.insight.perturbations import PERTURBATIONS, perturbed_inputs
from morphsnn.insight.robustness import robustness
from morphsnn.insight.sampling import stratified

EVENTS = Framing(32, 32, bins=8)
IMAGES = ImageFraming(32, steps=8, mean=(0.5,) * 3, std=(1 / 255,) * 3)


def damage(frames, framing, kind, level):
    """[B, T, C, H, W]"""
    rngs = [np.random.default_rng(row) for row in range(len(frames))]
    return perturbed_inputs(frames, framing, kind, level, rngs).transpose(0, 1)


def share(mask):
    return mask.double().mean().item()


@pytest.mark.parametrize("level", [1, 9])
def test_each_perturbation_has_the_papers_strength(level):
    frames = torch.full((100, *EVENTS.shape), 200.0)
    salted = damage(frames, EVENTS, "salt_and_pepper", level)
    assert salted.unique().tolist() == [0, 1, 200]
    assert [share(salted == 0), share(salted == 1)] == pytest.approx([0.01 * level] * 2, rel=0.03)

    noisy = damage(frames, EVENTS, "poisson", level)
    assert [noisy.mean().item(), noisy.var().item()] == pytest.approx([200, 200 * level], rel=0.01)

    for kind, together, tolerance in (("frame_loss", (2, 3, 4), 0.04), ("row_loss", (2, 4), 0.01)):
        lost = damage(frames, EVENTS, kind, level) == 0
        assert lost.all(together).equal(lost.any(together))
        assert share(lost) == pytest.approx(0.05 * level, abs=tolerance)
        assert not lost[:, 0].equal(lost[:, 1])
    assert (frames == 200).all()


@pytest.mark.parametrize("kind", PERTURBATIONS)
def test_the_damage_is_done_to_the_counts(kind):
    counts = torch.poisson(torch.full((3, *EVENTS.shape), 0.5), torch.Generator().manual_seed(0))
    damaged = damage(counts, EVENTS, kind, 5)
    assert damage(counts, EVENTS, kind, 0).equal(counts)
    assert damaged.min() == 0
    assert not damaged.equal(counts)
    logs = damage(counts.log1p().half(), Framing(32, 32, 8, counts="log"), kind, 5)
    assert_close(logs, damaged.log1p(), rtol=2e-3, atol=0)
    ones = counts.clamp(max=1)
    binary = damage(ones.byte(), Framing(32, 32, 8, counts="binary"), kind, 5)
    assert binary.equal(damage(ones, EVENTS, kind, 5).clamp(max=1))


def test_an_image_is_damaged_in_its_own_levels_and_once_for_all_steps():
    grey = torch.full((20, *IMAGES.shape), 100, dtype=torch.uint8)
    levels = {kind: (damage(grey, IMAGES, kind, 9) + 127.5).round() for kind in PERTURBATIONS}
    salted = levels["salt_and_pepper"]
    assert salted.unique().tolist() == [0, 100, 255]
    assert salted[:, :, 0].equal(salted[:, :, 2])
    assert levels["poisson"].std().item() == pytest.approx(30, rel=0.02)
    for kind, damaged in levels.items():
        assert damaged[:, 0].equal(damaged[:, 1]) == (kind != "frame_loss")
    assert (
        levels["frame_loss"].unique().tolist() == levels["row_loss"].unique().tolist() == [0, 100]
    )


@pytest.fixture(scope="module")
def found(trained, sweeps):
    return robustness(trained, sweeps)


def test_curves_start_at_the_accuracy_and_follow_the_seed_alone(
    found, trained, sweeps, monkeypatch
):
    clean = morphsnn.evaluate(trained, sweeps).accuracy
    assert [curve[0] for curve in found.accuracy.values()] == [clean] * 4
    assert min(map(min, found.accuracy.values())) < clean
    assert robustness(trained, sweeps, seed=1) != found
    monkeypatch.setattr(Classifier, "batch_size", 7)
    assert robustness(trained, sweeps) == found


def test_curves_are_those_of_a_pass_over_every_sample_at_every_level(found, trained, sweeps):
    classifier, files = morphsnn.load(trained), sorted(sweeps.glob("test/*/*"))
    frames = torch.from_numpy(np.stack([frames_of(file, classifier.framing) for file in files]))
    truths = torch.tensor([classifier.classes.index(file.parent.name) for file in files])
    for number, (kind, curve) in enumerate(found.accuracy.items()):
        levels = []
        for level in range(10):
            rngs = [np.random.default_rng([0, number, row]) for row in range(len(files))]
            levels.append(perturbed_inputs(frames, classifier.framing, kind, level, rngs))
        answers = classifier.logits(torch.cat(levels, 1).transpose(0, 1)).argmax(1).view(10, -1)
        assert [share(each == truths) for each in answers] == curve


@given(st.lists(st.integers(0, 5), min_size=1, max_size=200), st.integers(1, 60), st.integers(0, 9))
def test_a_draw_keeps_each_labels_share(labels, most, seed):
    drawn = stratified(labels, most, seed)
    assert drawn == sorted(set(drawn))
    assert len(drawn) == min(most, len(labels))
    counts, sizes = Counter(labels[position] for position in drawn), Counter(labels)
    for one, size in sizes.items():
        for other, other_size in sizes.items():
            assert (counts[one] - 1) / size <= (counts[other] + 1) / other_size
