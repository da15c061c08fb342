"""Settings that do not suit the data or the model: none is passed over in silence."""

from morphsnn.data.image_augment import asked_for
from morphsnn.framing import AnyFraming, ImageFraming
from morphsnn.model import PRESETS, ModelConfig
from morphsnn.ood.methods import check_suited
from morphsnn.settings import Settings
from snncore.app.progress import say
from snncore.errors import InputError

GAINS = ("gain", "polarity_gain")
FOR_EVENTS = (
    *("sensor_width", "sensor_height", "downsample", "by", "counts"),
    *("drop", *GAINS, "reverse_time"),
)
FOR_PLASTICITY = ("top_k", "diffusion_steps", "trace_decay", "graph_momentum")


def check_for_data(settings: Settings, are_images: bool) -> None:
    kind, other = ("images", "recordings") if are_images else ("recordings", "images")
    if settings.recipe and (PRESETS[settings.recipe].in_channels == 3) != are_images:
        raise InputError(
            f"the recipe {settings.recipe} is for {other}, and these are {kind}; "
            "choose another, or give --preset for its architecture alone"
        )
    if not are_images and (asked := asked_for(settings)):
        raise InputError(f"{asked[0]} is for images, and these are recordings; omit it")


def check_for_ranks(settings: Settings, samples: int, ranks: int) -> None:
    """`samples` is the size of the training part."""
    size = min(settings.batch_size, samples)
    if ranks > 1 and size < 2 * ranks:
        more = "add samples" if samples < 2 * ranks else f"give --batch-size {2 * ranks} or more"
        raise InputError(
            f"a batch of {size} samples is too few for {ranks} ranks, whose norms need two each; "
            f"start fewer ranks, or {more}"
        )


def check_for_model(settings: Settings, framing: AnyFraming, config: ModelConfig) -> None:
    """What merely has no effect gets a note, so that one file of settings can serve many runs."""
    check_suited(settings.detector, config.plastic)
    unused: dict[str, tuple[str, ...]] = {}
    if isinstance(framing, ImageFraming):
        unused["images"] = FOR_EVENTS
    elif framing.counts == "binary":
        unused["binary frames"] = GAINS
    elif framing.size:
        unused["resized counts"] = ("drop",)
    if not config.plastic:
        unused["a fixed graph; --ablation full has one that changes"] = FOR_PLASTICITY
    for what, names in unused.items():
        if given := [name for name in names if settings.departs_in(name)]:
            say(f"Ignoring {', '.join(given)}: no effect on {what}")
