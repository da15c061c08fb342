"""How a still image becomes the frames that a network sees."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from snncore.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class ImageFraming:
    """Part of a saved classifier, so that prediction prepares images exactly as training did.

    Attributes:
        side: The height and width that the network sees.
        steps: How many times the network is shown the image.
        margin: Pixels that are stored beyond each edge, for training's random crops.
        mean, std: Of red, green and blue, on a scale of 0 to 1. The defaults are ImageNet's.
    """

    side: int
    steps: int = 4
    margin: int = 0
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)

    def __post_init__(self) -> None:
        has_colours = len(self.mean) == len(self.std) == 3 and min(self.std) > 0
        if min(self.side, self.steps) < 1 or self.margin < 0 or not has_colours:
            raise InputError(
                f"{self} is not valid; side and steps are at least 1, margin is at least 0, "
                "and mean and a positive std have three values each"
            )

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """[1, 3, S, S] of one stored image."""
        stored_side = self.side + 2 * self.margin
        return 1, 3, stored_side, stored_side

    @property
    def dtype(self) -> np.dtype[np.uint8]:
        """Of the stored image."""
        return np.dtype(np.uint8)

    @property
    def input_shape(self) -> tuple[int, int, int, int]:
        """[T, 3, H, W] that the network sees."""
        return self.steps, 3, self.side, self.side

    def frames(self, image: Image.Image) -> NDArray[np.uint8]:
        """The largest square in the middle of an RGB image, resized to `shape`."""
        square = min(image.size)
        left, top = (image.width - square) // 2, (image.height - square) // 2
        box = (left, top, left + square, top + square)
        pixels = np.asarray(image.resize(self.shape[2:], Image.Resampling.BILINEAR, box))
        return pixels.transpose(2, 0, 1)[None].copy()

    def inputs(self, frames: "Tensor") -> "Tensor":
        """[T, B, 3, H, W] for images [B, 1, 3, S, S] of 0 to 255. The steps share their memory."""
        import torch

        top, left = ((size - self.side) // 2 for size in frames.shape[3:])
        pixels = frames[:, 0, :, top : top + self.side, left : left + self.side].float()
        # Plain numbers, since a step that is recorded on a GPU cannot copy a tensor to it.
        colours = zip(pixels.unbind(1), self.mean, self.std, strict=True)
        normal = [(colour - 255 * mean) / (255 * std) for colour, mean, std in colours]
        return torch.stack(normal, 1).expand(self.steps, -1, -1, -1, -1)
