"""DVS-Gesture's class names, for data that is labelled with the gestures' numbers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from morphsnn.data.samples import Sample
from snncore.app.progress import say

# Gesture 1 comes first.
GESTURES = (
    "hand_clapping",
    "right_hand_wave",
    "left_hand_wave",
    "right_arm_clockwise",
    "right_arm_counter_clockwise",
    "left_arm_clockwise",
    "left_arm_counter_clockwise",
    "arm_roll",
    "air_drums",
    "air_guitar",
    "other_gestures",
)
NUMBERED = re.compile(r"(?:class|gesture)?[-_ ]?(\d{1,3})", re.IGNORECASE)


def with_gesture_names(samples: Sequence[Sample], classes: Sequence[str]) -> list[Sample]:
    """Turn numbers into names if `classes` are the gestures; and the reverse if they are numbers.

    The data set counts from 1. Tools that unpack it into class folders count from 0.
    """
    if {sample.label for sample in samples} <= set(GESTURES) and (numbers := _numbers(classes)):
        labels = {name: label for label, name in _names(numbers).items()}
    elif set(classes) == set(GESTURES) and (numbers := _numbers(s.label for s in samples)):
        labels = _names(numbers)
    else:
        return list(samples)
    return [replace(sample, label=labels.get(sample.label, sample.label)) for sample in samples]


def _numbers(labels: Iterable[str]) -> dict[str, int]:
    return {match[0]: int(match[1]) for match in map(NUMBERED.fullmatch, labels) if match}


def _names(numbers: Mapping[str, int]) -> dict[str, str]:
    first = 0 if 0 in numbers.values() else 1
    say(f"Reading labels as DVS-Gesture's numbers, with {first} for {GESTURES[0]}")
    by_number = dict(enumerate(GESTURES, first))
    return {label: by_number.get(number, label) for label, number in numbers.items()}
