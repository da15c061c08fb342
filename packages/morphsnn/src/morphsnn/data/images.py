"""Reading an image of any mode as upright 8-bit RGB."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from morphsnn.data import cifar_batches
from snncore.errors import InputError

IMAGE_SUFFIXES = frozenset(
    (".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
)
# Content decides among these, since data sets hold PNG files that end in .JPEG.
FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")
MAX_PIXELS = 150_000_000
MAX_BYTES = 1 << 30
BACKGROUND = "white"


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES or cifar_batches.is_in_batch(path)


def image_bytes(path: Path) -> bytes:
    if cifar_batches.is_in_batch(path):
        return cifar_batches.pixels_in_batch(path)
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "no such file"
        raise InputError(f"{path}: {cause}; check the path")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than {MAX_BYTES >> 30} GiB; save a smaller copy")
    return path.read_bytes()


def read_image(path: Path, least_side: int) -> Image.Image:
    """The picture in a file. A JPEG is decoded smaller where `least_side` pixels are left."""
    with _opened(image_bytes(path), path) as image:
        image.draft(None, (least_side, least_side))
        return upright_rgb(image)


def checked_size(content: bytes, path: Path) -> tuple[int, int]:
    """The (width, height) as stored, once the whole picture has proved readable."""
    with _opened(content, path) as image:
        size = image.size
        image.draft(None, (1, 1))
        upright_rgb(image)
        return size


def given_image(source: Image.Image | NDArray[Any]) -> Image.Image:
    """A picture that the caller holds in memory."""
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.ndim < 2 or source.shape[2:] not in ((), (3,), (4,)):
            raise InputError(
                f"the array is {source.dtype} {list(source.shape)}; "
                "give an image as uint8 [height, width, 3]"
            )
        source = Image.fromarray(source)
    if not min(source.size):
        raise InputError("the image has no pixels, so it has no class; leave it out")
    with _pillow_errors("the image"):
        return upright_rgb(source.copy())


def upright_rgb(image: Image.Image) -> Image.Image:
    """Apply the camera's rotation, and put what is transparent on white. May change `image`."""
    image.load()
    with suppress(Exception):  # Damaged metadata, of which there are many kinds, spoils no pixel.
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):  # Pillow would cut these off at 255, and not scale them.
        levels = np.nan_to_num(np.asarray(image, np.float32))
        levels = levels * (255 if image.mode == "F" else 255 / 65535)
        image = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, BACKGROUND)
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


@contextmanager
def quiet_pillow() -> Iterator[None]:
    """Pillow warns of flawed metadata that does no harm. Enter this from one thread only."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


@contextmanager
def _opened(content: bytes, path: Path) -> Iterator[Image.Image]:
    if cifar_batches.is_in_batch(path):
        planes = np.frombuffer(content, np.uint8).reshape(3, -1, cifar_batches.SIDE)
        yield Image.fromarray(planes.transpose(1, 2, 0))
        return
    with _pillow_errors(path):
        image = Image.open(io.BytesIO(content), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image


@contextmanager
def _pillow_errors(name: object) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: has over {MAX_PIXELS:,} pixels; save a smaller copy") from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{name}: is not a JPEG, PNG, BMP, TIFF, WebP or PPM image; convert or remove it"
        ) from error
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on damaged files.
        raise InputError(f"{name}: is damaged ({error}); replace or remove it") from error
