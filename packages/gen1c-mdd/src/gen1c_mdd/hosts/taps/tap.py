"""A user's network as a host."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gen1c_mdd.descriptors.describer import frame_features
from gen1c_mdd.descriptors.features import Features
from gen1c_mdd.descriptors.summary import Floats, Size
from gen1c_mdd.efficient.layout import SampledLayer
from gen1c_mdd.hosts.sampled import gather
from gen1c_mdd.hosts.taps.feeding import all_at_once, step_by_step
from gen1c_mdd.hosts.taps.finding import Layers
from gen1c_mdd.hosts.taps.fingerprint import digest
from gen1c_mdd.hosts.taps.listener import Listener
from gen1c_mdd.hosts.taps.places import Layer
from gen1c_mdd.hosts.taps.rest import at_rest
from gen1c_mdd.recordings import BINS
from snncore.errors import InputError

Run = Callable[[nn.Module, Tensor], object]


class Tap:
    """Runs a network on each frame from rest, in evaluation mode, and reads its membranes.

    By default the network gets raw counts `[10, 1, 2, H, W]`; or, if it cannot take them at once,
    ten steps `[1, 2, H, W]`. Afterwards its mode, flags and state are as they were.

    Args:
        layers: Modules or their names; all neurons within them are read. By default, all.
        run: `run(network, frame)` feeds the network instead. The frame is a tensor `[20, H, W]`
            of counts, on the network's device and in its floating-point type.
        valid: For each layer, the height and width that padding did not add.
        steps: The time steps in one pass. Needed only where the calls leave it open.
    """

    def __init__(
        self,
        network: nn.Module,
        *,
        layers: Layers | None = None,
        run: Run | None = None,
        valid: Sequence[Size] | None = None,
        steps: int | None = None,
    ) -> None:
        self._listener = Listener(network, layers=layers, steps=steps)
        self.network = network
        self.valid = valid
        self.description = f"a tapped {type(network).__name__}"
        self._run = run
        self._default_run: Run | None = None

    def names(self, frame: NDArray[np.uint8]) -> list[str]:
        """The layers that a frame passes, in order. A module's second use is "name#2"."""
        return [layer.name for layer in self._layers(frame)]

    def membranes(self, frame: NDArray[np.uint8]) -> list[Tensor]:
        """Each layer's membranes `[T, C, h, w]` after reset, for one frame `[20, H, W]`."""
        return [layer.membranes(0) for layer in self._layers(frame)]

    def features(self, frames: NDArray[np.uint8]) -> Features:
        """The features of one or more frames `[n, 20, H, W]`. No row depends on another."""
        return self.sampled_features(frames, ())[0]

    def sampled_features(
        self, frames: NDArray[np.uint8], grids: Sequence[SampledLayer]
    ) -> tuple[Features, Floats]:
        """`features`, and from the same pass Efficient MDD's samples `[n, values]`."""
        if np.ndim(frames) != 4 or not len(frames):
            raise InputError(
                f"the frames have the shape {list(np.shape(frames))}; pass [n, 20, H, W]"
            )
        parts, samples = zip(*(self._read(frame, grids) for frame in frames), strict=True)
        if len({(part.channels, part.locations) for part in parts}) > 1:
            raise InputError(
                "the network's layers differ from frame to frame; "
                "choose with layers= those that run alike on every frame"
            )
        return Features.join(parts), np.stack(samples)

    def fingerprint(self) -> str:
        """A digest of the weights, neuron settings and chosen layers. It cannot see into `run`."""
        names = [probe.name for probe in self._listener.probes]
        valid = None if self.valid is None else np.asarray(self.valid, int).tolist()
        return digest(self.network, [names, valid, self._listener.steps, self._run is None])

    def _read(
        self, frame: NDArray[np.uint8], grids: Sequence[SampledLayer]
    ) -> tuple[Features, Floats]:
        layers = self._layers(frame)
        rates = [layer.spike_rates(0) for layer in layers]
        membranes = [layer.membranes(0) for layer in layers]
        return frame_features(membranes, self.valid, rates), gather(membranes, grids)

    def _layers(self, frame: NDArray[np.uint8]) -> list[Layer]:
        frame = np.asarray(frame)
        if frame.ndim != 3 or len(frame) != 2 * BINS or frame.dtype != np.uint8 or not frame.size:
            raise InputError(
                f"the frame is {frame.dtype} {list(frame.shape)}; pass uint8 counts [20, H, W]"
            )
        if run := self._run or self._default_run:
            return self._pass(run, frame)
        return self._first_pass(frame)

    def _first_pass(self, frame: NDArray[np.uint8]) -> list[Layer]:
        """Single-step neurons do not show whether the loop over time is inside the network."""
        errors = []
        for run in (all_at_once, step_by_step):
            try:
                layers = self._pass(run, frame)
            except _UnreadError:
                raise
            except Exception as error:
                errors.append(error)
            else:
                self._default_run = run
                return layers
        at_once, by_step = (str(error).partition("\n")[0] or repr(error) for error in errors)
        size = f"2, {frame.shape[1]}, {frame.shape[2]}"
        raise InputError(
            f"{type(self.network).__name__} takes neither [{BINS}, 1, {size}] ({at_once}) nor "
            f"steps of [1, {size}] ({by_step}); feed it yourself with Tap(network, run=...)"
        ) from errors[0]

    def _pass(self, run: Run, frame: NDArray[np.uint8]) -> list[Layer]:
        tensors = chain(self.network.parameters(), self.network.buffers())
        like = next((tensor for tensor in tensors if tensor.is_floating_point()), torch.empty(0))
        counts = torch.tensor(np.ascontiguousarray(frame), device=like.device).to(like.dtype)
        stepped = run is step_by_step
        try:
            with at_rest(self.network, like.device), self._listener:
                run(self.network, counts)
            try:
                layers = self._listener.layers(BINS if stepped else None)
            except InputError as error:
                raise _UnreadError(str(error)) from None
        finally:
            self._listener.clear()
        for layer in layers:
            if layer.samples != 1:
                raise InputError(
                    f"layer {layer.name!r} got a batch of {layer.samples} from one frame; "
                    "give it time first and then a batch of 1, or leave it out with layers="
                )
            if stepped and all(call.before is None for call in layer.calls):
                raise InputError(f"layer {layer.name!r} began every step from rest")
            if stepped and len(layer.calls) != BINS:
                raise InputError(f"layer {layer.name!r} did not take one step for each")
        return layers


class _UnreadError(InputError):
    """The network ran, but a layer did not. Feeding it another way would not help."""
