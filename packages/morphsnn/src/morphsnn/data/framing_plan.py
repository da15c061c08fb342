"""The rules that choose a framing for the data at hand."""

import math
from statistics import median_low

from morphsnn.data.sensor import sensor_size
from morphsnn.data.survey import Survey
from morphsnn.framing import AnyFraming, Framing, ImageFraming
from morphsnn.model import PRESETS
from morphsnn.settings import Settings
from snncore.errors import InputError

USUAL_SIDE = 64
LEAST_SIDE = 8
MAX_FRAME_VALUES = 1 << 26


def plan_framing(survey: Survey, settings: Settings) -> AnyFraming:
    """A framing of the survey's kind, with what the settings leave open chosen from the data."""
    framing: AnyFraming
    if next(iter(survey.values())).is_image:
        framing = _for_images(survey, settings)
    else:
        sensor = sensor_size(survey, settings.sensor_width, settings.sensor_height)
        framing = plan_for_events(settings, *sensor)
    if math.prod(framing.input_shape) > MAX_FRAME_VALUES:
        cure = "lower --frame-size" if settings.frame_size else "raise --downsample"
        raise InputError(
            f"frames of {framing.input_shape} hold over {MAX_FRAME_VALUES:,} values for each "
            f"sample; {cure} or lower --bins"
        )
    return framing


def plan_for_events(settings: Settings, width: int, height: int) -> Framing:
    """Downsample by the least whole factor that leaves at most 64×64 pixels' worth.

    With a frame size, it is the largest factor that leaves nothing to enlarge. A preset keeps
    the side that all its stages need. A sensor in the settings overrules `width` and `height`.
    """
    width, height = settings.sensor_width or width, settings.sensor_height or height
    if size := settings.frame_size:
        fitting = max(1, min(width, height) // size)
    else:
        fitting = math.ceil(math.sqrt(width * height) / USUAL_SIDE)
        if settings.preset:
            fitting = min(fitting, max(1, min(width, height) // PRESETS[settings.preset].stride))
    downsample = settings.downsample or fitting
    return Framing(
        width, height, settings.bins, settings.by, downsample, settings.counts, LEAST_SIDE, size
    )


def _for_images(survey: Survey, settings: Settings) -> ImageFraming:
    """Beyond the usual side, the network sees the middle 7/8 of what is stored: 224 of 256."""
    typical = median_low(min(facts.width, facts.height) for facts in survey.values())
    side = settings.frame_size or min(max(typical, LEAST_SIDE), USUAL_SIDE)
    return ImageFraming(side, settings.bins, margin=side // 14 if side > USUAL_SIDE else 0)
