"""How the paper trains each model (Tables 6 and 7, Appendix E.3), as values of `Settings`."""

from collections.abc import Mapping
from typing import Any

_PAPER: dict[str, Any] = {
    "shift": 0.0,
    "zoom": 0.0,
    "rotation_deg": 0.0,
    "drop": 0.0,
    "gain": 1.0,
    "polarity_gain": 1.0,
    "erase": 0.0,
    "fade": False,
    "fix_norms_at": 1.0,
}
_EVENTS = _PAPER | {
    "optimizer": "sgd",
    "learning_rate": 1e-3,
    "weight_decay": 0.0,
    "warm_up_share": 0.0,
    "label_smoothing": 0.0,
    "batch_size": 8,
    "bins": 5,
    "downsample": 1,
}
_WIDE = _EVENTS | {
    "epochs": 192,
    "schedule": "step",
    "shift": 0.1,
    "rotation_deg": 15.0,
    "mirror": True,
}
_IMAGES = _PAPER | {
    "mirror": True,
    "rand_augment": 9,
    "random_erasing": 0.25,
    "mixup": 0.8,
    "cutmix": 1.0,
    "bins": 4,
}
_CIFAR = _IMAGES | {
    "epochs": 400,
    "warm_up_share": 20 / 400,
    "learning_rate": 1e-3,
    "batch_size": 64,
    "shift": 4 / 32,
    "frame_size": 32,
}
_IMAGENET = _IMAGES | {
    "epochs": 300,
    "warm_up_share": 20 / 300,
    "learning_rate": 6e-4,
    "batch_size": 256,
    "frame_size": 224,
    "least_crop": 0.08,
    "validation_share": 0.01,
}

RECIPES: dict[str, dict[str, Any]] = {
    name: {"preset": name, **values}
    for name, values in {
        "dvs-gesture": _EVENTS | {"epochs": 300},
        "cifar10-dvs": _WIDE,
        "n-caltech101": _WIDE | {"frame_size": 128},
        "ucf101-dvs": _WIDE | {"bins": 10, "by": "time", "counts": "binary", "frame_size": 64},
        "cifar10": _CIFAR,
        "cifar100": _CIFAR,
        "imagenet": _IMAGENET,
        "cifar10-ann": _CIFAR | {"bins": 1},
        "cifar100-ann": _CIFAR | {"bins": 1},
    }.items()
}


def likely_dataset(settings: Mapping[str, Any]) -> str | None:
    """The public set that these settings name, or that their recipe was made for."""
    return settings.get("dataset") or (settings.get("recipe") or "").removesuffix("-ann") or None
