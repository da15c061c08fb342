"""Random changes to a whole batch at once, on the batch's device."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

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
        drop: The largest share of events that is dropped.
        gain: The largest factor by which counts are raised or lowered.
        polarity_gain: The same, drawn for ON and OFF apart.
        erase: The largest side of a box that is blanked, as a share of the frame's.
        counts: What the frames hold, as in `Framing`.
        mirror: Swap left and right in half of the samples.
        reverse_time: Play half of the samples backwards, which also swaps ON and OFF.
    """

    shift: float = 0
    zoom: float = 0
    rotation_deg: float = 0
    drop: float = 0
    gain: float = 1
    polarity_gain: float = 1
    erase: float = 0
    counts: Literal["raw", "log", "binary"] = "raw"
    mirror: bool = False
    reverse_time: bool = False

    def faded(self, progress: float) -> Self:
        """The augmentation to use when the share `progress` of training is done.

        Zooming and turning alter the grain of the events, which itself tells classes
        apart. So they shrink to nothing, and training ends on the grain that prediction meets.
        """
        left = max(0.0, 1 - progress / FADED_AT)
        return replace(self, zoom=left * self.zoom, rotation_deg=left * self.rotation_deg)

    def for_images(self) -> Self:
        """Without the changes that only events can have."""
        return replace(self, drop=0, gain=1, polarity_gain=1, reverse_time=False)

    def __call__(self, frames: Tensor, generator: torch.Generator) -> Tensor:
        """`frames` is [B, T, C, H, W], floating point. The generator is on the same device."""
        batch, given = len(frames), frames

        def uniform(*shape: int) -> Tensor:
            return torch.rand(batch, *shape, generator=generator, device=frames.device)

        if self.shift or self.zoom or self.rotation_deg:
            frames = self._moved(frames.flatten(1, 2), 2 * uniform(5, 1, 1) - 1).view_as(frames)
        if self.drop or self.gain != 1 or self.polarity_gain != 1:
            logarithms = self.counts == "log"
            frames = self._recounted(frames.expm1() if logarithms else frames, uniform)
            frames = frames.log1p() if logarithms else frames
        if self.erase:
            kept = self._outside_box(frames, uniform(2))
            frames = frames * kept if frames is given else frames.mul_(kept)
        if self.mirror:
            frames = torch.where(uniform(1, 1, 1, 1) < 0.5, frames.flip(4), frames)
        if self.reverse_time:
            frames = torch.where(uniform(1, 1, 1, 1) < 0.5, frames.flip(1, 2), frames)
        return frames

    def _recounted(self, counts: Tensor, uniform: Callable[..., Tensor]) -> Tensor:
        """The same scene in other light, or with other thresholds in the camera."""
        if self.drop:
            kept = 1 - self.drop * uniform(1, 1, 1, 1)
            # Rounding at random keeps a lone event whole or drops it, and the mean is exact.
            counts = uniform(*counts.shape[1:]).addcmul_(counts, kept).floor_()
        if self.counts == "binary":
            return counts
        gain = self.gain ** (2 * uniform(1, 1, 1, 1) - 1)
        factor: Tensor = gain * self.polarity_gain ** (2 * uniform(1, 2, 1, 1) - 1)
        return counts.mul_(factor) if self.drop else counts * factor

    def _outside_box(self, frames: Tensor, draws: Tensor) -> Tensor:
        """0 in a box around a random event, so that it hides some of even a small object."""
        _, _, _, height, width = frames.shape
        pick, size = draws.view(-1, 2, 1, 1).unbind(1)
        running = frames.sum((1, 2)).flatten(1).cumsum(1)
        centre = torch.searchsorted(running, pick[:, 0] * running[:, -1:])[..., None]
        across = torch.arange(width, device=frames.device) - centre % width
        down = torch.arange(height, device=frames.device)[:, None] - centre // width
        reach = size * self.erase / 2
        outside = (across.abs() >= reach * width) | (down.abs() >= reach * height)
        return outside[:, None, None].to(frames.dtype)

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
        # Doubling is exact, so this is 2x / side - 1 in fewer passes.
        grid = torch.stack((source_x.div_(width / 2), source_y.div_(height / 2))).sub_(1)
        grid = grid.permute(1, 2, 3, 0)
        # Interpolating would blur the counts, which prediction never sees.
        return functional.grid_sample(images, grid, mode="nearest", align_corners=False)
