"""The ways to score evidence. Each looks at one view of it, and may learn from training inputs."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from morphsnn.ood.evidence import Evidence
from snncore.checks import is_eager
from snncore.errors import InputError

NEIGHBOURS = 5
CLUSTERS_PER_CLASS = 8
LEAST_VARIANCE = 1e-12
LEAST_FACTOR = 0.01  # A distance of 0, as a silent layer gives, must not hide the others.
ROWS_AT_ONCE = 1024
NEEDS_PLASTICITY = "the detector dgp reads how graphs change, and these are fixed; use another"

Learnt = Mapping[str, Tensor]


class Method(NamedTuple):
    """`learn` takes the training inputs' view and labels; `score` takes its result, and a view."""

    view: Callable[[Evidence], Tensor]
    learn: Callable[[Tensor, Tensor], Learnt]
    score: Callable[[Learnt, Tensor], Tensor]
    keeps: tuple[str, ...] = ()

    def fit(self, training: Evidence, labels: Tensor) -> Learnt:
        return self.learn(self.view(training).double(), labels)

    def judge(self, learnt: Learnt, evidence: Evidence) -> Tensor:
        view = self.view(evidence)
        if not is_eager(view):  # An exported graph takes a batch of any size.
            return self.score(learnt, view)
        return torch.cat([self.score(learnt, rows) for rows in view.split(ROWS_AT_ONCE)])


class Product(NamedTuple):
    """Several methods' distances, each raised to a power, and multiplied."""

    powers: Mapping[str, float]

    @property
    def keeps(self) -> tuple[str, ...]:
        return tuple(f"{name}.{key}" for name in self.powers for key in METHODS[name].keeps)

    def fit(self, training: Evidence, labels: Tensor) -> Learnt:
        fitted = {name: METHODS[name].fit(training, labels) for name in self.powers}
        return {f"{name}.{key}": own[key] for name, own in fitted.items() for key in own}

    def judge(self, learnt: Learnt, evidence: Evidence) -> Tensor:
        factors = []
        for name, power in self.powers.items():
            own = {key: learnt[f"{name}.{key}"] for key in METHODS[name].keeps}
            factors.append(METHODS[name].judge(own, evidence).clamp_min(LEAST_FACTOR) ** power)
        return torch.stack(factors).prod(0)


def check_suited(name: str, plastic: bool) -> None:
    """Refuse a method that the model cannot serve, before any work is done for it."""
    if name == "dgp" and not plastic:
        raise InputError(NEEDS_PLASTICITY)


def _signature(evidence: Evidence) -> Tensor:
    if evidence.signature is None:
        raise InputError(NEEDS_PLASTICITY)
    return evidence.signature


def _directions(evidence: Evidence) -> Tensor:
    return normalize(evidence.features)


def _nothing(points: Tensor, labels: Tensor) -> Learnt:
    return {}


def _every_point(points: Tensor, labels: Tensor) -> Learnt:
    """Points are kept about their centre, where float32 can tell close ones apart."""
    centre = points.mean(0)
    return {"centre": centre, "anchors": points - centre}


def _class_means(points: Tensor, labels: Tensor) -> Learnt:
    """Eq. 37."""
    _, classes, sizes = labels.unique(return_inverse=True, return_counts=True)
    sums = points.new_zeros(len(sizes), points.shape[1]).index_add_(0, classes, points)
    return _every_point(sums / sizes[:, None], labels)


def _cluster_centres(points: Tensor, labels: Tensor) -> Learnt:
    """A few points that stand for each class, however many samples it has."""
    from sklearn.cluster import KMeans

    centres = []
    for label in labels.unique():
        own = points[labels == label]
        clusters = min(CLUSTERS_PER_CLASS, len(own.round(decimals=4).unique(dim=0)))
        fitted = KMeans(clusters, n_init=1, random_state=0).fit(own.numpy())
        centres.append(torch.from_numpy(fitted.cluster_centers_))
    return _every_point(torch.cat(centres), labels)


def _whitened_means(points: Tensor, labels: Tensor) -> Learnt:
    """Class means, in units of the spread that the classes share."""
    from sklearn.covariance import ledoit_wolf

    means = _class_means(points, labels)
    residuals = points - means["centre"] - means["anchors"][labels.unique(return_inverse=True)[1]]
    covariance, _ = ledoit_wolf(residuals.numpy(), assume_centered=True)
    variances, axes = torch.linalg.eigh(torch.from_numpy(covariance))
    whitening = axes * variances.clamp_min(LEAST_VARIANCE).rsqrt()
    return {**means, "anchors": means["anchors"] @ whitening, "whitening": whitening}


def _squared_distances(learnt: Learnt, points: Tensor) -> Tensor:
    points, anchors = points - learnt["centre"], learnt["anchors"]
    if "whitening" in learnt:
        points = points @ learnt["whitening"]
    lengths = points.square().sum(1, keepdim=True) + anchors.square().sum(1)
    return (lengths - 2 * points @ anchors.T).clamp_min(0)


def _to_nearest(learnt: Learnt, points: Tensor) -> Tensor:
    """Eq. 38."""
    return _squared_distances(learnt, points).amin(1).sqrt()


def _to_kth_nearest(learnt: Learnt, points: Tensor) -> Tensor:
    kth = min(NEIGHBOURS, len(learnt["anchors"]))
    return _squared_distances(learnt, points).topk(kth, largest=False).values[:, -1].sqrt()


def _doubt(learnt: Learnt, logits: Tensor) -> Tensor:
    """The odds against the best class: 1 / probability - 1, which does not round to 0 as soon."""
    ordered = logits.sort(1, descending=True).values
    return (ordered[:, 1:] - ordered[:, :1]).exp().sum(1)


def _free_energy(learnt: Learnt, logits: Tensor) -> Tensor:
    return -logits.logsumexp(1)


_POINTS = ("centre", "anchors")
_WHITENED = (*_POINTS, "whitening")
METHODS: dict[str, Method | Product] = {
    # The root gives both factors the same spread among known inputs, on a logarithmic scale.
    "combined": Product({"mahalanobis": 1, "clusters": 0.5}),
    "mahalanobis": Method(lambda seen: seen.rates, _whitened_means, _to_nearest, _WHITENED),
    "clusters": Method(_directions, _cluster_centres, _to_nearest, _POINTS),
    "dgp": Method(_signature, _class_means, _to_nearest, _POINTS),
    "knn": Method(_directions, _every_point, _to_kth_nearest, _POINTS),
    "scp": Method(lambda seen: seen.features, _class_means, _to_nearest, _POINTS),
    "msp": Method(lambda seen: seen.logits, _nothing, _doubt),
    "energy": Method(lambda seen: seen.logits, _nothing, _free_energy),
    "counts": Method(lambda seen: seen.counts, _whitened_means, _to_nearest, _WHITENED),
}
