"""The benchmark's statistics, against hand-worked values and scikit-learn."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.covariance import LedoitWolf
from sklearn.metrics import roc_auc_score

from gen1c_mdd.benchmark.analyses import ablations, detection, overlap, pooling, representations
from gen1c_mdd.benchmark.analyses.auroc import Contest, auroc, draw_resamples
from gen1c_mdd.benchmark.analyses.headroom import beside_mdd
from gen1c_mdd.benchmark.outcomes import Outcome
from gen1c_mdd.benchmark.protocol import chosen_protocol, plan_folds
from gen1c_mdd.benchmark.yardstick import Yardstick, columns, vectors
from gen1c_mdd.corruptions import FAMILIES, SEVERITIES, corrupt, draw_corruption
from gen1c_mdd.descriptors.plain import moment_maps
from gen1c_mdd.recordings import open_recording
from snncore.errors import InputError
from synthetic_descriptors import synthetic_descriptors

tied_scores = st.lists(st.integers(0, 4), min_size=1, max_size=6).map(lambda x: np.array(x, float))
paired_recordings = st.lists(st.tuples(tied_scores, tied_scores), min_size=1, max_size=5)


def sklearn_auroc(clean, damaged):
    clean, damaged = np.concatenate(clean), np.concatenate(damaged)
    return roc_auc_score([0] * len(clean) + [1] * len(damaged), np.r_[clean, damaged])


def outcome(clean, damaged, reference=None):
    """A recording that has the same trial under every corruption."""
    cells = {(family, level): damaged for family in FAMILIES for level in SEVERITIES}
    return Outcome(reference or {}, clean, cells)


def test_auroc_by_hand():
    assert auroc([np.array([0.1, 0.4])], [np.array([0.35, 0.8])]) == 0.75
    assert auroc([np.ones(3)], [np.ones(2)]) == 0.5
    assert np.isnan(auroc([np.ones(3)], [np.ones(0)]))


@given(paired_recordings)
def test_pooled_within_and_resampled_aurocs_match_sklearn(recordings):
    clean, damaged = zip(*recordings, strict=True)
    contest = Contest.of(clean, damaged)
    assert contest.auroc == pytest.approx(sklearn_auroc(clean, damaged))
    within = [sklearn_auroc([one], [other]) for one, other in recordings]
    assert contest.mean_within_recordings == pytest.approx(np.mean(within))
    counts = draw_resamples(len(recordings), np.random.default_rng(0))[:3]
    for row, value in zip(counts.astype(int), contest.resampled(counts), strict=True):
        drawn = [recordings[index] for index in np.repeat(range(len(row)), row)]
        assert value == pytest.approx(sklearn_auroc(*zip(*drawn, strict=True)))


def test_intervals_cover_the_true_auroc_when_frames_are_correlated():
    rng = np.random.default_rng(0)
    counts, covered = draw_resamples(30, rng), 0
    truth = 0.7181  # The shift of 1 against a difference of variance 2 × 1 + 2 × 0.25 + 0.5.
    for _ in range(100):
        clean = rng.normal(size=(30, 1)) + rng.normal(0, 0.5, (30, 20))
        low, high = Contest.of(clean, clean + rng.normal(1, 0.5**0.5, (30, 1))).interval(counts)
        covered += low <= truth <= high
    assert 88 <= covered <= 99


def test_one_recording_has_no_interval():
    contest = Contest.of([np.zeros(2)], [np.ones(2)])
    assert np.isnan(contest.interval(np.ones((5, 1)))).all()


@pytest.mark.parametrize(
    ("window", "frames", "expected"),
    # A whole window is touched with the chance 1 - (1 - 68 / 1136)^25. The last 48 frames count as
    # a window too, which is touched less often.
    [(1, 1136, 0.552), (64, 17 * 64, 0.893), (64, 1136, 0.890)],
)
def test_flood_ceilings_at_the_length_of_gen1(window, frames, expected):
    shape = (1136, 20, 240, 304)
    floods = [draw_corruption("event_flood", 5, shape, recording=each) for each in range(1000)]
    touched = [detection.touched_windows(flood.frames[:frames], window) for flood in floods]
    assert detection.ceiling(touched) == pytest.approx(expected, abs=0.002)
    flags = [each.astype(float) for each in touched[:20]]
    perfect = sklearn_auroc([0 * each for each in flags], flags)
    assert detection.ceiling(touched[:20]) == pytest.approx(perfect)


def test_a_detection_cell_by_hand():
    clean = {"score/X": np.array([1.0, 1, 3, 3])}
    damaged = {"score/X": np.array([1.0, 1, 3, 9]), "changed": np.array([0, 0, 0, 1], bool)}
    outcomes = [outcome(clean, damaged)]
    cells = detection.detection(outcomes, "X", 2, np.random.default_rng(0))["hot_pixel"]["5"]
    pair = cells["2"]  # The windows are 1, 3 against 1, 6.
    assert (pair["auroc"], pair["ceiling"], pair["on_changed_windows"]) == (0.625, 0.75, 1)
    assert (cells["whole"]["auroc"], cells["8"]["windows"], cells["16"]["windows"]) == (1, 1, 0)
    assert detection.changes(outcomes)["hot_pixel"]["5"] == {"frames": 0.25, "recordings": 1}


def test_the_distance_to_the_ceiling_by_hand():
    def cells(value):
        levels = list(map(str, SEVERITIES))
        return {x: {n: {"8": {"auroc": value, "ceiling": 0.9}} for n in levels} for x in FAMILIES}

    both = {"MDD": cells(0.7), "X": cells(0.95)}
    both["X"]["event_flood"]["2"]["8"]["auroc"] = 0.6
    found = beside_mdd(both, "X", 8)
    assert list(found.values()) == pytest.approx([0.3 / 30, 0.2, 0.05, 0.1, "event_flood", 2])


def test_each_recording_is_judged_by_the_threshold_of_its_own_fold():
    def fold(offset):
        # A window never spans two recordings, so the means are 0, 10 and 20.
        scores = offset + np.array([0.0, 0, 10, 20, 20])
        return {"score/X": scores, "lengths": np.array([3, 2])}

    clean, damaged = ({"score/X": np.repeat(each, 2)} for each in ([5.0, 18.5], [19.5, 30.0]))
    outcomes = [outcome(clean, damaged, fold(offset)) for offset in (0, 100)]
    points = detection.operating_points(outcomes, "X", 2)
    assert [each["clean"] for each in points.values()] == [0.25, 0.25, 0, 0]  # 17, 18, 19, 19.8
    assert [each["hot_pixel"] for each in points.values()] == [0.5, 0.5, 0.5, 0.25]


def test_branches_and_widths_are_fused_before_windows_are_averaged():
    def trial(branches, residual):
        residuals = {f"residual/{width}": np.array(residual) for width in (0, 16, 32, 128)}
        return {"branches": np.array(branches), **residuals}

    clean = trial([[2.0, 0, 0], [2, 0, 0]], [9.0, 9])
    damaged = trial([[3.0, 0, 0], [0, 3, -1]], [0.0, 0])
    outcomes = [outcome(clean, damaged)]
    means = {name: row["mean"] for name, row in ablations.branches(outcomes, 2).items()}
    assert means == {
        **{"all": 1, "B1": 0, "B2": 1, "B3": 0},
        **{"without B1": 1, "without B2": 0, "without B3": 1},
    }
    widths = ablations.pca_width(outcomes, 2)
    assert widths == {"0": 0, "16": 0, "32": 0, "64": 1, "128": 0, "without B1": 1}


def test_ranking_measures_by_hand():
    found = representations.ranking(np.arange(1.0, 21), np.array([5.5, 30]))
    assert found["fpr_at_95"] == 0.75
    assert found["aupr"] == pytest.approx((1 + 2 / 17) / 2)
    scores = np.arange(40.0)
    assert representations.ranking(scores, scores)["js_bits"] == 0
    assert representations.ranking(scores, scores + 40)["js_bits"] == pytest.approx(1)
    tied = representations.ranking(np.zeros(4), np.array([0.0, 0, 1, 1]))
    assert tied["js_bits"] == pytest.approx(1.5 - 0.75 * np.log2(3))


def test_representations_follow_the_order_of_phi():
    where = columns([1, 2], 12)
    assert where["mean"].tolist() == [0, 3, 4]
    assert where["kurtosis"].tolist() == [2, 7, 8]
    assert where["phi_spatial"].tolist() == [9, 10, 11]


def test_each_representation_s_distance_is_scikit_learn_s():
    fitting, other = (synthetic_descriptors(60, seed, (3, 5)) for seed in range(2))
    yardstick = Yardstick([fitting])
    clean, found = yardstick.scaler(vectors(fitting)), yardstick.measure(other)
    for name, where in columns((3, 5), clean.shape[1]).items():
        gaussian = LedoitWolf(assume_centered=True).fit(clean[:, where])
        expected = gaussian.mahalanobis(found["sample"][:, where])
        assert found[f"distance/{name}"] ** 2 == pytest.approx(expected, rel=1e-3)


def test_mmd_matches_a_direct_sum():
    rng = np.random.default_rng(0)
    clean, damaged, owners = rng.normal(size=(9, 4)), rng.normal(1, size=(9, 4)), np.arange(9) // 3
    x, y = np.arcsinh(clean), np.arcsinh(damaged)
    width = np.median(pdist(x, "sqeuclidean"))
    xx, yy, xy = (np.exp(-cdist(*pair, "sqeuclidean") / width) for pair in [(x, x), (y, y), (x, y)])
    pairs = [(i, j) for i in range(9) for j in range(9) if i // 3 != j // 3]
    expected = np.mean([xx[pair] + yy[pair] - 2 * xy[pair] for pair in pairs])
    kernel = representations.gaussian_kernel(clean, damaged)
    assert representations.mmd2(kernel, owners) == pytest.approx(expected)
    same = representations.gaussian_kernel(clean, clean)
    assert representations.mmd2(same, owners) == pytest.approx(0, abs=1e-12)


def test_c2st_learns_only_what_carries_over_to_other_recordings():
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(6), 20)
    scenes = 5 * np.eye(12)
    clean = scenes[owners] + rng.normal(0, 0.1, (120, 12))

    def accuracy(damaged):
        return representations.c2st(representations.gaussian_kernel(clean, damaged), owners)

    assert accuracy(clean + 8) == 1
    assert accuracy(clean) == 0.5
    # Each recording turns into a scene of its own. A split by frame would tell them all apart.
    assert accuracy(scenes[owners + 6] + rng.normal(0, 0.1, (120, 12))) < 0.65


def test_input_residuals_match_a_direct_sum():
    frames = np.random.default_rng(0).integers(0, 200, (72, 20, 8, 16), np.uint8)
    residuals = overlap.input_residuals(open_recording(frames), 72, 3, seed=7)
    for offset in range(3):
        for family, found in zip(FAMILIES, residuals[offset], strict=True):
            change = corrupt(frames, family, 5, 7 + offset, 3).astype(int) - frames
            np.testing.assert_array_equal(found, change.reshape(8, 9, 20, 8, 8, 2).sum((1, 5)))


def test_input_overlap_by_hand():
    residuals = np.zeros((3, 6, 2), int)
    residuals[:, 0] = [[1, 0], [-2, 0], [0, 1]]
    residuals[:, 1] = [3, 4]
    matrix = overlap.input_overlap([residuals])
    assert matrix["hot_pixel"]["hot_pixel"] == pytest.approx(1 / 3)
    assert matrix["hot_pixel"]["event_flood"] == pytest.approx((0.6 + 0.6 + 0.8) / 3)
    assert np.isnan(matrix["hot_pixel"]["polarity_flip"])


def test_descriptor_shifts_by_hand():
    reference = {"spread": np.array([1.0, 2, 0, 1]), "channels": np.array([1])}
    one = outcome({"mean": np.ones(4)}, {"mean": np.array([4.0, 9, 50, 3])}, reference)
    one.damaged["event_flood", 5] = {"mean": np.array([0.0, 1, 1, 1])}
    found = overlap.descriptor_overlap([one])
    assert found["norms"]["hot_pixel"] == {"phi": 5, "phi_spatial": 2}
    assert found["phi"]["hot_pixel"]["event_flood"] == pytest.approx(0.6)
    assert np.isnan(found["phi_spatial"]["hot_pixel"]["event_flood"])


def test_what_survives_pooling_by_hand():
    clean = torch.ones(2, 2, 1, 2)
    damaged = clean + torch.tensor([[3.0, -1], [-2, -2]])[None, :, None]
    change, mean, variance, _ = pooling.layer_measures(clean, moment_maps(clean), damaged)
    assert change == pytest.approx((18 / 4) ** 0.5)
    assert mean == (2 + 4) / 8
    assert np.isnan(variance)


def test_gen1_is_split_as_in_the_paper():
    (fold,) = plan_folds(dict.fromkeys(range(302), 1136), "split", 42)
    assert [len(each) for each in vars(fold).values()] == [151, 30, 30, 91]
    assert plan_folds(dict.fromkeys(range(302), 1136), "split", 43) != [fold]


@given(st.lists(st.integers(1, 5000), min_size=4, max_size=20), st.integers(0, 99))
def test_every_recording_has_one_role_in_each_fold(lengths, seed):
    frames = dict(enumerate(lengths))
    (split,) = plan_folds(frames, "split", seed)
    folds = plan_folds(frames, "leave-one-out", seed)
    assert split.sensitivity
    assert [fold.held_out for fold in folds] == [(index,) for index in frames]
    for fold in [split, *folds]:
        assert sorted(sum(vars(fold).values(), ())) == list(frames)
        assert all([fold.fitting, fold.calibration, fold.held_out])
    for fold in folds:
        assert sum(map(frames.get, fold.fitting)) >= sum(map(frames.get, fold.calibration))


def test_the_choice_of_protocol():
    assert [chosen_protocol("auto", n, "data") for n in (14, 15)] == ["leave-one-out", "split"]
    with pytest.raises(InputError, match="data: the split protocol needs 4"):
        chosen_protocol("split", 3, "data")
    with pytest.raises(InputError, match="no protocol 'random'"):
        chosen_protocol("random", 20, "data")
