"""How each set's files are named, by its makers and by the tools that fetch it."""

from dataclasses import dataclass

from snncore.errors import InputError

PART = r"(?P<part>train|test)"
LABEL = r"(?P<label>[^/]+)"
RECORDING = r"(?P<id>user(?P<subject>\d\d)_[a-z_]+?)"
CIFAR10_LABEL = r"(?P<label>airplane|automobile|bird|cat|deer|dog|frog|horse|ship|truck)"
IMAGE = r"(?P<id>[^/]+)\.(?:jpe?g|png)"


@dataclass(frozen=True)
class PublicSet:
    """Patterns are regular expressions for the end of a path, in any case.

    Attributes:
        layouts: The paths of its files. Files with the same part, label and `id` are copies, and
            the earliest layout wins. Without a part, one is chosen by the set's own rule.
        mark: What all the paths show if the folder can be nothing but this set.
        samples, classes: How many the whole set has.
        sensor: The width and height of its recordings.
    """

    layouts: tuple[str, ...]
    mark: str
    samples: int
    classes: int
    sensor: tuple[int, int] | None = None


SETS = {
    "dvs-gesture": PublicSet(
        (
            rf"{RECORDING}\.aedat",
            rf"{PART}/(?P<gesture>\d|10)/{RECORDING}_\d+\.npz",
            rf"ibmGesture{PART}/{RECORDING}/(?P<gesture>\d|10)\.npy",
        ),
        r"DvsGesture/[^/]+$|events_np/|ibmGestureT",
        samples=1464,
        classes=11,
        sensor=(128, 128),
    ),
    "cifar10-dvs": PublicSet(
        tuple(
            rf"{CIFAR10_LABEL}/(?P<id>cifar10_[a-z]+_(?P<number>\d+))\.{suffix}"
            for suffix in ("aedat", "npz", "aedat4")
        ),
        r"(?:extract|events_np|cifar-?10[-_]?dvs)/[^/]+/[^/]+$",
        samples=10_000,
        classes=10,
        sensor=(128, 128),
    ),
    "n-caltech101": PublicSet(
        tuple(rf"{LABEL}/(?P<id>image_(?P<number>\d{{4}}))\.{end}" for end in ("bin", "npz")),
        r"(?:Caltech101|events_np)/[^/]+/[^/]+$",
        samples=8709,
        classes=101,
        sensor=(240, 180),
    ),
    "ucf101-dvs": PublicSet(
        (rf"{LABEL}/(?P<id>[^/]*_g(?P<group>\d\d)_c\d+[^/]*)\.mat",),
        r"ucf-?101[^/]*/(?!(?:train|val|test)/)[^/]+/[^/]+$",
        samples=13_320,
        classes=101,
        sensor=(240, 180),
    ),
    "dvs-lip": PublicSet(
        (rf"{PART}/(?P<label>[a-z]+)/(?P<id>\d+)\.npy",),
        r"(?:DVS-Lip|events_np)/t",
        samples=19_871,
        classes=100,
        sensor=(128, 128),
    ),
    "n-mnist": PublicSet(
        tuple(rf"{PART}/(?P<label>\d)/(?P<id>\d+)\.{suffix}" for suffix in ("bin", "npz")),
        r"(?:extract|events_np|(?-i:NMNIST))/t[a-z]+/\d/\d{5}\.",
        samples=70_000,
        classes=10,
        sensor=(34, 34),
    ),
    "cifar10": PublicSet(
        (r"(?P<id>data_batch_[1-5]|test_batch)", rf"{PART}/{CIFAR10_LABEL}/{IMAGE}"),
        r"_batch(?:_\d)?$",
        samples=60_000,
        classes=10,
    ),
    "cifar100": PublicSet(
        (r"cifar-100-python/(?P<id>train|test)",),
        r"cifar-100-python/",
        samples=60_000,
        classes=100,
    ),
    "imagenet": PublicSet(
        (
            rf"(?P<part>train|val)/(?P<label>n\d{{8}})/{IMAGE}",
            r"(?P<part>val)/(?P<id>ILSVRC2012_val_\d{8})\.jpeg",
        ),
        r"(?:imagenet(?:-?1k)?|ILSVRC(?:2012)?|CLS-LOC)/(?:train|val)/",
        samples=1_331_167,
        classes=1000,
    ),
}
DATASETS = tuple(SETS)


def set_named(name: str) -> PublicSet:
    if name not in SETS:
        raise InputError(f"{name} is not a known data set; use one of {', '.join(DATASETS)}")
    return SETS[name]
