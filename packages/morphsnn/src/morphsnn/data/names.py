"""What the names of folders and files say about parts and subjects."""

import re
import unicodedata

from morphsnn.data.samples import Part

PART_WORDS: dict[str, Part] = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "dev": "validation",
    "test": "test",
    "testing": "test",
}
SUBJECT = re.compile(
    r"(?<![a-z])(user|subject|subj|sub|person|participant|speaker|signer|actor|patient)[-_ ]?(\d+)"
    r"|(?<![a-z\d])([sp])(\d{1,3})(?![a-z\d])",
    re.IGNORECASE,
)


def part_named(name: str) -> Part | None:
    """The part that a name such as "Train", "n-cars_test" or "ibmGestureTest" stands for."""
    words = [word.lower().removesuffix("set") for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)]
    parts = {PART_WORDS[word] for word in words if word in PART_WORDS}
    return parts.pop() if len(parts) == 1 else None


def subject_named(name: str) -> str | None:
    """The subject in a path such as "user01_led.aedat" or "S3/wave.bin". A bare number is none."""
    matches = sorted(SUBJECT.finditer(name), key=lambda match: match[1] is None)
    if not matches:
        return None
    word, number = (group for group in matches[0].groups() if group)
    return f"{word.lower()}{int(number)}"


def composed(name: str) -> str:
    """One spelling for accented letters, which macOS stores as letter and accent apart."""
    return unicodedata.normalize("NFC", name)
