"""Text from the user: the files that they write by hand, and their names for things."""

from pathlib import Path

from snncore.errors import InputError

MAX_BYTES = 512 << 20


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: no such file; check the path")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than {MAX_BYTES >> 20} MiB; check the path")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it with the UTF-8 encoding") from error


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot break a line or steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
