"""Choosing one sensor size for recordings that may differ in size."""

from typing import Literal

from morphsnn.data.survey import Survey
from morphsnn.framing import AnyFraming, ImageFraming
from snncore.app.progress import say, some_of
from snncore.errors import InputError

RARE_SHARE = 0.02
FEWEST_TO_COMPARE = 4
# How many times larger than all the others the rare recordings may be.
LEEWAY_AMONG_EQUALS = 1.4
LEEWAY_AMONG_CROPS = 2.0


def sensor_size(survey: Survey, width: int | None, height: int | None) -> tuple[int, int]:
    """The smallest (width, height) that holds every recording, unless the caller states one."""
    size = (
        width or max(facts.width for facts in survey.values()),
        height or max(facts.height for facts in survey.values()),
    )
    usual = width or _usual_side(survey, "width"), height or _usual_side(survey, "height")
    for path, facts in survey.items():
        if facts.width > size[0] or facts.height > size[1]:
            raise InputError(
                f"{path}: is {facts.width}×{facts.height}, larger than the stated sensor of "
                f"{size[0]}×{size[1]}; correct --sensor-width and --sensor-height, "
                "or leave them out"
            )
    if size != usual:
        path, facts = max(
            survey.items(),
            key=lambda item: max(item[1].width / usual[0], item[1].height / usual[1]),
        )
        raise InputError(
            f"{path}: is {facts.width}×{facts.height}, though nearly all recordings "
            f"fit {usual[0]}×{usual[1]}; remove it or its stray events, or if the sensor is that "
            f"large, give --sensor-width {size[0]} --sensor-height {size[1]}"
        )
    return size


def report_rescaled(survey: Survey, framing: AnyFraming) -> None:
    if isinstance(framing, ImageFraming):
        side = framing.shape[-1]
        if count := sum((facts.width, facts.height) != (side, side) for facts in survey.values()):
            say(f"Scaled {count:,} of {len(survey):,} images, and cut them to {side}×{side}")
        return
    width, height = framing.width, framing.height
    if rescaled := [
        path
        for path, facts in survey.items()
        if facts.states_size and (facts.width, facts.height) != (width, height)
    ]:
        say(f"Scaled to fit the {width}×{height} sensor: {some_of(rescaled)}")


def _usual_side(survey: Survey, side: Literal["width", "height"]) -> int:
    """The largest side, or if a rare few stand far out, the largest among the others."""
    sides: list[int] = sorted(getattr(facts, side) for facts in survey.values())
    if len(sides) < FEWEST_TO_COMPARE:
        return sides[-1]
    common = sides[: -max(1, int(RARE_SHARE * len(sides)))]
    are_equal = common[len(common) // 4] >= 0.9 * common[-1]
    limit = common[-1] * (LEEWAY_AMONG_EQUALS if are_equal else LEEWAY_AMONG_CROPS)
    return max(each for each in sides if each <= limit)
