"""Values as C source."""

import textwrap
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike


def floats(values: ArrayLike) -> list[str]:
    """Nine digits name a float32 exactly."""
    return [f"{each:.8e}f" for each in np.array(values, np.float32, ndmin=1).tolist()]


def array(kind: str, name: str, items: Iterable[str]) -> str:
    lines = textwrap.wrap(", ".join(items), 95, break_on_hyphens=False)
    return f"static const {kind} {name}[] = {braced(line.rstrip(',') for line in lines)};\n"


def structure(fields: Mapping[str, object]) -> str:
    return braced(f".{key} = {value}" for key, value in fields.items())


def braced(items: Iterable[str]) -> str:
    return "{\n" + textwrap.indent("".join(f"{each},\n" for each in items), "    ") + "}"


def row(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def string(text: str) -> str:
    """A C literal in which nothing can end the string or the line, or form a trigraph."""
    encoded = text.encode("utf-8", "backslashreplace")[:255]
    plain = (chr(byte) for byte in encoded)
    kept = (c if c.isascii() and (c.isalnum() or c in " ._-") else f"\\{ord(c):03o}" for c in plain)
    return f'"{"".join(kept)}"'
