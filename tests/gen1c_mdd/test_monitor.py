import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from direct_mdd import DirectMDD
from gen1c_mdd import FrontEnd, Monitor, Tap, corrupt, extract, open_recording, simulate_drive
from gen1c_mdd.corruptions import corrupted
from gen1c_mdd.monitor.division import divide
from gen1c_mdd.monitor.saving import FORMAT
from snncore import LIF, InputError
from snncore.events import Events, write_events

SAVED = Path(__file__).parent / "fixtures" / "monitor-v1"
WINDOW = 8


def noise(seed, count=96, height=24, width=40):
    """A steady scene, on which any fault stands out."""
    return np.random.default_rng(seed).poisson(0.08, (count, 20, height, width)).astype(np.uint8)


def scores(monitor, frames, detector=None):
    return np.array([verdict.score for verdict in monitor.watch(frames, detector)])


@pytest.fixture(scope="module")
def clean():
    return [noise(seed) for seed in range(6)]


@pytest.fixture(scope="module")
def monitor(clean):
    return Monitor.fit(clean, host_width=8, window=WINDOW)


def test_faults_raise_alarms_and_clean_frames_seldom_do(monitor):
    frames = noise(100, 320)
    assert np.mean([verdict.alarm for verdict in monitor.watch(frames, "mdd")]) < 0.25
    for family in ("hot_pixel", "temporal_jitter", "event_rate_shift"):
        alarms = [verdict.alarm for verdict in monitor.watch(corrupt(frames, family, 5), "mdd")]
        assert alarms == [False] * (WINDOW - 1) + [True] * (321 - WINDOW)


def test_a_dead_region_raises_an_alarm_even_under_a_threshold_that_no_score_reaches(monitor):
    deaf = replace(monitor, rule=replace(monitor.rule, threshold=1e30))
    frames = noise(101, 32)
    assert not any(verdict.alarm for verdict in deaf.watch(frames, "mdd"))
    frames[:, :, 6:16, 10:20] = 0
    assert all(verdict.alarm for verdict in list(deaf.watch(frames, "mdd"))[WINDOW - 1 :])


def test_with_many_recordings_scores_and_threshold_are_the_paper_s():
    clean = [noise(seed, 32) for seed in range(30)]
    monitor = Monitor.fit(clean, host_width=8, window=WINDOW)
    stretches = divide([32] * 30, WINDOW, "")
    parts = [
        [extract(monitor.host, clean[s.recording]) for s in stretches if s.calibrates == wanted]
        for wanted in (False, True)
    ]
    assert list(map(len, parts)) == [25, 5]
    direct = DirectMDD(*parts)
    frames = corrupt(noise(70), "polarity_flip")
    expected = direct.branches(extract(monitor.host, frames)).max(1)
    assert_allclose(scores(monitor, frames, "mdd"), expected, atol=1e-2)
    means = [
        [direct.branches(each).max(1).reshape(-1, WINDOW).mean(1) for each in part]
        for part in (parts[1], parts[0] + parts[1])
    ]
    level = max(np.percentile(each, 95) for each in means)
    assert monitor.rule.threshold == pytest.approx(level, abs=1e-2)


@pytest.mark.parametrize("detector", ["monitor", "mdd"])
@pytest.mark.parametrize("scenes", ["two unlike", "a quiet end"])
def test_the_clean_recordings_themselves_raise_few_alarms(scenes, detector):
    busy, quiet = noise(0, 160) * 3, noise(1, 80) * noise(2, 80).clip(max=1)
    clean = [busy, quiet] if scenes == "two unlike" else [np.concatenate([busy, 0 * quiet])]
    monitor = Monitor.fit(clean, host_width=4, window=WINDOW)
    assert np.mean([v.alarm for each in clean for v in monitor.watch(each, detector)]) < 0.1
    assert list(monitor.watch(corrupt(busy, "temporal_jitter", 5), detector))[-1].alarm


def test_a_copy_of_a_recording_is_left_out(clean, monitor):
    assert Monitor.fit([*clean, clean[2].copy()], host_width=8, window=WINDOW).rule == monitor.rule


@pytest.mark.parametrize("detector", ["monitor", "mdd"])
@pytest.mark.parametrize(("count", "ends"), [(3, []), (4, [3]), (19, [7, 15]), (20, [7, 15, 19])])
def test_windows_do_not_overlap_and_half_of_one_counts(monitor, count, ends, detector):
    verdicts = list(monitor.watch(noise(8, count), detector))
    assert [verdict.frame for verdict in verdicts] == list(range(count))
    assert [each.frame for each in verdicts if each.window_score is not None] == ends
    for end in ends:
        window = verdicts[end // WINDOW * WINDOW : end + 1]
        assert verdicts[end].window_score == pytest.approx(np.mean([v.score for v in window]))
    assert all(verdict.score == max(verdict.branches.values()) for verdict in verdicts)


def test_an_alarm_of_mdd_ends_with_the_window_after_its_fault(monitor):
    frames = noise(9, 24)
    frames[8:16, :, 3, 3] = 200
    assert [v.alarm for v in monitor.watch(frames, "mdd")] == [False] * 15 + [True] * 8 + [False]


def test_a_live_source_is_answered_at_once_and_as_a_file_is(monitor):
    frames, asked = noise(10, 70), []

    def camera():
        for frame in frames:
            asked.append(frame)
            yield frame

    live = []
    for verdict in monitor.watch(camera()):
        assert len(asked) == verdict.frame + 1
        live.append(verdict.score)
    assert_allclose(live, scores(monitor, frames), atol=1e-3)


def test_watching_ten_times_as_long_takes_no_more_memory(monitor):
    drive = np.tile(simulate_drive(1, 128, width=40, height=24).take(range(128)), (10, 1, 1, 1))

    def peak(frames):
        tracemalloc.start()
        for _ in monitor.watch(corrupted(drive[:frames], "hot_pixel")):  # Made chunk by chunk.
            pass
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(64)
    assert peak(1280) < 1.25 * peak(128)


@given(
    st.lists(st.integers(1, 100) | st.integers(1, 3000), min_size=1, max_size=40),
    st.sampled_from([1, 8, 64]),
)
@settings(max_examples=400)
def test_every_division_uses_each_frame_once_and_leaves_enough_on_both_sides(lengths, window):
    if sum(lengths) < max(2 * window, 32) or max(lengths) < max(window / 2, 8):
        with pytest.raises(InputError, match=r"too little|a decision takes"):
            divide(lengths, window, "data")
        return
    stretches, uses = divide(lengths, window, "data"), [np.zeros(size) for size in lengths]
    for each in stretches:
        uses[each.recording][each.start : each.stop] += 1
    assert (np.concatenate(uses) == 1).all()
    calibrating = [each.stop - each.start for each in stretches if each.calibrates]
    assert min(calibrating) >= max(window / 2, 8)
    assert sum(lengths) - sum(calibrating) >= max(16, sum(lengths) / 3)


def test_many_recordings_are_divided_whole_five_to_one():
    stretches = divide([1136] * 60, 64, "")
    assert sorted(each.calibrates for each in stretches) == [False] * 50 + [True] * 10


def test_too_little_clean_data_is_an_error():
    with pytest.raises(InputError, match=r"at least 128 frames \(6.4 s\) and has 24"):
        Monitor.fit([noise(0, 24)])


def test_a_bare_network_is_tapped_and_numpy_numbers_are_taken(clean, tmp_path):
    network = torch.nn.Sequential(torch.nn.Flatten(1, 2), torch.nn.Conv2d(2, 4, 3), LIF())
    network.insert(2, torch.nn.Unflatten(1, (1, 4)))
    assert isinstance(Monitor.fit(clean[0], host=network, window=WINDOW).host, Tap)
    fitted = Monitor.fit(iter(clean[:2]), host_width=np.int64(2), window=np.int64(WINDOW))
    fitted.save(tmp_path / "m")
    assert Monitor.load(tmp_path / "m").host.width == 2


def test_frames_of_another_size_are_refused(monitor, tmp_path):
    with pytest.raises(InputError, match="is 24×40, but 40×24 is expected"):
        monitor.watch(noise(0, 4, 40, 24))
    with pytest.raises(InputError, match="is 39×24"):
        monitor.watcher().push(noise(0, 1, 24, 39)[0])
    with pytest.raises(InputError, match="is downsampled by 2"):
        monitor.watch(open_recording(noise(0), downsample=2))
    write_events(tmp_path / "other.npz", Events([0, 60_000], [0, 1], [0, 1], [0, 1], 32, 24))
    with pytest.raises(InputError, match=r"other\.npz: is 32×24"):
        monitor.watch(tmp_path / "other.npz")
    with pytest.raises(InputError, match="one kind of sensor"):
        Monitor.fit([noise(0), noise(1, width=41)])


def test_downsampling_is_remembered(clean, tmp_path):
    Monitor.fit(clean, host_width=2, window=WINDOW, downsample=2).save(tmp_path / "m")
    monitor, frames = Monitor.load(tmp_path / "m"), noise(11, 8)
    assert (monitor.width, monitor.height) == (40, 24)
    assert monitor.open(frames).frame_shape == (20, 12, 20)
    assert_allclose([v.score for v in monitor.watcher().push(frames)], scores(monitor, frames))


def test_a_saved_monitor_gives_the_same_verdicts(monitor, tmp_path):
    monitor.save(tmp_path / "new" / "monitor")
    loaded, frames = Monitor.load(tmp_path / "new" / "monitor"), noise(12, 20)
    frames[10:, :, 4, 4] = 30
    for detector in ("monitor", "mdd", "input", "membranes"):
        assert list(loaded.watch(frames, detector)) == list(monitor.watch(frames, detector))
    assert loaded.support == monitor.support
    assert loaded.rule == monitor.rule


def test_a_version_1_file_opens():
    monitor = Monitor.load(SAVED / "monitor.safetensors")
    expected = json.loads((SAVED / "expected.json").read_text())
    frames = noise(1000, 16)
    frames[8:, :, 5, 5] = 40
    verdicts = list(monitor.watch(frames))
    # Rounding differs between processors, and may move a spike.
    assert [v.score for v in verdicts] == pytest.approx(expected["scores"], rel=0.02, abs=0.1)
    assert [v.alarm for v in verdicts] == expected["alarms"]
    assert monitor.rule.threshold == expected["threshold"]
    assert monitor.support is None
    with pytest.raises(InputError, match="holds no 'input' detector; fit it again"):
        monitor.watch(frames, "input")


def test_saving_replaces_only_a_monitor_and_only_when_asked(monitor, tmp_path):
    monitor.save(tmp_path / "m")
    with pytest.raises(InputError, match="already exists"):
        monitor.save(tmp_path / "m")
    monitor.save(tmp_path / "m", overwrite=True)
    (tmp_path / "clip.dat").write_text("events")
    with pytest.raises(InputError, match="not a gen1c monitor"):
        monitor.save(tmp_path / "clip.dat", overwrite=True)
    assert (tmp_path / "clip.dat").read_text() == "events"


def test_another_host_is_refused(monitor, clean, tmp_path):
    monitor.save(tmp_path / "m")
    with pytest.raises(InputError, match="fitted on another host"):
        Monitor.load(tmp_path / "m", host=FrontEnd(8, seed=1).calibrate(clean))
    loaded = Monitor.load(tmp_path / "m")
    loaded.host.calibrate(noise(13))
    with pytest.raises(InputError, match="have changed since"):
        loaded.watch(noise(13))


def test_a_monitor_on_a_tap_needs_its_network_again(clean, tmp_path):
    def tap(seed):
        return Tap(FrontEnd(2, time="recurrent", seed=seed).calibrate(clean[0]))

    fitted = Monitor.fit([each[:24] for each in clean], host=tap(0), window=WINDOW)
    fitted.save(tmp_path / "m")
    with pytest.raises(InputError, match="your own network"):
        Monitor.load(tmp_path / "m")
    with pytest.raises(InputError, match="another host"):
        Monitor.load(tmp_path / "m", host=tap(1))
    loaded = Monitor.load(tmp_path / "m", host=tap(0))
    assert_allclose(scores(loaded, noise(14, 4)), scores(fitted, noise(14, 4)))
    found = scores(Monitor.load(tmp_path / "m", network=False), noise(14, 4), "input")
    assert found.tolist() == scores(fitted, noise(14, 4), "input").tolist()


def test_a_monitor_without_its_network_refuses_what_needs_one(monitor, tmp_path):
    monitor.save(tmp_path / "m")
    loaded = Monitor.load(tmp_path / "m", network=False)
    for detector in "monitor", "mdd", "membranes":
        with pytest.raises(InputError, match="without its network"):
            scores(loaded, noise(14, 4), detector)
    with pytest.raises(InputError, match="without its network"):
        loaded.save(tmp_path / "m", overwrite=True)
    with pytest.raises(InputError, match="omit one"):
        Monitor.load(tmp_path / "m", host=monitor.host, network=False)


def test_damaged_files_are_named(monitor, tmp_path):
    path = tmp_path / "m"
    monitor.save(path)
    saved, whole = FORMAT.read(path), path.read_bytes()
    name = "host.blocks.0.conv.weight"
    rule = saved.metadata["rule"]
    for tensors, metadata in [
        (saved.tensors | {name: saved.tensors[name] + 1}, saved.metadata),
        ({k: v for k, v in saved.tensors.items() if k != "detector.medians"}, saved.metadata),
        (saved.tensors, saved.metadata | {"rule": rule | {"window": 0}}),
        (saved.tensors, saved.metadata | {"rule": rule | {"threshold": "high"}}),
        (saved.tensors, saved.metadata | {"width": 10**9}),
        (saved.tensors, {}),
        *(
            (saved.tensors | {key: change(saved.tensors[key])}, saved.metadata)
            for key, change in [
                ("panels.monitor.thresholds", torch.neg),
                ("panels.monitor.holds", lambda holds: holds[:-1]),
                ("panels.input.histograms", torch.exp),
                ("panels.input.clean", torch.zeros_like),
                ("panels.membranes.rate", torch.zeros_like),
                ("readout.rest", lambda rest: rest[1:]),
            ]
        ),
    ]:
        FORMAT.write(path, tensors, metadata)
        with pytest.raises(InputError, match="m: is damaged"):
            Monitor.load(path)
    path.write_bytes(whole[:-100])
    with pytest.raises(InputError, match="damaged"):
        Monitor.load(path)
    header = {"kind": FORMAT.kind, "version": str(FORMAT.version + 1), "metadata": "{}"}
    safetensors.torch.save_file({"a": torch.zeros(1)}, path, header)
    with pytest.raises(InputError, match="upgrade"):
        Monitor.load(path)
