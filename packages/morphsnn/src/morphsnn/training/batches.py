"""Reading and augmenting an epoch's batches."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import torch
from torch import Tensor

from morphsnn.data.augment import Augmentation
from morphsnn.data.frame_file import FrameFile
from morphsnn.data.image_augment import ImageAugmentation, asked_for
from morphsnn.framing import AnyFraming, ImageFraming
from morphsnn.settings import Settings


class Batches:
    """Turns rows of a frame file into augmented frames and labels on the device."""

    def __init__(
        self, settings: Settings, framing: AnyFraming, classes: int, device: torch.device
    ) -> None:
        self._device, self._fade = device, settings.fade
        augment = Augmentation(
            **{field.name: getattr(settings, field.name) for field in fields(Augmentation)}
        )
        self._heavy = None
        if isinstance(framing, ImageFraming):
            self._augment = augment.for_images()
            if asked_for(settings):
                self._heavy = ImageAugmentation(settings, framing, classes)
        else:
            # Dropping leaves whole counts, and resized frames hold fractions.
            has_fractions = framing.size and framing.counts != "binary"
            drop = 0 if has_fractions else augment.drop
            self._augment = replace(augment, counts=framing.counts, drop=drop)

    def of(
        self,
        frames: FrameFile,
        labels: Tensor,
        batches: Sequence[Tensor],
        progress: float,
        generator: torch.Generator,
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """`batches` hold rows, and `progress` is the share of training that is done."""
        augment = self._augment.faded(progress) if self._fade else self._augment
        for rows, stored in zip(batches, _read_ahead(frames, batches), strict=True):
            if self._device.type == "cuda":  # From other memory, a large copy waits for the GPU.
                stored = stored.pin_memory()
            inputs = augment(stored.to(self._device, non_blocking=True).float(), generator)
            targets = labels[rows].to(self._device, non_blocking=True)
            yield self._heavy(inputs, targets) if self._heavy else (inputs, targets)


def _read_ahead(frames: FrameFile, batches: Sequence[Tensor]) -> Iterator[Tensor]:
    """The disk works on the next batch while the network learns from this one."""
    with ThreadPoolExecutor(1) as reader:
        reading = reader.submit(frames.read, batches[0].tolist())
        for rows in batches[1:]:
            ready, reading = reading.result(), reader.submit(frames.read, rows.tolist())
            yield ready
        yield reading.result()
