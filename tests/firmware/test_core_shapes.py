"""Models of other shapes with no C edited, on inputs at the edges of both precisions."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from core_builds import HOST, M4F
from core_replay import Replayer
from firmware_images import as_samples
from gen1c_mdd.alarms import Support
from gen1c_mdd.efficient import PRECISIONS, EfficientMDD, SampledLayer, Scorer
from gen1c_mdd.efficient.choice import VARIANCE_FLOOR_STEPS
from gen1c_mdd.efficient.decoder import TABLE_ENTRIES, Decoder
from gen1c_mdd.efficient.sequential import SequentialRule
from gen1c_mdd.export import GoldenFrame, disagreements, model_sources, read_vectors, write_vectors
from gen1c_mdd.export.built_in import built_in_frame

# Each layer's channels, rows, columns, valid rows, valid columns and steps.
SHAPES = {
    "wide": [(2, 5, 70, 4, 67, 7), (3, 6, 32, 6, 32, 10), (1, 4, 35, 3, 31, 10)],
    "tiny": [
        (7, 2, 2, 2, 1, 1),
        (1, 1, 1, 1, 1, 2),
        (1, 3, 3, 3, 3, 3),
        *[(2, 4, 5, 3, 4, 16)] * 3,
    ],
    "long": [(1, 4, 5, 4, 5, 256)],
    "padded": [(2, 16, 20, 1, 1, 10), (1, 80, 2, 79, 2, 10), (1, 3, 3, 3, 3, 10)],
    "sequential": [(3, 6, 37, 5, 35, 10), (1, 4, 4, 4, 4, 3)],
}
KINDS = ["noise", "one wave", "spikes", "extremes", "patches", "corner", "constant"]


def model_of(shape):
    rng = np.random.default_rng(0)
    layers = tuple(SampledLayer(tuple(range(count)), 1, *grid) for count, *grid in shape)
    scales = 2.0 ** rng.integers(-16, -12, sum(each[0] for each in shape))
    count = len(layers)
    arrays = (
        rng.normal(size=sum(each.features + 1 for each in layers)),
        rng.normal(size=sum(each.features * (each.features + 1) // 2 for each in layers)) / 4,
        *(rng.uniform(1, 2, size) for size in (count, count, count + 1, count + 1)),
    )
    scorer = Scorer(*(each.astype(np.float32) for each in arrays), threshold=3.0)
    return EfficientMDD(
        frame_size=(1, 1),
        layers=layers,
        scales=scales.astype(np.float32),
        variance_floor_steps=VARIANCE_FLOOR_STEPS,
        flat_below=0.05,
        persistent_above_percent=60,
        history_frames=9,
        warm_up_frames=2,
        window=3,
        float32=scorer,
        int16=scorer,
    )


def with_random_rule(model):
    """Its decoder has a decay, and a rest that differs from bin to bin."""
    rng = np.random.default_rng(0)
    rest, table = rng.integers(-3, 4, 10, np.int32), rng.integers(-1, 2, TABLE_ENTRIES, np.int8)
    usual, scales, thresholds = rng.uniform(0.5, 2, (3, 2, 3)).astype(np.float32)
    limits = usual, scales, thresholds, np.array([1, 2, 3])
    rule = SequentialRule(Decoder(1, 131, rest, table), *limits, Support(1, 1, 0))
    return replace(model, rule=rule).with_sequential()


def steps_of(kind, size, level, shape, rng):
    """One layer, in int16 steps."""
    if kind == "noise":
        return level + size * rng.normal(size=shape)
    if kind == "one wave":  # Every cell rounds alike, so no error averages out.
        return level + size * np.broadcast_to(rng.normal(size=shape[-1]), shape)
    if kind == "spikes":
        return level + size * (rng.random(shape) < 0.3 / shape[-1])
    if kind == "halves":
        return level + rng.integers(-size, size, shape) + 0.5
    if kind == "extremes":
        return rng.choice([-32_768.0, 32_767.0], shape)
    if kind == "patches":  # A few stirred cells, some of them faint and some constant over time.
        sizes = size * rng.choice([0, 0.01, 1], (*shape[:3], 1), p=[0.9, 0.07, 0.03])
        return level + sizes * (1 + rng.normal(size=shape) * rng.integers(0, 2, sizes.shape))
    steps = np.full(shape, float(level))
    if kind == "corner":  # A tiny sensor, far from the padding around it.
        steps[:, 0, 0] += size * rng.normal(1, 0.3, shape[-1])
        steps += size / 100 * rng.random(shape)
    if kind == "tie" and shape[1:] == (3, 3, 10):  # The mean map's window is exactly on the limit.
        steps[..., 0] += rng.permutation([3, 3, -3, -3, 0, 0, 0, 0, 0]).reshape(3, 3)
    return steps


def frame_of(model, precision, kind, size, level, rng):
    layers = [steps_of(kind, size, level, each.shape, rng) for each in model.layers]
    steps = np.concatenate(layers, axis=None)
    if precision == "int16":
        return GoldenFrame(steps.round().clip(-32_768, 32_767).astype(np.int16))
    return GoldenFrame(as_samples(steps, model, precision))


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    """Compares the core with Python on some frames, and returns Python's results."""

    @cache
    def built(name, target):
        folder, model = tmp_path_factory.mktemp(name), model_of(SHAPES[name])
        model = with_random_rule(model) if name == "sequential" else model
        for file, text in model_sources(model).items():
            (folder / file).write_text(text)
        return model, Replayer(target, folder, folder), folder / "vectors.bin"

    def compare(name, target, precision, recipes, seed):
        (model, replayer, path), rng = built(name, target), np.random.default_rng(seed)
        frames = (frame_of(model, precision, *each, rng) for each in recipes)
        write_vectors(path, model, precision, frames)
        expected = read_vectors(path)
        assert disagreements(model, precision, expected, replayer.results(path)) == []
        return expected

    return compare


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(("name", "target"), [*((name, HOST) for name in SHAPES), ("wide", M4F)])
def test_other_shapes_match_python(replay, name, target, precision):
    sizes, levels = (1, 5, 300, 30_000), (0, -30_000)
    recipes = [(kind, size, level) for kind in KINDS for size in sizes for level in levels]
    expected = replay(name, target, precision, recipes, seed=1)
    assert not expected.fault.any()
    assert np.ptp(expected.features[:, -1]) > 0


@settings(max_examples=25, phases=[Phase.generate])
@given(
    name=st.sampled_from(list(SHAPES)),
    precision=st.sampled_from(PRECISIONS),
    recipes=st.lists(
        st.tuples(st.sampled_from(KINDS), st.integers(0, 65_535), st.integers(-32_768, 32_767)),
        min_size=8,
        max_size=12,
    ),
    seed=st.integers(0, 1000),
)
def test_any_sizes_and_levels_stay_within_the_bounds(replay, name, precision, recipes, seed):
    assert len(replay(name, HOST, precision, recipes, seed)) == len(recipes)


@pytest.mark.parametrize("target", [HOST, M4F])
def test_frames_after_a_fault_score_as_if_it_had_not_come(replay, target):
    unsound = [("noise", 1e30, 0), ("constant", 0, np.nan), ("constant", 0, np.inf)]
    unsound += [("constant", 0, 1e20), ("spikes", 1e13, 0)]
    recipes = [each for fault in unsound for each in (("patches", 300, 100), fault)]
    expected = replay("wide", target, "float32", [*recipes, ("noise", 1e8, 0)], seed=2)
    assert expected.fault.tolist() == [False, True] * len(unsound) + [False]


@pytest.mark.parametrize(("precision", "level"), [("int16", 77), ("int16", -9001), ("float32", 0)])
def test_a_window_exactly_on_the_limit_is_not_flat(replay, precision, level):
    recipes = [("constant", 0, level)] * 2 + [("tie", 0, level)] * 6
    shares = replay("padded", HOST, precision, recipes, seed=3).features[:, -1]
    assert shares.tolist() == [0, 1, 1] + [0] * 5


def test_samples_halfway_between_two_steps_give_python_s_events(replay):
    expected = replay("sequential", HOST, "float32", [("halves", 200, 0)] * 4, seed=4)
    assert np.ptp(expected.sequential_branches[:, -1]) > 0


def test_the_self_check_passes_where_an_excess_kurtosis_is_near_zero(tmp_path):
    model = model_of([(4, 1, 1, 1, 1, steps) for steps in (17, 7, 5, 5, 23, 8)])
    for file, text in model_sources(model).items():
        (tmp_path / file).write_text(text)
    frame = built_in_frame(model)
    write_vectors(tmp_path / "one.bin", model, "int16", [GoldenFrame(frame)])
    found = Replayer(HOST, tmp_path, tmp_path).results(tmp_path / "one.bin")
    assert np.abs(found.features[0, 8:12]).min() < 0.02
