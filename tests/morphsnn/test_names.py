import pytest

from morphsnn.data.names import part_named, subjects_named


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("TRAIN", "train"),
        ("ibmGestureTest", "test"),
        ("trainset", "train"),
        ("validation set", "validation"),
        ("contest", None),
        ("trainers", None),
        ("train_test", None),
    ],
)
def test_part_names(name, part):
    assert part_named(name) == part


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("user01_fluorescent_3.aedat", [1]),
        ("wave_User-1.npz", [1]),
        ("waveUser01.npz", [1]),
        ("Subject 12/clip.bin", [12]),
        ("subj012.bin", [12]),
        ("S03_take2.bin", [3]),
        ("S01R02.bin", [1]),
        ("a05p04.bin", [4]),
        ("S001C001P003R002A013.bin", [3]),
        ("s2_user07.bin", [7]),
        ("S01_P02.bin", [1, 2]),
        ("P02/S01.bin", [1, 2]),
        ("obj_004581_td.dat", []),
        ("00002.bin", []),
        ("class01.bin", []),
        ("clip7.bin", []),
        ("720p30.bin", []),
    ],
)
def test_subject_names(name, numbers):
    assert subjects_named(name) == {f"subject{number}" for number in numbers}
