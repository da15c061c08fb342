"""The pickles of CIFAR-10 and CIFAR-100, read without importing or calling what they name."""

import pickle
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from snncore.errors import InputError

SIDE = 32
IMAGE_BYTES = 3 * SIDE * SIDE  # the red plane, then green, then blue
SUFFIX = ".cifar"
MAX_BYTES = 1 << 29
_loading = Lock()


class Batch(NamedTuple):
    pixels: bytes
    labels: list[int]


def name_in_batch(batch_name: str, row: int) -> str:
    """The path that stands for one image, as though its batch were a folder."""
    return f"{batch_name}/{batch_name.rpartition('/')[2]}-{row:05}{SUFFIX}"


def is_in_batch(path: Path) -> bool:
    return path.name.endswith(SUFFIX)


def pixels_in_batch(path: Path) -> bytes:
    start = int(path.stem.rpartition("-")[2]) * IMAGE_BYTES
    return read_batch(path.parent).pixels[start : start + IMAGE_BYTES]


def read_batch(path: Path) -> Batch:
    status = path.stat()
    with _loading:
        return _remembered_batch(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def read_class_names(path: Path) -> list[str]:
    fields = _fields(path)
    names = fields.get("fine_label_names", fields.get("label_names"))
    if not isinstance(names, list) or not all(isinstance(name, str | bytes) for name in names):
        raise damaged(path)
    return [_text(name) for name in names]


def damaged(path: Path) -> InputError:
    return InputError(f"{path}: is damaged, or is not one of CIFAR's files; download it again")


@lru_cache(maxsize=6)  # All of CIFAR-10: 176 MiB.
def _remembered_batch(path: Path, *_version: int) -> Batch:
    fields = _fields(path)
    pixels = getattr(fields.get("data"), "content", None)
    labels = fields.get("fine_labels", fields.get("labels"))
    if not isinstance(labels, list) or not all(isinstance(label, int) for label in labels):
        raise damaged(path)
    if not isinstance(pixels, bytes | bytearray) or len(pixels) != len(labels) * IMAGE_BYTES:
        raise damaged(path)
    return Batch(bytes(pixels), labels)


def _fields(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; download the data set again")
    if path.stat().st_size > MAX_BYTES:
        raise damaged(path)
    with path.open("rb") as file:
        try:
            fields = _Unpickler(file, encoding="bytes").load()
            return {_text(key): value for key, value in fields.items()}
        except Exception as error:  # A damaged pickle may raise almost anything.
            raise damaged(path) from error


def _text(name: str | bytes) -> str:
    return name.decode("latin-1") if isinstance(name, bytes) else name


class _Inert:
    """Stands in for an array or its type, and keeps nothing but the array's bytes."""

    __slots__ = ("content",)

    def __init__(self, content: object = None, *_: object) -> None:
        self.content = content

    def __setstate__(self, state: tuple[object, ...]) -> None:
        self.content = state[-1]


class _Unpickler(pickle._Unpickler):
    """The one in Python: the one in C takes gigabytes for one damaged index into its memo."""

    def find_class(self, module: str, name: str) -> Any:
        is_array = name in ("ndarray", "dtype", "_reconstruct", "_frombuffer")
        if module.partition(".")[0] == "numpy" and is_array:
            return _Inert
        if (module, name) == ("_codecs", "encode"):  # How protocol 2 spells bytes.
            return lambda text, _: str.encode(text, "latin-1")
        raise pickle.UnpicklingError(f"{module}.{name} is no part of CIFAR")
