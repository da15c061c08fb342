"""The heavy augmentation of the paper's image recipes, from torchvision."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from morphsnn.framing import ImageFraming
from morphsnn.settings import Settings
from snncore.extras import require_extra

SETTINGS = ("least_crop", "rand_augment", "random_erasing", "mixup", "cutmix")
# Images that share a draw. Batches are shuffled, so each image still meets every draw.
GROUP = 4


def asked_for(settings: Settings) -> list[str]:
    """The settings of this augmentation that are switched on."""
    fields = Settings.model_fields
    return [name for name in SETTINGS if getattr(settings, name) != fields[name].default]


class ImageAugmentation:
    """Draws from torch's global generator, and works on the images' device."""

    def __init__(self, settings: Settings, framing: ImageFraming, classes: int) -> None:
        require_extra("morphsnn[images]", asked_for(settings)[0], "torchvision")
        from torchvision.transforms import v2

        grey = [round(255 * mean) for mean in framing.mean]
        self._changes, self._mixes = [], []
        if settings.least_crop < 1:
            self._changes.append(v2.RandomResizedCrop(framing.side, (settings.least_crop, 1)))
        if settings.rand_augment:
            smooth = v2.InterpolationMode.BILINEAR
            self._changes.append(v2.RandAugment(1, settings.rand_augment, 11, smooth, grey))
        if settings.random_erasing:
            self._changes.append(v2.RandomErasing(settings.random_erasing, value=grey))
        if settings.mixup:
            self._mixes.append(v2.MixUp(alpha=settings.mixup, num_classes=classes))
        if settings.cutmix:
            self._mixes.append(v2.CutMix(alpha=settings.cutmix, num_classes=classes))

    def __call__(self, frames: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Frames [B, 1, 3, S, S] from 0 to 255. Mixing turns labels into shares [B, classes]."""
        groups = list(frames[:, 0].to(torch.uint8).split(GROUP))
        with nullcontext() if frames.is_cpu else _CopiesWithoutWaiting():
            for change in self._changes:
                groups = [change(group) for group in groups]
        images = torch.cat(groups).float()
        if self._mixes:
            images, labels = self._mixes[int(torch.randint(len(self._mixes), ()))](images, labels)
        return images[:, None], labels


class _CopiesWithoutWaiting(TorchFunctionMode):
    """torchvision sends each draw's matrix or colour to the GPU, and would wait for it there."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func is torch.tensor and (device := kwargs.pop("device", None)):
            return func(*args, **kwargs).to(device, non_blocking=True)
        if func is Tensor.__setitem__ and isinstance(args[2], Tensor):
            args = *args[:2], args[2].to(args[0].device, non_blocking=True)
        return func(*args, **kwargs)
