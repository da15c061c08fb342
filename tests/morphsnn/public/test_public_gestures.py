import shutil

import numpy as np
import pytest

import morphsnn
from morphsnn import Classifier, Framing, ModelConfig, MorphSNN, StageConfig
from morphsnn.data.cache import cached_frames, cached_survey
from morphsnn.data.gestures import GESTURES
from morphsnn.data.layout import find_inputs, find_samples
from morphsnn.data.samples import frames_of
from snncore.errors import InputError

FRAMING = Framing(128, 128, bins=2)
TRIALS = {"train": ["user01_led", "user02_fluorescent_led"], "test": ["user24_lab"]}
SPANS = [(number, 4000 * number, 4000 * number + 3000) for number in range(1, 12)]


@pytest.fixture
def recordings(sweep):
    names = [(part, name) for part, inside in TRIALS.items() for name in inside]
    return {key: sweep("left", seed, 128, 128) for seed, key in enumerate(names)}


@pytest.fixture
def expected(recordings):
    return sorted(
        (part, GESTURES[number - 1], FRAMING.frames(events.between(start, end)).tobytes())
        for (part, _), events in recordings.items()
        for number, start, end in SPANS
    )


@pytest.fixture
def original(tmp_path, recordings, aedat3):
    home = tmp_path / "root/extract/DvsGesture"
    rows = "".join(f"{number},{start},{end}\n" for number, start, end in SPANS)
    for (_, name), events in recordings.items():
        aedat3(home / f"{name}.aedat", events)
        (home / f"{name}_labels.csv").write_text(f"class,startTime_usec,endTime_usec\n{rows}")
    for part, names in TRIALS.items():
        (home / f"trials_to_{part}.txt").write_text("".join(f"{name}.aedat\n" for name in names))
    (home / "errata.txt").write_text("None.\n")
    return home


def test_the_makers_folder(original, expected, loaded):
    assert loaded(original, FRAMING) == expected
    (original / "trials_to_test.txt").unlink()
    assert loaded(original, FRAMING) == expected
    assert {each.subject for each in find_inputs(original)} == {"subject24"}


def test_spikingjellys_folder_with_or_without_the_originals(original, expected, loaded, touch):
    from spikingjelly.datasets.dvs128_gesture import DVS128Gesture

    root = original.parents[1]
    touch(root / "download/DvsGesture.tar.gz").touch()
    (root / "events_np").mkdir()
    DVS128Gesture.create_raw_from_extracted(root / "extract", root / "events_np")
    peers = {part: DVS128Gesture(root, part == "train", "frame", 2, "number") for part in TRIALS}
    theirs = [
        (part, GESTURES[int(peer.classes[label])], np.float32(frames).tobytes())
        for part, peer in peers.items()
        for frames, label in peer
    ]
    assert loaded(root, FRAMING) == sorted(theirs) == expected
    shutil.rmtree(root / "extract")
    assert loaded(root, FRAMING) == loaded(root.parent, FRAMING, "dvs-gesture") == expected


def test_tonics_folder(tmp_path, recordings, expected, loaded, touch, monkeypatch):
    from tonic.datasets import DVSGesture

    for (part, name), recording in recordings.items():
        for number, start, end in SPANS:
            clip = recording.between(start, end)
            path = touch(tmp_path / f"DVSGesture/ibmGesture{part.title()}/{name}/{number - 1}.npy")
            np.save(path, np.stack([clip.x, clip.y, clip.p, (clip.t - start) / 1000], axis=1))
    assert loaded(tmp_path, FRAMING) == loaded(tmp_path / "DVSGesture", FRAMING) == expected
    assert loaded(tmp_path / "DVSGesture/ibmGestureTest", FRAMING) == expected[:11]

    monkeypatch.setattr(DVSGesture, "_check_exists", lambda _: True)
    theirs = DVSGesture(tmp_path, train=False)
    labels = {str(each.path): each.label for each in find_samples(tmp_path)}
    for path, (events, label) in zip(theirs.data, theirs, strict=True):
        counts = np.zeros((2, 128, 128))
        np.add.at(counts, (events["p"] * 1, events["y"], events["x"]), 1)
        np.testing.assert_array_equal(frames_of(path, FRAMING).sum(0), counts)
        assert labels[path] == GESTURES[label]
    np.save(path, np.zeros((0, 4)))
    assert sum(not any(frames) for *_, frames in loaded(tmp_path, FRAMING)) == 1
    np.save(path, np.zeros((5, 3)))
    with pytest.raises(InputError, match=r"\d\.npy: is cut off or damaged"):
        loaded(tmp_path, FRAMING)


def test_a_gesture_without_events_is_kept_blank(original, tmp_path, capsys):
    with (original / "user24_lab_labels.csv").open("a") as labels:
        labels.write("3,90000,95000\n")
    samples = find_samples(original)
    frames = cached_frames(samples, cached_survey(samples, tmp_path), FRAMING, tmp_path)
    assert frames.read([32, 33]).flatten(1).any(1).tolist() == [True, False]
    assert "without events, as blank frames: user24_lab.aedat" in capsys.readouterr().err


def test_a_missing_labels_file_is_named(original):
    (original / "user01_led_labels.csv").unlink()
    with pytest.raises(InputError, match=r"has no user01_led_labels\.csv"):
        find_samples(original)


@pytest.mark.parametrize("classes", [GESTURES, range(11), range(1, 12)])
def test_a_classifier_may_know_the_gestures_by_name_or_by_number(original, classes):
    model = MorphSNN(ModelConfig(classes=11, stem_width=4, stages=(StageConfig(4, 2),)))
    classifier = Classifier(model, list(map(str, classes)), Framing(128, 128, 1, downsample=16))
    scores = morphsnn.evaluate(classifier, original).per_class
    assert [score.samples for score in scores.values()] == [1] * 11
