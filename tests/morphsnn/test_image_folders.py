import zlib

import numpy as np
import pytest
from PIL import Image

import morphsnn
from morphsnn.data.layout import find_inputs, find_samples
from snncore.errors import InputError

RECORDINGS = [f"{label}/{index}.bin" for label in "ab" for index in range(3)]
IMAGES = [name.replace(".bin", ".png") for name in RECORDINGS]


def draw(folder, names):
    """Noise of some size, in the colour that each name mentions."""
    for name in names:
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        pixels = rng.integers(0, 90, (*rng.integers(12, 24, 2), 3), np.uint8)
        pixels[..., 0 if "red" in name else 2] += 160
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    return folder


def names_in(folder):
    return [sample.name for sample in find_samples(folder)]


def test_images_train_and_are_judged_and_labelled(tmp_path, quick, sweeps):
    names = [
        f"{part}/{colour}/{index}.{('JPG', 'png', 'bmp')[index % 3]}"
        for part, count in (("Train", 16), ("Test", 3))
        for colour in ("blue", "red")
        for index in range(count)
    ]
    data, run = draw(tmp_path / "data", names), tmp_path / "run"
    assert morphsnn.train(data, run, quick(epochs=30)).test.accuracy == 1
    assert morphsnn.evaluate(run, data).confusion == [[3, 0], [0, 3]]
    assert morphsnn.load(run).predict(data / "Test/red/0.JPG").label == "red"
    (data / "Train/red/1.png").write_bytes((data / "Train/red/1.png").read_bytes()[:-40])
    with pytest.raises(InputError, match=r"1\.png: is damaged"):
        morphsnn.train(data, tmp_path / "other", quick())
    with pytest.raises(InputError, match="holds recordings, but the classifier knows images"):
        morphsnn.evaluate(run, sweeps)


def test_a_manifest_and_a_listing_apply_to_images(tmp_path):
    draw(tmp_path, ["1.png", "2.JPG"])
    (tmp_path / "manifest.csv").write_text("file,label,subject\n1.png,cat,ana\n2.jpg,dog,bo\n")
    (tmp_path / "trials_to_test.txt").write_text("2.png\n")
    found = [(each.label, each.subject, each.part) for each in find_samples(tmp_path)]
    assert found == [("cat", "ana", None), ("dog", "bo", "test")]


@pytest.mark.parametrize(
    "previews",
    [
        ["overview.png"],
        ["a/look.jpg", "b/look.jpg"],
        IMAGES,
        [f"a/0_frame{index}.png" for index in range(30)],
        [f"previews/{name}" for name in IMAGES],
        [f"a/images/{index}.png" for index in range(30)],
    ],
)
def test_previews_leave_an_event_folder_as_it_is(tmp_path, fill, capsys, previews):
    assert names_in(draw(fill(tmp_path, RECORDINGS), previews)) == RECORDINGS
    assert "Skipping images among the recordings" in capsys.readouterr().err


def test_damaged_recordings_are_not_given_up_for_their_preview(tmp_path, fill):
    for name in RECORDINGS:
        (fill(tmp_path, [name]) / name).write_bytes(b"cut")
    assert names_in(draw(tmp_path, ["a/look.png"])) == RECORDINGS


def test_sidecars_leave_an_image_folder_as_it_is(tmp_path):
    for name in IMAGES:
        (draw(tmp_path, [name]) / name).with_suffix(".txt").write_text("0 0.5 0.5 0.25 0.25\n")
    np.save(tmp_path / "mean.npy", np.zeros(3))
    assert names_in(tmp_path) == IMAGES


@pytest.mark.parametrize("stray", ["clip.bin", "a/clip.bin"])
def test_a_stray_recording_leaves_an_image_folder_as_it_is(tmp_path, fill, stray):
    assert names_in(draw(fill(tmp_path, [stray]), IMAGES)) == IMAGES


@pytest.mark.parametrize(
    "images",
    [["c/0.png"], ["c/0.png", "c/1.png"], [name.replace("/", "/photo") for name in IMAGES]],
)
def test_a_real_mix_is_refused(tmp_path, fill, images):
    with pytest.raises(InputError, match=r"mixes 6 recordings, such as a/0\.bin, with \d images"):
        find_samples(draw(fill(tmp_path, RECORDINGS), images))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["1.png", "more/2.png"], slice(None)),
        (["test/1.png", "train/2.png"], slice(1)),
        (["val/a/1.png", "train/a/2.png"], slice(1)),
        ([f"{who}/{what}/1.png" for who in ("ana", "bo") for what in "xy"], slice(None)),
    ],
)
def test_unfamiliar_inputs_need_no_labels(tmp_path, names, expected):
    assert [each.name for each in find_inputs(draw(tmp_path, names))] == names[expected]
