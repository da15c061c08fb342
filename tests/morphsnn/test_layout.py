import unicodedata

import pytest

from morphsnn.data.layout import find_samples
from snncore.errors import InputError


def found(folder):
    return {sample.name: (sample.part, sample.label) for sample in find_samples(folder)}


@pytest.mark.parametrize(
    "expected",
    [
        {"a/1.bin": (None, "a"), "b/day/2.BIN": (None, "b"), "b/3.npz": (None, "b")},
        {"Train/a/1.bin": ("train", "a"), "Test/a/1.bin": ("test", "a")},
        {"n-cars_train/a/1.bin": ("train", "a"), "n-cars_test/b/x/1.bin": ("test", "b")},
        {"training/a/1.bin": ("train", "a"), "val/a/1.bin": ("validation", "a")},
        {"train/a/1.bin": ("train", "a"), "train/b/1.bin": ("train", "b")},
        {"zip/train/a/1.bin": ("train", "a"), "zip/test/a/1.bin": ("test", "a")},
        {"a/train/1.bin": ("train", "a"), "a/test/1.bin": ("test", "a")},
        {"car/1.bin": (None, "car"), "train/1.bin": (None, "train")},
        {"valid/1.bin": (None, "valid"), "invalid/1.bin": (None, "invalid")},
        {"007/1.bin": (None, "007"), "NA/1.bin": (None, "NA")},
    ],
)
def test_layouts(tmp_path, fill, expected):
    assert found(fill(tmp_path, expected)) == expected


def test_stray_files_are_left_out(tmp_path, fill, capsys):
    fill(tmp_path, ["a/1.bin", "a/2.bin", "b/1.bin", "loose.bin", "__MACOSX/a/1.bin", ".old/1.bin"])
    for name in (
        ".DS_Store",
        "README.txt",
        "a/README.TXT",
        "a/._1.bin",
        "b/Thumbs.db",
        "b/to do.txt",
    ):
        (tmp_path / name).write_text("Recorded on Tuesday.\n")
    (tmp_path / "empty").mkdir()
    assert list(found(tmp_path)) == ["a/1.bin", "a/2.bin", "b/1.bin"]
    assert "loose.bin" in capsys.readouterr().err


def test_text_recordings_are_kept_and_their_readme_is_not(tmp_path):
    for name in ("a/1.txt", "b/note_1.csv", "b/readme.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("t,x,y,p\n1,2,3,1\n")
    assert list(found(tmp_path)) == ["a/1.txt", "b/note_1.csv"]


def test_sidecars_may_outnumber_the_recordings(tmp_path, fill):
    fill(tmp_path, ["a/1.bin", "b/1.bin"])
    for name in ("a/1_imu.csv", "a/1_pose.csv", "b/1_imu.csv", "b/1_pose.csv"):
        (tmp_path / name).write_text("time,roll\n0.1,0.25\n")
    assert list(found(tmp_path)) == ["a/1.bin", "b/1.bin"]


def test_a_damaged_text_recording_is_not_taken_for_a_sidecar(tmp_path, fill):
    fill(tmp_path, ["a/1.bin"])
    for name, row in (("2", "1,2,3,1"), ("3", "1,2,3,0"), ("4", "1,2")):
        (tmp_path / f"a/{name}.csv").write_text(f"t,x,y,p\n{row}\n")
    assert "a/4.csv" in found(tmp_path)


def test_links_are_followed_but_not_in_circles(tmp_path, fill):
    fill(tmp_path, ["data/a/1.bin", "elsewhere/1.bin"])
    try:
        (tmp_path / "data/b").symlink_to(tmp_path / "elsewhere", target_is_directory=True)
        (tmp_path / "data/a/up").symlink_to(tmp_path / "data", target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make links")
    assert list(found(tmp_path / "data")) == ["a/1.bin", "b/1.bin"]


def test_accents_have_one_spelling(tmp_path, fill):
    fill(tmp_path, [unicodedata.normalize("NFD", "café/1.bin")])
    assert found(tmp_path) == {"café/1.bin": (None, "café")}


def test_long_recordings_are_cut_by_their_labels_files(tmp_path, fill):
    fill(tmp_path, ["user01_led.bin", "user24_led.bin"])
    for user in ("user01", "user24"):
        (tmp_path / f"{user}_led_labels.csv").write_text(
            "class,startTime_usec,endTime_usec\n1,0,20000\n11,30000,50000\n"
        )
    (tmp_path / "trials_to_test.txt").write_text("user24_led.bin\n")
    (tmp_path / "gesture_mapping.csv").write_text("action,label\nhand_clapping,1\n")
    assert [(s.subject, s.part, s.label, s.span_us) for s in find_samples(tmp_path)] == [
        ("subject1", None, "1", (0, 20000)),
        ("subject1", None, "11", (30000, 50000)),
        ("subject24", "test", "1", (0, 20000)),
        ("subject24", "test", "11", (30000, 50000)),
    ]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "holds no recordings"),
        (["1.bin"], "not in class folders"),
        (["train/1.bin", "test/1.bin"], "not in class folders"),
        (["train/day/1.bin", "car/day/1.bin"], "cannot tell whether train is a class"),
    ],
)
def test_unusable_layouts_are_explained(tmp_path, fill, names, message):
    with pytest.raises(InputError, match=message):
        find_samples(fill(tmp_path, names))


def test_a_class_folder_is_not_a_subject(tmp_path, fill):
    samples = find_samples(fill(tmp_path, ["user1/1.bin", "user2/1.bin"]))
    assert [sample.subject for sample in samples] == [None, None]
