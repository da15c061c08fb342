import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from morphsnn.data.images import checked_size
from morphsnn.data.samples import frames_of
from morphsnn.framing import Framing, ImageFraming
from snncore.errors import InputError

EIGHT = ImageFraming(8)
ORANGE = (240, 120, 16)


def noise(width, height):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def with_palette(**info):
    image = Image.new("P", (8, 8), 1)
    image.putpalette([0, 0, 0, *ORANGE])
    image.info.update(info)
    return image


@pytest.mark.parametrize(
    ("name", "image", "colour"),
    [
        *((f"a.{end}", Image.new("RGB", (8, 8), ORANGE), ORANGE) for end in ("JPG", "bmp", "webp")),
        ("grey.png", Image.new("L", (20, 9), 77), (77, 77, 77)),
        ("bilevel.bmp", Image.new("1", (8, 8), 1), (255, 255, 255)),
        ("half clear.png", Image.new("RGBA", (8, 8), (0, 0, 255, 128)), (127, 127, 255)),
        ("clear grey.png", Image.new("LA", (8, 8), (0, 0)), (255, 255, 255)),
        ("palette.png", with_palette(), ORANGE),
        ("clear palette.png", with_palette(transparency=1), (255, 255, 255)),
        ("deep.png", Image.new("I;16", (8, 8), 100 * 257), (100, 100, 100)),
        ("deep.tiff", Image.new("I;16B", (8, 8), 100 * 257), (100, 100, 100)),
        ("deep.pgm", Image.new("I;16", (8, 8), 100 * 257), (100, 100, 100)),
        ("float.tif", Image.new("F", (8, 8), 0.2), (51, 51, 51)),
        ("print.jpeg", Image.new("CMYK", (8, 8), (15, 135, 239, 0)), ORANGE),
    ],
)
def test_every_mode_becomes_the_colour_that_it_shows(tmp_path, name, image, colour):
    image.save(tmp_path / name)
    for source in (tmp_path / name, image):
        frames = frames_of(source, EIGHT)
        assert (frames.shape, frames.dtype) == (EIGHT.shape, EIGHT.dtype)
        np.testing.assert_allclose(frames[0].T, np.broadcast_to(colour, (8, 8, 3)), atol=3)


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".webp"])
def test_the_cameras_rotation_is_applied_once(tmp_path, suffix):
    upright, exif, path = noise(8, 8), Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = 6  # To be turned clockwise.
    Image.fromarray(np.rot90(upright)).save(path, exif=exif, lossless=True)
    with Image.open(path) as opened:
        for source in (path, opened, opened):
            np.testing.assert_array_equal(frames_of(source, EIGHT)[0], upright.transpose(2, 0, 1))


def test_damaged_metadata_and_a_wrong_suffix_do_no_harm(tmp_path):
    image = Image.new("RGB", (8, 8), ORANGE)
    (tmp_path / "a.JPEG").write_bytes(encoded(image, "PNG", exif=b"Exif\0\0rubbish!"))
    assert frames_of(tmp_path / "a.JPEG", EIGHT)[0, :, 0, 0].tolist() == list(ORANGE)


@given(st.integers(1, 20), st.booleans())
def test_the_middle_square_is_kept(extra, is_tall):
    pixels = noise(8, 8 + 2 * extra) if is_tall else noise(8 + 2 * extra, 8)
    middle = pixels[extra:-extra] if is_tall else pixels[:, extra:-extra]
    np.testing.assert_array_equal(frames_of(pixels, EIGHT)[0], middle.transpose(2, 0, 1))


def test_a_photograph_is_prepared_as_torchvision_prepares_it(tmp_path):
    import torch
    from torchvision import transforms

    framing = ImageFraming(224, steps=1, margin=16)
    photograph = Image.fromarray(noise(8, 6)).resize((1536, 1024), Image.Resampling.BICUBIC)
    photograph.save(tmp_path / "a.jpg", quality=95)
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    theirs = transforms.Compose([*steps, transforms.Normalize(framing.mean, framing.std)])
    ours = framing.inputs(torch.from_numpy(frames_of(tmp_path / "a.jpg", framing))[None])
    assert (ours[0, 0] - theirs(photograph)).abs().mean() < 0.02


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "WEBP"])
@pytest.mark.parametrize("kept", [0, 0.7])
def test_a_file_that_was_cut_off_is_named(tmp_path, kind, kept):
    whole, path = encoded(Image.fromarray(noise(64, 64)), kind), tmp_path / f"a.{kind}"
    path.write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(InputError, match=rf"a\.{kind}: is (damaged|not a JPEG)"):
        frames_of(path, EIGHT)
    with pytest.raises(InputError, match=rf"a\.{kind}: is (damaged|not a JPEG)"):
        checked_size(path.read_bytes(), path)


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_a_small_file_that_claims_a_huge_picture_is_refused(tmp_path, side):
    small = encoded(Image.new("1", (8, 8)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    path = tmp_path / "a.png"
    path.write_bytes(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    with pytest.raises(InputError, match=r"a\.png: has over 150,000,000 pixels"):
        frames_of(path, EIGHT)


def test_input_of_the_wrong_kind_is_explained(tmp_path, sweep):
    for source, framing, message in [
        (sweep("left"), EIGHT, "the input: is a recording, but the classifier knows images"),
        (tmp_path / "a.bin", EIGHT, r"a\.bin: is a recording"),
        (tmp_path / "a.png", EIGHT, r"a\.png: no such file"),
        (tmp_path / "a.png", Framing(8, 8), r"a\.png: is an image, but the classifier knows rec"),
        (noise(8, 8), Framing(8, 8), "give it Events"),
        (noise(8, 8) / 255, EIGHT, r"float64 \[8, 8, 3\]; give an image as uint8"),
        (noise(8, 8).transpose(2, 0, 1), EIGHT, r"uint8 \[3, 8, 8\]; give"),
        (noise(0, 8), EIGHT, "has no pixels"),
    ]:
        with pytest.raises(InputError, match=message):
            frames_of(source, framing)
