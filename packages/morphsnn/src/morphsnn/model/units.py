"""A convolution, a BatchNorm and a neuron, in each of the forms that the presets use."""

from torch import Tensor, nn

from morphsnn.model.config import ModelConfig
from snncore import LIF, PLIF, SpikingConv2d
from snncore.functional import Fired


def make_neuron(config: ModelConfig) -> LIF:
    if config.neuron != "lif":
        return PLIF()
    # Eq. 1 subtracts the threshold after the leak has halved the voltage, so twice as much before.
    return LIF(tau=2.0, reset="subtract", reset_by=2.0, decay_input=False)


def make_unit(
    in_channels: int, width: int, config: ModelConfig, pool: bool, norm_each_step: bool = False
) -> SpikingConv2d:
    kind = GeluConv2d if config.neuron == "gelu" else SpikingConv2d
    return kind(
        in_channels, width, neuron=make_neuron(config), pool=1 + pool, norm_each_step=norm_each_step
    )


def make_stem(config: ModelConfig) -> SpikingConv2d:
    if config.wide_stem:
        return WideStem(config.in_channels, config.stem_width, make_neuron(config))
    return make_unit(config.in_channels, config.stem_width, config, config.pool_stem)


def as_images(maps: Tensor) -> Tensor:
    """[T, B, H, W, C] as the [T × B, C, H, W] that torch's layers take."""
    return maps.flatten(0, 1).permute(0, 3, 1, 2)


def as_maps(images: Tensor, like: Tensor) -> Tensor:
    """Undo `as_images(like)`."""
    frames = images.permute(0, 2, 3, 1)
    return frames.view(*like.shape[:2], *frames.shape[1:])  # A traced `unflatten` fixes the batch.


def distinct_steps(maps: Tensor) -> Tensor:
    """A still image's steps share their memory, and are convolved once."""
    return maps[:1] if maps.stride(0) == 0 else maps


def average_pool(maps: Tensor, side: int) -> Tensor:
    return maps if side == 1 else as_maps(nn.functional.avg_pool2d(as_images(maps), side), maps)


class WideStem(SpikingConv2d):
    """ImageNet's stem: a 7×7 convolution and 3×3 average pooling, each with a stride of 2."""

    def __init__(self, in_channels: int, width: int, neuron: LIF) -> None:
        super().__init__(in_channels, width, neuron=neuron)
        self.conv = nn.Conv2d(in_channels, width, 7, stride=2, padding=3, bias=False)

    def fire(
        self, maps: Tensor, voltage: Tensor | None = None, keep_voltage: bool = False
    ) -> Fired:
        distinct = distinct_steps(maps)
        currents = as_maps(self.conv(as_images(distinct.contiguous())), distinct)
        fired = self.fire_currents(
            currents.expand(len(maps), -1, -1, -1, -1).contiguous(), voltage, keep_voltage
        )
        pooled = nn.functional.avg_pool2d(as_images(fired.pooled), 3, stride=2, padding=1)
        return fired._replace(pooled=as_maps(pooled, maps))


class GeluConv2d(SpikingConv2d):
    """MorphANN's unit, which has GELU for the neuron, and so no state."""

    def __init__(self, in_channels: int, width: int, *, pool: int, **_: object) -> None:
        super().__init__(in_channels, width, pool=pool)
        del self.neuron

    def fire(
        self, maps: Tensor, voltage: Tensor | None = None, keep_voltage: bool = False
    ) -> Fired:
        currents = self.conv(as_images(maps.contiguous()))
        active = as_maps(nn.functional.gelu(self.norm(currents)), maps)
        return Fired(average_pool(active, self.pool), active.mean((2, 3)), None)
