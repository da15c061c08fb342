import shutil
from collections import Counter

import numpy as np
import pytest

import morphsnn
from morphsnn import Framing, Settings
from morphsnn.data.cache import cached_survey
from morphsnn.data.framing_plan import plan_framing
from morphsnn.data.layout import find_samples
from morphsnn.data.public.catalog import DATASETS
from morphsnn.data.split import with_validation
from morphsnn.evaluation import judged_samples
from morphsnn.setting_fields import Dataset
from snncore.errors import InputError

CALTECH = [
    f"Caltech101/{label}/image_{number:04}.bin"
    for label, count in (("BACKGROUND_Google", 10), ("Faces_easy", 11))
    for number in range(1, count + 1)
]
DIGITS = [
    f"{part}/{digit}/{n:05}.bin" for part in ("Train", "Test") for digit in "07" for n in range(6)
]


def converted(peer, root):
    """Have SpikingJelly fill `root` as it does after unpacking."""
    (root / "download").mkdir()
    (root / "events_np").mkdir()
    peer.create_raw_from_extracted(root / "extract", root / "events_np")
    return root


def rows_of(pairs, part, classes):
    return [(part, classes[label], np.float32(frames).tobytes()) for frames, label in pairs]


def parts_of(folder, tmp_path):
    samples = find_samples(folder)
    samples = with_validation(samples, cached_survey(samples, tmp_path / "cache"), 0.3, 0)
    return sorted((each.part, each.label, each.path.stem) for each in samples)


def test_the_settings_offer_every_set():
    assert Dataset.__args__ == DATASETS


def test_cifar10_dvs_is_the_same_from_every_tool(tmp_path, sweep, touch, loaded):
    import faery
    from spikingjelly.datasets.cifar10_dvs import CIFAR10DVS
    from spikingjelly.datasets.utils import split_to_train_test_set

    from snncore.events import read_events

    root, tonics = tmp_path / "root", tmp_path / "tonic"
    for seed, (label, number) in enumerate((a, n) for a in ("cat", "ship") for n in range(20)):
        events, name = sweep("left", seed, 128, 128), f"{label}/cifar10_{label}_{number}"
        words = np.stack([events.y << 8 | events.x << 1 | events.p, events.t], axis=1)
        path = touch(root / f"extract/{name}.aedat")
        path.write_bytes(b"#!AER-DAT2.0\r\n" + words.astype(">u4").tobytes())
        shown = read_events(path)
        table = np.rec.fromarrays([shown.t, shown.x, shown.y, shown.p], faery.EVENTS_DTYPE)
        copy = touch(tonics / f"CIFAR10DVS/{name}.aedat4")
        faery.events_stream_from_array(np.asarray(table), (128, 128)).to_file(copy)
    peer = CIFAR10DVS(converted(CIFAR10DVS, root), "frame", 2, "number")
    train, test = split_to_train_test_set(0.9, peer, 2)
    theirs = sorted(rows_of(train, "train", peer.classes) + rows_of(test, "test", peer.classes))
    assert Counter(part for part, *_ in theirs) == {"train": 36, "test": 4}
    for folder in (root, root / "events_np", tonics):
        assert loaded(folder, Framing(128, 128, bins=2)) == theirs
        assert parts_of(folder, tmp_path) == parts_of(root, tmp_path)


def test_n_caltech101_keeps_its_background_and_rounds_its_test_part_up(tmp_path, fill, loaded):
    from spikingjelly.datasets.n_caltech101 import NCaltech101

    root = fill(tmp_path / "root/extract", CALTECH, width=150, height=170).parent
    peer = NCaltech101(converted(NCaltech101, root), "frame", 2, "number")
    rows = rows_of(peer, "train", peer.classes)
    theirs = sorted(("test", *row[1:]) if n in (9, 19, 20) else row for n, row in enumerate(rows))
    tonics = shutil.copytree(root / "extract", tmp_path / "NCALTECH101")
    fill(tonics, ["Caltech101_annotations/Faces_easy/annotation_0001.bin"])
    for folder in (root, root / "events_np", tonics):
        survey = cached_survey(find_samples(folder), tmp_path / "cache")
        assert loaded(folder, plan_framing(survey, Settings(bins=2, downsample=1))) == theirs


def test_n_mnist_is_the_same_from_every_tool(tmp_path, fill, loaded, monkeypatch):
    import tonic
    from spikingjelly.datasets.n_mnist import NMNIST

    root = converted(NMNIST, fill(tmp_path / "root/extract", DIGITS, width=34, height=34).parent)
    peers = {
        part: NMNIST(root, part == "train", "frame", 2, "number") for part in ("test", "train")
    }
    theirs = sorted(row for part, peer in peers.items() for row in rows_of(peer, part, "07"))
    tonics = shutil.copytree(root / "extract", tmp_path / "tonic/NMNIST").parent
    for folder in (root, root / "events_np", tonics):
        assert loaded(folder, Framing(34, 34, bins=2)) == theirs
        assert parts_of(folder, tmp_path) == parts_of(root, tmp_path)
    monkeypatch.setattr(tonic.datasets.NMNIST, "_check_exists", lambda _: True)
    tested = [int(each.label) for each in find_samples(tonics) if each.part == "test"]
    assert tested == tonic.datasets.NMNIST(tonics, train=False).targets


def test_dvs_lip_is_read_once(tmp_path, sweep, touch, loaded):
    framing, expected = Framing(128, 128, bins=2), []
    for seed, (part, word) in enumerate(
        (p, w) for p in ("test", "train") for w in ("allow", "ban")
    ):
        events = sweep("left", seed, 128, 128)
        columns = [events.t, events.x, events.y, events.p]
        table = np.rec.fromarrays(columns, [("t", "<i4"), ("x", "i1"), ("y", "i1"), ("p", "i1")])
        for home in ("root/extract/DVS-Lip", "root/events_np", "tonic/DVSLip/DVS-Lip"):
            np.save(touch(tmp_path / f"{home}/{part}/{word}/0.npy"), table)
        expected.append((part, word, framing.frames(events).tobytes()))
    for folder in (tmp_path / "root", tmp_path / "tonic", tmp_path):
        assert loaded(folder, framing) == expected
    np.save(tmp_path / "tonic/DVSLip/DVS-Lip/test/allow/0.npy", table[:0])
    assert not any(loaded(tmp_path / "tonic", framing)[0][2])


@pytest.mark.parametrize("is_sorted_otherwise", [False, True])
def test_ucf101_dvs_tests_on_its_last_three_groups(tmp_path, touch, loaded, is_sorted_otherwise):
    from scipy.io import savemat

    fields = {"x": [0, 0, 239], "y": [0, 0, 179], "ts": [0, 10, 9000], "pol": [1, 1, 0]}
    columns = {name: np.array(values, np.int32)[:, None] for name, values in fields.items()}
    for group in (1, 22, 23, 25):
        inside = ("val/" if group == 1 else "train/") * is_sorted_otherwise
        savemat(touch(tmp_path / f"UCF101_DVS/{inside}YoYo/v_YoYo_g{group:02}_c01.mat"), columns)
    frames = np.zeros((2, 2, 240, 240), np.uint8)
    frames[0, 1, :2, 0] = frames[1, 0, -2:, -1] = 1  # A row is stretched to a third more.
    framing = Framing(240, 180, 2, "time", counts="binary", size=240)
    rows = loaded(tmp_path, framing, "ucf101-dvs" if is_sorted_otherwise else None)
    assert rows == [(part, "YoYo", frames.tobytes()) for part in ("test", "test", "train", "train")]
    samples = find_samples(tmp_path, dataset="ucf101-dvs")
    assert [each.subject for each in samples if each.part == "test"] == ["group23", "group25"]


def test_any_other_set_of_spikingjellys_is_read_once(tmp_path, fill):
    homes = ("extract/zip", "events_np", "frames_number_4_split_by_number", "my_integration")
    fill(tmp_path, [f"{home}/{label}/1.npz" for home in homes for label in "ab"])
    found = [(each.name, each.label) for each in find_samples(tmp_path)]
    assert found == [("events_np/a/1.npz", "a"), ("events_np/b/1.npz", "b")]


def test_a_folder_with_other_samples_or_a_manifest_is_no_public_set(tmp_path, fill):
    home = fill(tmp_path, CALTECH) / "Caltech101"
    assert find_samples(home)[0].dataset == "n-caltech101"
    assert {each.part for each in find_samples(fill(home, ["mine/1.bin"]))} == {None}
    assert len(find_samples(home, dataset="n-caltech101")) == len(CALTECH)
    with pytest.raises(InputError, match="has its own labels and split"):
        find_samples(home, tmp_path / "table.csv", "n-caltech101")


def test_evaluation_knows_the_trained_set_from_a_selection_of_it(tmp_path, fill, quick):
    data = fill(tmp_path / "data", [name.removeprefix("Caltech101/") for name in CALTECH])
    assert {each.part for each in find_samples(data)} == {None}
    morphsnn.train(data, tmp_path / "run", quick(dataset="n-caltech101", frame_size=8, bins=1))
    classifier = morphsnn.load(tmp_path / "run")

    def judged(folder):
        samples, part = judged_samples(classifier, folder)
        return len(samples), part

    assert judged(data) == (3, "test")
    assert judged(shutil.copytree(data, tmp_path / "test")) == (21, "all")
    assert judged(fill(tmp_path / "own", ["Faces_easy/me.bin"])) == (1, "all")
    (data / "Faces_easy/image_0004.bin").unlink()
    assert judged(data) == (20, "all")


@pytest.mark.parametrize("name", ["", "absent"])
def test_a_folder_without_the_set_says_how_to_get_it(tmp_path, fill, name):
    folder = fill(tmp_path, ["a/1.bin"]) / name
    with pytest.raises(InputError, match="morphsnn download n-mnist --out"):
        find_samples(folder, dataset="n-mnist")
    with pytest.raises(InputError, match=r"unpack DVS-Lip\.zip"):
        find_samples(folder, dataset="dvs-lip")
    with pytest.raises(InputError, match="mnist is not a known data set; use one of dvs-gesture"):
        find_samples(folder, dataset="mnist")
