from typing import get_args

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.cluster import KMeans
from sklearn.covariance import LedoitWolf
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import morphsnn
from morphsnn.ood import METHODS, Detector, Evidence
from morphsnn.setting_fields import DetectorName
from snncore import InputError


def drawn(count, seed):
    """Evidence of three classes, far from the origin, as firing rates and graphs are."""
    generator, labels = torch.Generator().manual_seed(seed), torch.arange(count) % 3
    views = [torch.randn(count, width, generator=generator) for width in (3, 6, 8, 4, 5)]
    logits, *others = (each.cumsum(1) + labels[:, None] for each in views)
    return Evidence(logits, *(each / 100 + 1 for each in others)), labels


def energies(scores):
    """Evidence whose free energy is `scores`."""
    return Evidence(-torch.as_tensor(scores).float()[:, None], None, None, None, None)


def peer_scores(name, training, labels, tested):
    if name == "combined":
        far, near = (
            peer_scores(each, training, labels, tested) for each in ("mahalanobis", "clusters")
        )
        return far * np.sqrt(near.clip(0.01))
    if name in ("msp", "energy"):
        logits = tested.logits.double().numpy()
        return 1 / softmax(logits, 1).max(1) - 1 if name == "msp" else -logsumexp(logits, 1)
    view = {"mahalanobis": "rates", "dgp": "signature", "counts": "counts"}.get(name, "features")
    known, new = (getattr(each, view).double().numpy() for each in (training, tested))
    if name == "knn":
        return NearestNeighbors().fit(normalize(known)).kneighbors(normalize(new), 5)[0][:, -1]
    if name == "clusters":
        fits = [
            KMeans(8, n_init=1, random_state=0).fit(normalize(known)[labels == each])
            for each in range(3)
        ]
        return np.min([each.transform(normalize(new)).min(1) for each in fits], 0)
    means = np.stack([known[labels == each].mean(0) for each in range(3)])
    if name in ("dgp", "scp"):
        return cdist(new, means).min(1)
    precision = LedoitWolf(assume_centered=True).fit(known - means[labels]).precision_
    return cdist(new, means, "mahalanobis", VI=precision).min(1)


@pytest.mark.parametrize("name", METHODS)
def test_scores_agree_with_scipy_and_scikit_learn(name):
    (training, labels), (tested, _) = drawn(60, 0), drawn(1100, 1)
    scores = Detector(name).fit(training, labels).score(tested)
    np.testing.assert_allclose(scores, peer_scores(name, training, labels.numpy(), tested), 1e-3)


def test_the_setting_offers_every_method_and_the_same_defaults():
    settings = morphsnn.Settings()
    assert get_args(DetectorName) == tuple(METHODS)
    assert repr(Detector(settings.detector, settings.false_alarm_rate)) == repr(Detector())


@pytest.mark.parametrize("name", METHODS)
def test_only_knn_grows_with_the_data(name):
    def size(count):
        evidence, labels = drawn(count, 0)
        detector = Detector(name).fit(evidence, labels).calibrate(evidence)
        return sum(each.numel() for each in detector.tensors().values())

    assert (size(2400) > size(1200)) == (name == "knn")


@pytest.mark.parametrize("name", METHODS)
def test_one_sample_of_each_class_gives_finite_scores(name):
    assert Detector(name).fit(*drawn(3, 0)).score(drawn(5, 1)[0]).isfinite().all()


@pytest.mark.parametrize(("count", "rate"), [(19, 0.05), (70, 0.05), (70, 0.2), (1200, 0.05)])
def test_the_false_alarm_rate_holds_on_average(count, rate):
    # Uniform scores exceed a threshold with a chance of 1 - threshold.
    draws = np.random.default_rng(0).random((12_000 // count, count))
    thresholds = [Detector("energy", rate).calibrate(energies(each)).threshold for each in draws]
    assert 1 - np.mean(thresholds) == pytest.approx(rate, rel=0.1)


@pytest.mark.parametrize(("count", "rate"), [(2, 0.05), (4, 0.05), (10, 0.05), (30, 0.02)])
def test_a_rate_beyond_the_validation_scores_is_kept_on_an_exponential_tail(count, rate):
    draws = np.random.default_rng(0).exponential(size=(1500, count))
    detectors = [Detector("energy", rate).calibrate(energies(7 + 3 * each)) for each in draws]
    rates = [np.exp((7 - each.threshold) / 3) for each in detectors]
    assert np.mean(rates) == pytest.approx(rate, rel=0.15)
    assert f"{count} validation scores are too few" in detectors[0].describe_rate()


@pytest.mark.parametrize("scores", [[-2.5] * 5, [-2.5] * 40, [-3] * 20 + [-2.5] * 20])
def test_rounding_does_not_make_tied_inputs_unknown(scores):
    detector = Detector("energy").calibrate(energies(scores))
    assert detector.rejects(torch.tensor([-2.5, -2.499999, -2.49])).tolist() == [False, False, True]
    assert ("the same score" in detector.describe_rate()) == (len(set(scores)) == 1)


def test_scoring_needs_fitting():
    with pytest.raises(InputError, match=r"call fit\(\) first"):
        Detector().score(drawn(3, 0)[0])


@pytest.mark.parametrize(("scores", "rate"), [([1, 2, 3], 0), ([1], 0.05)])
def test_nothing_is_unknown_at_a_rate_of_zero_or_after_one_score(scores, rate):
    detector = Detector("energy", rate).calibrate(energies(scores))
    assert (detector.threshold, detector.describe_rate()[:8]) == (np.inf, "No input")


@pytest.mark.parametrize("arguments", [("odin",), ("knn", 5), ("knn", float("nan"))])
def test_mistakes(arguments):
    with pytest.raises(InputError, match=r"use one of|such as 0\.05"):
        Detector(*arguments)


def test_the_signature_is_the_first_stages_graphs_at_every_step():
    model = morphsnn.create_model("dvs-gesture").eval()
    inputs = torch.ones(3, 2, 2, 128, 128).cumsum(1)
    with torch.no_grad():
        evidence, inspection = Evidence.of(model, inputs), model.inspect(inputs)
    torch.testing.assert_close(evidence.signature.view(2, 3, 7, 7), inspection.graphs[0])
    torch.testing.assert_close(evidence.counts.sinh(), torch.tensor([[1.0] * 6, [2] * 6]) * 128**2)
    assert evidence.rates.shape == (2, 7 * 32)
