import pytest

from morphsnn.data.layout import find_samples
from snncore.errors import InputError

NAMES = ["a/user01_led.bin", "a/user24 led.bin", "b/user01_led.bin", "b/user24 led.bin"]


def held_for_testing(folder):
    return [sample.name for sample in find_samples(folder) if sample.part == "test"]


@pytest.mark.parametrize("inside", ["", "DvsGesture/"])
@pytest.mark.parametrize(
    "listing", ["user24 led.bin", "\ufeffUSER24 led.aedat\r\n\r\n", "a\\user24 led\n./b/user24 led"]
)
def test_listed_recordings_are_found_at_any_depth_in_any_format(tmp_path, fill, inside, listing):
    (fill(tmp_path / inside, NAMES) / "trials_to_test.txt").write_bytes(listing.encode())
    assert held_for_testing(tmp_path) == [inside + name for name in NAMES[1::2]]


def test_a_recording_that_became_a_folder_is_found(tmp_path, fill):
    fill(tmp_path, ["a/user01_led/1.bin", "a/user24_led/1.bin"])
    (tmp_path / "trials_to_test.txt").write_text("user24_led.aedat\n")
    assert held_for_testing(tmp_path) == ["a/user24_led/1.bin"]


@pytest.mark.parametrize(
    ("column", "value", "expected"), [("subject", "ana", NAMES[1::2]), ("split", "train", [])]
)
def test_only_a_manifests_split_overrides_the_listing(tmp_path, fill, column, value, expected):
    (fill(tmp_path, NAMES) / "trials_to_test.txt").write_text("user24 led.bin\n")
    rows = "".join(f"{name},{value}\n" for name in NAMES)
    (tmp_path / "manifest.csv").write_text(f"file,{column}\n{rows}")
    assert held_for_testing(tmp_path) == expected


def test_absent_recordings_are_noted_and_a_listing_of_none_is_refused(tmp_path, fill, capsys):
    listing = fill(tmp_path, NAMES) / "trials_to_test.txt"
    listing.write_text("user25_led.bin\nuser24 led.bin\n")
    assert held_for_testing(tmp_path) == NAMES[1::2]
    assert "not there: user25_led.bin" in capsys.readouterr().err
    listing.write_text("user25_led.bin\n")
    with pytest.raises(InputError, match=r"trials_to_test\.txt: names none"):
        find_samples(tmp_path)
