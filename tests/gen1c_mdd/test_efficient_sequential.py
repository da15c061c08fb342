"""Efficient MDD's decoder and sequential alarm: by hand, and fitted on simulated drives."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gen1c_mdd import EfficientMDD, FrontEnd, Monitor, corrupt, simulate_drive
from gen1c_mdd.alarms import Support
from gen1c_mdd.efficient import PRECISIONS, FrameFaultError, SampledLayer
from gen1c_mdd.efficient.batch import read_recording, sequential_values
from gen1c_mdd.efficient.decoder import TABLE_ENTRIES, Decoder, SampledGauges
from gen1c_mdd.efficient.descriptor import Descriptor
from gen1c_mdd.efficient.fitting import fit_rule
from gen1c_mdd.efficient.sequential import SequentialAlarm, SequentialRule
from snncore import InputError

FIXTURES = Path(__file__).parent / "fixtures"
CELLS = 6
LINE = Descriptor(
    (1, 1), (SampledLayer((0,), 1, 1, CELLS, 1, CELLS, 10),), np.float32([0.25]), 16, 0.05, 99, 9, 1
)
SIGNS = np.sign(np.arange(TABLE_ENTRIES) - TABLE_ENTRIES // 2).astype(np.int8)
BY_SIGN = Decoder(0, 0, np.zeros(10, np.int32), SIGNS)


def drive(seed, frames=120):
    return np.concatenate(list(simulate_drive(seed, frames, width=76, height=60).chunks()))


@pytest.fixture(scope="module")
def drives():
    return [drive(seed) for seed in range(4)]


@pytest.fixture(scope="module")
def monitor(drives):
    return Monitor.fit(drives[:3], host_width=4, window=16, false_alarms_per_hour=2)


def streamed(monitor, frames, precision="int16"):
    model = monitor.efficient.with_sequential()
    samples = model.sample(monitor.host, frames)
    samples = model.quantise(samples) if precision == "int16" else samples
    return [each.sequential for each in map(model.stream(precision).push, samples)]


def test_the_gauges_by_hand():
    on = np.ones((CELLS, 10), np.int16)
    late = on * (np.arange(10) > 0)
    frames = np.array([on, -on, late, late, on], np.int16).reshape(5, -1)
    timing, seam = SampledGauges(LINE, BY_SIGN).read(frames).T
    # The first bin misses the mean of all ten, twice over.
    assert_allclose(timing, [0, 0, 5.4, 10.8, 0], rtol=1e-6)
    # Six products of 5 × 5, within each frame and, negated, across the seam.
    assert seam[1] == pytest.approx(150**2 / (6 * 25**2 + 1))
    assert seam[0] == 0 > seam[3]


def test_what_is_left_of_the_bin_before_is_no_event():
    levels = np.zeros((1, CELLS, 10), np.int16)
    levels[0, 0] = [64, 32, 16, 8, 4, -30, -15, -8, -4, -2]
    events = replace(BY_SIGN, decay=128).events(LINE, levels.reshape(1, -1))
    assert events[0, 0].tolist() == [1, 0, 0, 0, 0, -1, 0, 0, 0, 0]


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 7), st.sampled_from([0.1, 30, 1e5]))
def test_neither_chunks_nor_the_precision_change_a_reading(seed, cut, size):
    samples = np.random.default_rng(seed).normal(0, size, (8, CELLS * 10)).astype(np.float32)
    gauges = SampledGauges(LINE, BY_SIGN)
    parts = [gauges.read(each) for each in np.split(LINE.quantise(samples), [cut])]
    assert_array_equal(np.concatenate(parts), SampledGauges(LINE, BY_SIGN).read(samples))


def test_onset_and_recovery_by_hand():
    ones = np.ones((2, 3), np.float32)
    rule = SequentialRule(BY_SIGN, 0 * ones, ones, 3 * ones, np.array([2, 2, 2]), Support(1, 1, 0))
    alarm, still = SequentialAlarm(LINE, rule, "int16"), np.zeros(CELLS * 10, np.int16)
    scores = [2, -5, 3, 3, 90, 0, 0, 0, 0, 5]  # The sums are 1, 0, 2, 4, 92, 2, 1, 0, 0 and 4.
    found = [alarm.add(still, score, count) for count, score in enumerate(scores, 1)]
    assert [each.onset for each in found] == [None] * 3 + [2, 2, 2] + [None] * 3 + [9]
    assert {each.standing for each in found} == {(), ("score",)}


@pytest.mark.parametrize("time", ["independent", "recurrent"])
def test_the_decoder_reads_the_polarity_of_unseen_events(drives, time):
    host = FrontEnd(4, time=time).calibrate(drives[0])
    model, frames = EfficientMDD.fit(host, drives[0], drives[1], window=16), drives[3][-20:].copy()
    frames[:, :10] = 0
    for sign, shown in ((1, frames), (-1, np.roll(frames, 10, 1))):
        events = sign * model.rule.decoder.events(model, model.sample(host, shown))
        assert (events > 0).sum() > max(8 * (events < 0).sum(), 100)


@pytest.mark.parametrize(
    ("family", "branch"), [("polarity_flip", "seam"), ("temporal_jitter", "timing")]
)
def test_it_finds_what_the_score_misses_and_recovers(monitor, drives, family, branch):
    frames = drives[1].copy()  # After 18 s of fitting, a new scene would raise the score's alarm.
    assert not any(each.alarm for each in streamed(monitor, frames))
    frames[20:50] = corrupt(frames[20:50], family, 5)
    found = streamed(monitor, frames)
    first = next(each for each in found if each.alarm)
    assert first.standing == (branch,)
    assert 18 <= first.onset < 40
    assert not found[-1].alarm


def test_persistence_alone_raises_no_sequential_alarm(monitor, drives):
    model = monitor.efficient.with_sequential()
    means = model.float32.branch_means - np.float32([0, 0, 0, 0, 1000])  # as after a parked start
    model = replace(model, float32=replace(model.float32, branch_means=means))
    found = list(map(model.stream().push, model.sample(monitor.host, drives[1][:32])))
    assert found[-1].alarm
    assert [each.sequential for each in found] == streamed(monitor, drives[1][:32], "float32")


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_recording_reads_as_it_streams(monitor, drives, precision):
    model, frames = monitor.efficient, corrupt(drives[3][:70], "polarity_flip", 5)
    read = read_recording(model, model.rule.decoder, monitor.host, frames)
    values = sequential_values(model, *read)[:, PRECISIONS.index(precision)]
    found = streamed(monitor, frames, precision)
    branches = [list(each.branches.values()) for each in found]
    assert_allclose(branches, model.rule.branches(values, precision), rtol=1e-4, atol=1e-4)
    assert_array_equal(
        [each.alarm for each in found], model.rule.standing(values, precision).any(1)
    )


def test_a_faulty_frame_and_a_reset_leave_no_trace(monitor, drives):
    model, frames = monitor.efficient.with_sequential(), corrupt(drives[3][:12], "polarity_flip", 5)
    stream, samples = model.stream(), model.sample(monitor.host, frames)
    for _ in range(2):
        found = []
        for frame in samples:
            with pytest.raises(FrameFaultError):
                stream.push(np.r_[-frame[:-1], np.float32("nan")])
            found.append(stream.push(frame).sequential)
        assert found == streamed(monitor, frames, "float32")
        stream.reset()


def test_the_monitor_s_one_pass_gives_the_rule_of_a_pass_of_its_own(monitor, drives):
    model = monitor.efficient
    read = [read_recording(model, model.rule.decoder, monitor.host, each) for each in drives[:3]]
    alone = fit_rule(model, model.rule.decoder, *zip(*read, strict=True), 2).rule.to_arrays()
    for name, array in model.rule.to_arrays().items():
        assert_allclose(array, alone[name], rtol=1e-5)


def test_a_lower_rate_raises_the_limits(monitor):
    clean = [np.random.default_rng(0).exponential(20, (5000, 2, 3))]
    often, seldom = (SequentialRule.fit(BY_SIGN, clean, rate) for rate in (60, 0.01))
    assert (seldom.scales > often.scales).all()
    assert monitor.efficient.rule.support == Support(2, 360, 0)


def test_it_is_saved_and_is_off_until_asked_for(monitor, tmp_path):
    monitor.save(tmp_path / "m")
    model = Monitor.load(tmp_path / "m").efficient
    assert model.stream().push(np.zeros(model.values, np.float32)).sequential is None
    assert model.identity == replace(model, rule=None).identity != model.with_sequential().identity
    assert model.with_sequential().identity == monitor.efficient.with_sequential().identity


def test_a_version_4_file_opens():
    monitor = Monitor.load(FIXTURES / "monitor-v4" / "monitor.safetensors")
    expected = json.loads((FIXTURES / "monitor-v4" / "expected.json").read_text())
    frames = np.random.default_rng(1000).poisson(0.08, (16, 20, 24, 40)).astype(np.uint8)
    frames[8:, :2] = 0
    found = streamed(monitor, frames)
    assert monitor.efficient.with_sequential().identity == expected["identity"]
    # Rounding differs between processors, and may hide an event.
    timing = pytest.approx(expected["timing"], rel=0.02, abs=0.1)
    assert [each.branches["timing"] for each in found] == timing
    assert [each.onset for each in found] == expected["onsets"]


@pytest.mark.parametrize("version", [2, 3])
def test_an_earlier_file_says_to_fit_again(version):
    model = Monitor.load(FIXTURES / f"monitor-v{version}" / "monitor.safetensors").efficient
    with pytest.raises(InputError, match=r"has no sequential alarm.*fit it again"):
        model.with_sequential()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("decoder", [4, 0]),
        ("decoder", [0, 257]),
        ("rest", [0] * 9),
        ("rest", [10**6] * 10),
        ("polarities", [2] * TABLE_ENTRIES),
        ("polarities", [1]),
        ("scales", np.zeros((2, 3))),
        ("thresholds", np.full((2, 3), 1e300)),
        ("holds", [20, 20]),
        ("clean", [0, 0]),
    ],
)
def test_impossible_arrays_are_refused(monitor, name, value):
    arrays = monitor.efficient.to_arrays() | {f"sequential.{name}": np.array(value)}
    with pytest.raises(InputError, match=f"array {name} "):
        EfficientMDD.from_arrays(arrays)
