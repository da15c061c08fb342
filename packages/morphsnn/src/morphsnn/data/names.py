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
FILLER_WORDS = ("", "data", "split", "part", "files", "samples")
SUBJECT_WORD = re.compile(
    r"(?<![a-z])(?:user|subject|subj|sub|person|participant|speaker|signer|actor|patient)"
    r"[-_ ]?(\d+)"
)
# NTU RGB+D numbers the setup, the camera and then the person.
NTU_PERSON = re.compile(r"s\d{3}c\d{3}p(\d{3})")
LETTER_CODES = re.compile(r"(?<![a-z\d])(?:[a-z]\d{1,3})+(?![a-z\d])")
OCCASION = re.compile(
    r"(day|week|session|sess?|take|trial|run|rec|recording|seq|sequence|scene|clip|batch|fold)"
    r"[-_ ]?\d+|\d{4}[-_]\d\d[-_]\d\d.*",
    re.IGNORECASE,
)


def part_named(name: str) -> Part | None:
    """The part that a name such as "Train", "n-cars_test" or "ibmGestureTest" stands for."""
    parts = {PART_WORDS[word] for word in _words(name) if word in PART_WORDS}
    return parts.pop() if len(parts) == 1 else None


def besides_part(name: str) -> tuple[str, ...]:
    """What a name says other than its part: "tube" in "test_tube", and nothing in "test_set"."""
    return tuple(word for word in _words(name) if word not in (*PART_WORDS, *FILLER_WORDS))


def subjects_named(name: str) -> set[str]:
    """Who a path such as "user01_led.aedat" or "S3/wave.bin" may be of. A bare number is nobody.

    Only the number tells subjects apart, so that "S03" and "subj3" cannot land on two sides.
    "S01_P02" gives two, since either letter may stand for the person.
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    if match := SUBJECT_WORD.search(name) or NTU_PERSON.search(name):
        numbers = [match[1]]
    else:
        codes = " ".join(LETTER_CODES.findall(name))
        numbers = [match[1] for letter in "sp" if (match := re.search(rf"{letter}(\d+)", codes))]
    return {f"subject{int(number)}" for number in numbers}


def names_a_source(name: str) -> bool:
    """Whether a folder says who was recorded or when, as "user01" and "day2" do."""
    return bool(subjects_named(name) or OCCASION.fullmatch(name))


def composed(name: str) -> str:
    """One spelling for accented letters, which macOS stores as letter and accent apart."""
    return unicodedata.normalize("NFC", name)


def _words(name: str) -> list[str]:
    return [word.lower().removesuffix("set") for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)]
