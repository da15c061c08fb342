"""Every setting of training, declared once for Python, TOML files and the command line.

`Settings` checks them with pydantic, which is too slow to import for `--help`.
"""

from dataclasses import field
from typing import Any, Literal, dataclass_transform

Dataset = Literal[
    "dvs-gesture",
    "cifar10-dvs",
    "n-caltech101",
    "ucf101-dvs",
    "dvs-lip",
    "n-mnist",
    "cifar10",
    "cifar100",
    "imagenet",
]
DetectorName = Literal[
    "combined", "mahalanobis", "clusters", "dgp", "knn", "scp", "msp", "energy", "counts"
]
Preset = Literal[
    "dvs-gesture",
    "cifar10-dvs",
    "n-caltech101",
    "ucf101-dvs",
    "cifar10",
    "cifar100",
    "imagenet",
    "cifar10-ann",
    "cifar100-ann",
]
IMAGE_DEFAULTS = {
    "bins": 2,
    "learning_rate": 0.005,
    "fix_norms_at": 1.0,
    "zoom": 0.0,
    "rotation_deg": 0.0,
    "erase": 0.0,
}


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return field(default=default, metadata={"description": description, **limits})


@dataclass_transform(kw_only_default=True)
class _Keywords:
    """Tells type checkers that a subclass's fields are the arguments of `Settings`."""


class SettingFields(_Keywords):
    """Each setting's type, default, description and limits."""

    recipe: Preset | None = _setting(None, "The paper's model and settings for this set.")
    dataset: Dataset | None = _setting(None, "The public data set that DATA holds.")

    epochs: int | None = _setting(None, "Passes over the training part.", ge=1, le=100_000)
    batch_size: int = _setting(32, "Samples per step.", ge=2, le=65_536)
    optimizer: Literal["adamw", "sgd"] = _setting("adamw", "SGD has a momentum of 0.9.")
    learning_rate: float = _setting(0.01, "The optimizer's peak rate.", gt=0, le=1)
    warm_up_share: float = _setting(0.1, "Share of the steps in which the rate rises.", ge=0, lt=1)
    schedule: Literal["cosine", "step"] = _setting(
        "cosine", "How the rate then falls; step is to a tenth after each third."
    )
    weight_decay: float = _setting(0.05, "Decay of weight matrices.", ge=0, le=1)
    fix_norms_at: float = _setting(
        0.5, "Share of the epochs after which it learns in evaluation mode.", ge=0, le=1
    )
    label_smoothing: float = _setting(0.1, "Share of each target spread evenly.", ge=0, lt=1)
    seed: int = _setting(0, "Fixes the split, first weights and all draws.", ge=0, lt=2**63)
    validation_share: float = _setting(0.1, "Share set aside for validation.", gt=0, lt=1)

    sensor_width: int | None = _setting(None, "The sensor's width in pixels.", ge=1, le=8192)
    sensor_height: int | None = _setting(None, "The sensor's height in pixels.", ge=1, le=8192)
    downsample: int | None = _setting(None, "Sensor pixels per frame pixel side.", ge=1, le=256)
    bins: int = _setting(4, "Frames per recording: the time steps.", ge=1, le=256)
    by: Literal["count", "time"] = _setting("count", "What each frame has an equal share of.")
    counts: Literal["raw", "log", "binary"] = _setting(
        "raw", "Feed the count itself, log(1 + count), or whether it is above 0."
    )
    frame_size: int | None = _setting(None, "Resize frames or images to this side.", ge=8, le=4096)

    preset: Preset | None = _setting(None, "One of the paper's architectures.")
    stages: int | None = _setting(None, "Graphs of nodes, one after another.", ge=1, le=8)
    channels: int | None = _setting(
        None, "Channels of the first stage's nodes.", ge=4, le=2048, multiple_of=4
    )
    nodes: int | None = _setting(None, "Nodes in each stage's graph.", ge=2, le=64)
    top_k: int | None = _setting(None, "Edges that each node keeps.", ge=1, le=64)
    diffusion_steps: int = _setting(2, "Steps that a signal spreads on the graph.", ge=1, le=64)
    trace_decay: float = _setting(0.6, "Share of a node's trace that a step keeps.", ge=0, le=1)
    graph_momentum: float = _setting(0.2, "Share of the graph that a step keeps.", ge=0, le=1)
    ablation: Literal["full", "static", "asymmetric", "random"] | None = _setting(
        None, "Rewire for each sample and step, or one of the paper's simpler graphs."
    )

    shift: float = _setting(0.1, "Largest random move, as a share of the side.", ge=0, le=0.5)
    zoom: float = _setting(0.2, "Largest random change of scale, as a share.", ge=0, le=0.5)
    rotation_deg: float = _setting(15.0, "Largest random turn, in degrees.", ge=0, le=180)
    drop: float = _setting(0.6, "Largest share of events dropped at random.", ge=0, lt=1)
    gain: float = _setting(2.0, "Largest random factor on the counts.", ge=1, le=100)
    polarity_gain: float = _setting(1.5, "The same, for ON and OFF apart.", ge=1, le=100)
    erase: float = _setting(0.5, "Largest blanked box, as a share of the side.", ge=0, le=1)
    mirror: bool = _setting(False, "Mirror at random, if no label depends on left and right.")
    reverse_time: bool = _setting(False, "Play backwards at random, if no label depends on it.")
    fade: bool = _setting(True, "Let zoom and rotation shrink to nothing as training goes on.")

    least_crop: float = _setting(1.0, "Images: least share of the area in a crop.", gt=0, le=1)
    rand_augment: int = _setting(0, "Images: RandAugment's magnitude, of 10.", ge=0, le=10)
    random_erasing: float = _setting(0.0, "Images: chance of a grey box.", ge=0, le=1)
    mixup: float = _setting(0.0, "Images: Mixup's alpha.", ge=0, le=10)
    cutmix: float = _setting(0.0, "Images: CutMix's alpha.", ge=0, le=10)

    detector: DetectorName = _setting("combined", "What decides that an input is unknown.")
    false_alarm_rate: float = _setting(
        0.05, "Share of known inputs that are called unknown.", ge=0, le=0.5
    )

    precision: Literal["auto", "float32", "bfloat16"] = _setting(
        "auto", "Of training; auto is bfloat16 where the hardware has it."
    )
