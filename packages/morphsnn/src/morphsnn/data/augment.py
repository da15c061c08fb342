"""Random changes to a whole batch at once, on the batch's device."""

import math
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

FADED_AT = 0.6


@dataclass(frozen=True)
class Augmentation:
    """Each sample gets its own draw, which all of its frames share. The defaults change nothing.

    Attributes:
        shift: The largest move, as a share of the frame's side.
        zoom: The largest change of scale along each axis, as a share.
        rotation_deg: The largest turn.
        drop: The largest share of pixels that is zeroed.
        mirror: Swap left and right in half of the samples.
        reverse_time: Play half of the samples backwards, which also swaps ON and OFF.
    """

    shift: float = 0
    zoom: float = 0
    rotation_deg: float = 0
    drop: float = 0
    mirror: bool = False
    reverse_time: bool = False

    def faded(self, progress: float) -> Self:
        """The augmentation to use when the share `progress` of training is done.

        Zooming, turning and dropping alter the grain of the events, which itself tells classes
        apart. So they shrink to nothing, and training ends on the grain that prediction meets.
        """
        left = max(0.0, 1 - progress / FADED_AT)
        return replace(
            self,
            zoom=left * self.zoom,
            rotation_deg=left * self.rotation_deg,
            drop=left * self.drop,
        )

    def __call__(self, frames: Tensor, generator: torch.Generator) -> Tensor:
        """`frames` is [B, T, 2, H, W], floating point. The generator is on the same device."""
        batch, _, _, height, width = frames.shape

        def uniform(*shape: int) -> Tensor:
            return torch.rand(batch, *shape, generator=generator, device=frames.device)

        if self.shift or self.zoom or self.rotation_deg:
            frames = self._moved(frames.flatten(1, 2), 2 * uniform(5, 1, 1) - 1).view_as(frames)
        if self.drop:
            frames = frames * (uniform(1, 1, height, width) >= self.drop * uniform(1, 1, 1, 1))
        if self.mirror:
            frames = torch.where(uniform(1, 1, 1, 1) < 0.5, frames.flip(4), frames)
        if self.reverse_time:
            frames = torch.where(uniform(1, 1, 1, 1) < 0.5, frames.flip(1, 2), frames)
        return frames

    def _moved(self, images: Tensor, draws: Tensor) -> Tensor:
        """Turn and zoom about the events' own centre, which keeps a small object in view."""
        _, _, height, width = images.shape
        x = torch.arange(width, device=images.device).view(1, 1, -1) + 0.5
        y = torch.arange(height, device=images.device).view(1, -1, 1) + 0.5
        mass = images.sum(1)
        mass = mass / mass.sum((1, 2), keepdim=True).clamp_min(1e-6)
        centre_x, centre_y = ((mass * axis).sum((1, 2), keepdim=True) for axis in (x, y))

        shift_x, shift_y, zoom_x, zoom_y, turn = draws.unbind(1)
        x = (x - centre_x - shift_x * self.shift * width) / (1 + zoom_x * self.zoom)
        y = (y - centre_y - shift_y * self.shift * height) / (1 + zoom_y * self.zoom)
        angle = turn * math.radians(self.rotation_deg)
        source_x = centre_x + x * angle.cos() - y * angle.sin()
        source_y = centre_y + x * angle.sin() + y * angle.cos()
        grid = torch.stack((2 * source_x / width - 1, 2 * source_y / height - 1), dim=-1)
        # Interpolating would blur the counts, which prediction never sees.
        return functional.grid_sample(images, grid, mode="nearest", align_corners=False)
