from itertools import product

import pytest

from morphsnn.data.layout import find_samples
from snncore.errors import InputError


def touch(folder, *patterns):
    """Two files in every folder that a pattern such as "a|b/train|test" stands for."""
    for pattern in patterns:
        for steps in product(*(level.split("|") for level in pattern.split("/"))):
            folder.joinpath(*steps).mkdir(parents=True)
            for name in ("1.bin", "2.bin"):
                folder.joinpath(*steps, name).touch()
    return folder


def part_in(name):
    return next((part for part in ("test", "train") if part in name), None)


@pytest.mark.parametrize(
    ("pattern", "class_level", "part_level"),
    [
        ("a|b/train_set|test_set", 0, 1),
        ("a/a_train|a_test", 0, 1),
        ("a|b/day1|day2/train|test", 0, 2),
        ("a|b/train|test/user1|user2", 0, 1),
        ("car|train/train|test", 0, 1),
        ("user1|user2/train|test", 0, 1),
        ("training_data/train|test/a|b", 2, 1),
        ("test_data/train|test/a|b", 2, 1),
        ("training_data/a|b/train|test", 1, 2),
        ("train|test/user1|user2/a|b", 2, 0),
        ("user1|user2/train|test/a|b", 2, 1),
        ("day1|day2/train|test/a|b", 2, 1),
        ("train|test/user1|user2", 1, 0),
        ("train|test/car|train|test_tube", 1, 0),
        ("train|test/a|b/test_1|test_2", 1, 0),
        ("user01|user02/a|b", 1, None),
        ("user01|user02/day1|day2/a|b", 2, None),
        ("user01|user02/day1|day2", 0, None),
        ("archive/a|b", 1, None),
        ("car|bus|train|test_tube", 0, None),
        ("car|bus|train/s01|s02", 0, None),
    ],
)
def test_each_level_is_read_as_what_it_is(tmp_path, pattern, class_level, part_level):
    samples = find_samples(touch(tmp_path, pattern))
    assert len(samples) == len(list(tmp_path.rglob("*.bin")))
    for sample in samples:
        steps = sample.name.split("/")
        part = None if part_level is None else part_in(steps[part_level])
        assert sample.label == steps[class_level]
        assert (sample.part or "train") == (part or "train")


def test_subjects_above_classes_are_subjects(tmp_path):
    touch(tmp_path, "train/user01|user02/a|b", "test/user03/a|b")
    assert {(each.part, each.subject, each.label) for each in find_samples(tmp_path)} == {
        (part, f"subject{number}", label)
        for part, number in (("train", 1), ("train", 2), ("test", 3))
        for label in "ab"
    }


def test_parts_may_hold_parts(tmp_path):
    touch(tmp_path, "train/train|val/a", "test/test/a")
    assert {(each.name[:-8], each.part, each.label) for each in find_samples(tmp_path)} == {
        ("train/train", "train", "a"),
        ("train/val", "validation", "a"),
        ("test/test", "test", "a"),
    }


def test_a_numbered_folder_for_each_recording_is_no_class(tmp_path, fill):
    fill(tmp_path, [f"{label}/{number}/events.bin" for label in "ab" for number in (1, 2)])
    assert [each.label for each in find_samples(tmp_path)] == ["a", "a", "b", "b"]


@pytest.mark.parametrize("pattern", ["a|b/train|test", "train|test", "ana|bo/train|test/x|y"])
def test_parts_are_kept_when_a_manifest_gives_the_labels(tmp_path, pattern):
    names = [path.relative_to(tmp_path) for path in touch(tmp_path, pattern).rglob("*.bin")]
    rows = "".join(f"{name},{name.stem}\n" for name in names)
    (tmp_path / "manifest.csv").write_text("file,label\n" + rows)
    assert {(each.name, each.part, each.label) for each in find_samples(tmp_path)} == {
        (name.as_posix(), part_in(str(name)), name.stem) for name in names
    }


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (["ana|bo/wave|clap"], "whether the classes are ana, bo or clap, wave"),
        (["ana|bo/train|test/a|b"], "whether the classes are ana, bo or a, b"),
        (["user1/a", "user2/b"], "whether the classes are user1, user2 or a, b"),
        (["user1|user2|pilot/a|b"], "pilot: cannot tell whether this is a class"),
        (["NMNIST/Train|Test/a|b", "examples"], "NMNIST: has parts and classes of its own"),
        (["train|test|eval/a|b"], "eval: lies beside test, train, but its name does not say"),
        (["a|b/train|eval"], "eval: lies beside train, but its name does not say"),
        (["glass/beaker|test_tube", "car"], "test_tube: cannot tell whether this is the test"),
    ],
)
def test_an_ambiguous_layout_is_refused_until_a_manifest_settles_it(tmp_path, patterns, message):
    with pytest.raises(InputError, match=rf"{message}.*manifest\.csv"):
        find_samples(touch(tmp_path, *patterns))
    rows = [f"{path},x,train\n" for path in tmp_path.rglob("*.bin")]
    (tmp_path / "manifest.csv").write_text("file,label,split\n" + "".join(rows))
    assert len(find_samples(tmp_path)) == len(rows)
