"""The default monitor on simulated drives: when, where and what."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gen1c_mdd import (
    FAMILIES,
    Log,
    Monitor,
    Verdict,
    corrupt,
    draw_corruption,
    extract,
    simulate_drive,
)
from gen1c_mdd.diagnosis import Diagnosis, Finding
from gen1c_mdd.gauges import read_gauges
from snncore import InputError
from snncore.events import Events

SIZE = {"width": 96, "height": 80}
ONSET, END, FRAMES = 20, 80, 150


@pytest.fixture(scope="module")
def monitor():
    drives = [simulate_drive(seed, 128, **SIZE).take(range(128)) for seed in range(10)]
    return Monitor.fit(drives, host_width=2, window=16)


@pytest.fixture(scope="module")
def clean():
    return simulate_drive(20, FRAMES, **SIZE).take(range(FRAMES))


def midway(clean, *families, severity=5):
    frames = clean.copy()
    for family in families:
        frames[ONSET:END] = corrupt(frames[ONSET:END], family, severity)
    return frames


def logged(verdicts):
    log = Log()
    for verdict in verdicts:
        log.add(verdict)
    return log


def sizes(monitor, frames):
    log = logged(monitor.watch(frames, "input"))
    return {each.kind: each.size for episode in log.episodes for each in episode.findings}


@pytest.mark.parametrize("detector", ["monitor", "input", "membranes"])
def test_an_unseen_clean_drive_raises_no_alarm(monitor, clean, detector):
    assert not any(each.alarm or each.diagnosis for each in monitor.watch(clean, detector))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_fault_is_found_named_and_timed_and_its_alarm_ends(monitor, clean, family):
    frames = midway(clean, family)
    changed = np.flatnonzero((frames != clean).any((1, 2, 3)))
    (episode,) = logged(monitor.watch(frames)).episodes
    assert [each.kind for each in episode.findings] == [family]
    # In a still region, only noise events tell whether it lives.
    late = 15 if family == "spatial_dropout" else 5
    assert 0 <= episode.raised - changed[0] < 2 * late
    assert abs(episode.onset - changed[0]) <= 3
    assert abs(episode.last_evidence - changed[-1]) <= late
    assert episode.recovered - episode.last_evidence in (20, 60)
    assert episode.diagnosis.layer in (1, 2, 3, 4)
    if family in ("hot_pixel", "spatial_dropout"):  # The map is not that of the fading fault.
        truth = draw_corruption(family, 5, clean.shape).pixels(0)
        assert episode.findings[0].pixels[truth].mean() > 0.95


@pytest.mark.parametrize("family", FAMILIES)
def test_a_fault_that_is_there_from_the_first_frame_is_found(monitor, clean, family):
    assert set(sizes(monitor, corrupt(clean[:64], family, 5))) == {family}


@pytest.mark.parametrize("family", ["hot_pixel", "spatial_dropout", "event_flood"])
def test_the_map_shows_the_pixels(monitor, clean, family):
    fault = draw_corruption(family, 4, clean.shape)
    last = 4 * (np.flatnonzero(fault.frames[::4])[-1])
    *_, verdict = monitor.watch(fault.apply(clean)[: last + 1], "input")
    found, truth = verdict.diagnosis.pixels, fault.pixels(last)
    assert (found & truth).sum() / (found | truth).sum() > 0.9


def test_sizes_are_in_physical_units(monitor, clean):
    frames = clean[:100].copy()
    frames[:, :, [5, 40], [9, 70]] = 30
    frames[:, :, 50:70, 10:40] = 0
    assert sizes(monitor, frames) == {
        "hot_pixel": {"pixels": 2, "events_per_s": 30 * 20 / 0.05},
        "spatial_dropout": {"area_px": 600, "sensor_share": 600 / (96 * 80)},
    }
    *_, verdict = monitor.watch(frames)
    boxes = [
        each["boxes"] for each in json.loads(json.dumps(verdict.to_dict()))["diagnosis"]["findings"]
    ]
    assert boxes == [[[9, 5, 1, 1], [70, 40, 1, 1]], [[10, 50, 30, 20]]]

    frames = clean[:40].copy()
    frames[:, 12:], frames[:, 10:12] = clean[:40, 10:18], 0
    assert sizes(monitor, frames) == {"temporal_jitter": {"off_lag_ms": 0, "on_lag_ms": 10}}
    assert sizes(monitor, clean[:40] * 2) == {"event_rate_shift": {"factor": 2}}

    frames = clean.copy()
    frames[::5] = np.roll(clean[::5], 10, axis=1)
    assert sizes(monitor, frames)["polarity_flip"]["swaps_per_s"] == pytest.approx(8, rel=0.15)


def test_a_dead_column_noise_and_a_silent_camera(monitor, clean):
    frames = clean.copy()
    frames[..., 20] = 0
    assert sizes(monitor, frames) == {"dead_line": {"rows": 0, "columns": 1}}
    added = np.random.default_rng(0).poisson(8 * 0.05 / 20, clean[:40].shape).astype(np.uint8)
    found = sizes(monitor, (clean[:40] + added).clip(max=10))
    assert found == {"background_noise": {"events_per_pixel_s": pytest.approx(8, rel=0.2)}}
    assert sizes(monitor, 0 * clean[:40])["spatial_dropout"]["sensor_share"] == 1


@pytest.mark.parametrize("rows", [3, 4, 8])
def test_a_band_of_dead_rows_is_one_fault(monitor, clean, rows):
    frames = clean.copy()
    frames[:, :, 40 : 40 + rows] = 0
    assert sizes(monitor, frames) == {"dead_line": {"rows": rows, "columns": 0}}


def test_a_dead_polarity_and_a_flood_of_the_whole_sensor(monitor, clean):
    frames = clean[:END].copy()
    frames[ONSET:, 10:] = 0
    (episode,) = logged(monitor.watch(frames[: ONSET + 21], "input")).episodes
    assert episode.onset == pytest.approx(ONSET, abs=3)
    *_, verdict = monitor.watch(frames[: ONSET + 21], "input")
    (finding,) = verdict.diagnosis.findings
    assert finding.size == {"off_events_per_s": frames[ONSET + 20].sum() * 20, "on_events_per_s": 0}
    assert set(sizes(monitor, clean[:40] + 200)) == {"event_flood"}


def test_a_few_events_of_one_polarity_are_no_dead_polarity(monitor, clean):
    frames = clean[:30].copy()
    frames[:10, 0] = frames[10:] = 0
    frames[10:, 5, 3, 3] = 1
    verdicts = list(monitor.watch(frames, "input"))
    assert "timing" in verdicts[-1].diagnosis.branches
    assert not any("dead_polarity" in each.diagnosis.kinds for each in verdicts if each.alarm)


@pytest.mark.parametrize(
    "pair",
    [
        ("hot_pixel", "polarity_flip"),
        ("event_flood", "temporal_jitter"),
        ("spatial_dropout", "hot_pixel"),
        ("temporal_jitter", "event_rate_shift"),
    ],
)
def test_both_of_a_pair_are_named(monitor, clean, pair):
    assert set(sizes(monitor, midway(clean, *pair, severity=4))) == set(pair)


def test_a_fault_with_no_known_signature_is_unrecognised(monitor, clean):
    frames = clean[:40].copy()
    frames[:, 4] = 0  # One channel is empty, as under a lag, but not at an end of the frame.
    *_, verdict = monitor.watch(frames)
    assert verdict.diagnosis.kinds == ("unrecognised",)


def test_stored_values_and_any_chunks_give_the_verdicts_of_watch(monitor, clean):
    frames = midway(clean, "spatial_dropout", "polarity_flip")
    verdicts, panel = list(monitor.watch(frames)), monitor.panels["monitor"]
    mdd = monitor.detector.branches(extract(monitor.host, frames))
    branches = panel.branches(read_gauges(frames), mdd)
    assert_allclose(branches.max(1), [each.score for each in verdicts], atol=1e-6)
    assert_array_equal(panel.alarms(branches).any(1), [each.alarm for each in verdicts])
    for detector, scores in monitor.scores(frames[:30]).items():
        assert_allclose(
            scores, [each.score for each in monitor.watch(frames[:30], detector)], atol=1e-6
        )
    live = monitor.watch(iter(np.split(frames, [1, 30, 31, 47])))
    assert [v.diagnosis and (v.diagnosis.findings, v.diagnosis.onset) for v in live] == [
        v.diagnosis and (v.diagnosis.findings, v.diagnosis.onset) for v in verdicts
    ]


def test_the_input_detector_runs_no_network(monitor, clean):
    class Broken:
        fingerprint = monitor.host.fingerprint

    *_, verdict = replace(monitor, host=Broken()).watch(corrupt(clean[:4], "hot_pixel"), "input")
    assert (verdict.diagnosis.kinds, verdict.diagnosis.layer) == (("hot_pixel",), None)


def test_chunks_of_events_give_the_verdicts_of_their_frames(monitor, clean):
    events = Events.join(list(simulate_drive(20, 12, **SIZE).events()))
    watcher = monitor.watcher()
    verdicts = watcher.advance(0)
    for start in range(0, len(events), 777):
        verdicts += watcher.push(events[start : start + 777]) + watcher.push(events[:0])
    assert len(verdicts) == 11
    verdicts += watcher.advance(600_000)
    expected = [each.score for each in monitor.watch(clean[:12])]
    assert_allclose([each.score for each in verdicts], expected, atol=1e-4)
    assert watcher.advance(2_000_000)[-1].alarm
    assert len(list(monitor.watch(iter([events])))) == 11
    late = monitor.watcher()
    assert late.push(clean[:0]) + late.advance(np.uint32(2**32 - 60_000)) == []
    assert len(late.advance(np.uint32(2**32 - 1))) == 1

    with pytest.raises(InputError, match="the time goes back"):
        watcher.push(events[:5])
    with pytest.raises(InputError, match="the time jumps"):
        watcher.advance(10**12)
    with pytest.raises(InputError, match="of 4×3, but 96×80"):
        watcher.push(Events([0], [0], [0], [0], 4, 3))
    with pytest.raises(InputError, match="no detector is called 'best'"):
        monitor.watcher("best")


def alarm_with(frame, **areas):
    found = [Finding(kind, "dead", {"area_px": n}, np.arange(99) < n) for kind, n in areas.items()]
    diagnosis = Diagnosis(tuple(found), 0, frame, ("dead",), None, None)
    return Verdict(frame, frame, {"dead": frame}, None, None, True, diagnosis)


def test_a_log_keeps_the_map_from_before_part_of_it_revived():
    areas = enumerate([90] * 4 + [40] * 50 + [20] * 20)
    (episode,) = logged(alarm_with(frame, spatial_dropout=n) for frame, n in areas).episodes
    assert episode.findings[0].size == {"area_px": 40}


def test_a_long_alarm_hides_no_shorter_fault():
    spans = {"hot_pixel": (0, 900), "event_flood": (100, 125), "spatial_dropout": (300, 304)}
    spans["dead_line"] = 898, 900
    (episode,) = logged(
        alarm_with(frame, **{kind: 1 for kind, span in spans.items() if frame in range(*span)})
        for frame in range(900)
    ).episodes
    assert [each.kind for each in episode.findings] == ["hot_pixel", "event_flood", "dead_line"]
    assert episode.named_at == {kind: first for kind, (first, _) in spans.items()}


def test_a_log_does_not_grow():
    log = logged(Verdict(n, n, {"a": n}, None, None, n % 10 == 3) for n in range(9_000))
    assert (log.alarms, len(log.episodes), log.step) == (900, 100, 8)
    assert log.timeline[:, 0].tolist() == list(range(7, 9_000, 8))
    assert (log.episodes[-1].raised, log.episodes[-1].recovered) == (8_993, 8_994)


def test_a_version_3_file_opens():
    folder = Path(__file__).parent / "fixtures" / "monitor-v3"
    monitor = Monitor.load(folder / "monitor.safetensors")
    frames = np.random.default_rng(1000).poisson(0.08, (16, 20, 24, 40)).astype(np.uint8)
    frames[8:, :, 4, 4] = 40
    for detector, expected in json.loads((folder / "expected.json").read_text()).items():
        verdicts = list(monitor.watch(frames, detector))
        # Rounding differs between processors, and may move a spike.
        assert [v.score for v in verdicts] == pytest.approx(expected["scores"], rel=0.02, abs=0.1)
        assert [v.alarm for v in verdicts] == expected["alarms"]
