from collections import Counter
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphsnn.data.samples import Sample
from morphsnn.data.split import hold_out, with_validation
from morphsnn.data.survey import FileFacts
from snncore.errors import InputError


def sample(name, label, subject=None, part=None):
    return Sample(Path(name), name, label, part, subject)


def split(samples, share=0.1, seed=0):
    """Files whose names differ only in "copy of " hold the same bytes."""
    survey = {each.path: FileFacts(1, 1, each.name.removeprefix("copy of ")) for each in samples}
    return {each.name: each.part for each in with_validation(samples, survey, share, seed)}


def test_three_subjects_with_two_clips_each_in_any_order():
    clips = [sample(f"{who}{label}", label, who) for who in "xyz" for label in "ab"]
    parts = split(clips)
    assert Counter(parts.values()) == {"train": 4, "validation": 2}
    assert all(parts[f"{who}a"] == parts[f"{who}b"] for who in "xyz")
    assert all(split(order) == parts for order in permutations(clips))


@given(st.lists(st.integers(2, 60), min_size=2, max_size=5), st.floats(0.05, 0.5), st.integers(0))
def test_each_class_gives_its_share(sizes, share, seed):
    samples = [sample(f"{c}/{i}", str(c)) for c, size in enumerate(sizes) for i in range(size)]
    parts = split(samples, share, seed)
    for label, size in enumerate(sizes):
        held = sum(parts[f"{label}/{index}"] == "validation" for index in range(size))
        assert abs(held - max(1, share * size)) <= 0.5 + 1e-9


@given(
    st.dictionaries(st.text(), st.lists(st.sampled_from("abcd"), min_size=1), min_size=1),
    st.floats(0.01, 0.99),
)
def test_every_class_stays_in_training(groups, share):
    held = hold_out(groups, share, 0)
    left = {label for name in groups.keys() - held for label in groups[name]}
    assert left == {label for labels in groups.values() for label in labels}


def test_the_seed_changes_the_split():
    samples = [sample(str(index), "ab"[index % 2]) for index in range(100)]
    assert split(samples, seed=0) != split(samples, seed=1)


def test_copies_of_a_file_stay_together():
    names = [f"{copy}{index}" for index in range(40) for copy in ("", "copy of ")]
    parts = split([sample(name, "a") for name in names], share=0.5)
    assert all(parts[str(index)] == parts[f"copy of {index}"] for index in range(40))


@pytest.mark.parametrize("seed", range(10))
def test_subjects_who_share_a_file_stay_together(seed):
    clips = [sample(f"{who}{label}", label, who) for who in "vwxyz" for label in "ab"]
    copies = [sample("copy of va", "a", "w"), sample("copy of wb", "b", "x")]
    parts = split([*clips, *copies, sample("copy of ya", "a")], 0.4, seed)
    assert len({parts[name] for name in ("va", "wa", "xa", "copy of va", "copy of wb")}) == 1
    assert parts["ya"] == parts["copy of ya"]


def test_a_split_by_recording_is_announced(capsys):
    clips = [sample(str(index), "a") for index in range(4)]
    split(clips)
    assert "Splitting by recording, as no subjects are named" in capsys.readouterr().err
    split([*clips, sample("4", "a", "ana")])
    assert "Splitting by recording where none is named: 0, 1, 2" in capsys.readouterr().err


def test_an_unclear_subject_matters_only_to_a_split_that_must_be_made():
    clips = [replace(sample(f"S1_P{n}", "a"), subject_is_unclear=True) for n in (2, 3)]
    with pytest.raises(InputError, match="S1_P2: cannot tell whether S or P"):
        split(clips)
    assert split([*clips, sample("held", "a", part="validation")])["S1_P2"] == "train"


def test_given_parts_are_kept_and_their_overlaps_reported(capsys):
    samples = [
        sample("1", "a", "ana", "train"),
        sample("2", "a", "bo", "validation"),
        sample("3", "a", "ana", "test"),
        sample("copy of 1", "a", None, "test"),
    ]
    assert split(samples) == {each.name: each.part for each in samples}
    notes = capsys.readouterr().err
    assert "ana" in notes
    assert "copy of 1" in notes
    assert "bo " not in notes


def test_a_single_subject_is_split_by_recording_with_a_note(capsys):
    parts = split([sample(str(index), "ab"[index % 2], "ana") for index in range(20)])
    assert Counter(parts.values()) == {"train": 18, "validation": 2}
    assert "Splitting by recording" in capsys.readouterr().err


def test_one_recording_per_class_is_too_few():
    with pytest.raises(InputError, match="at least two"):
        split([sample("1", "a"), sample("2", "b")])
