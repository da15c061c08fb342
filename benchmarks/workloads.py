"""The steps that the model benchmarks time: ours, the peer's, and the convolutions alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn

from morphsnn.model import PRESETS, ModelConfig, MorphSNN
from morphsnn.training.replay import Replayed

SIDE = 128
IMAGE_SIDE = 32
# Poisson counts at this rate fill 19% of the cells, as DVS-Gesture clips do at T=5.
EVENT_RATE = 0.21

Step = Callable[[], object]
Compiled = Literal["whole", "steps"] | None


@dataclass(frozen=True)
class Workload:
    """A model, a batch of simulated frames, and what is done with them."""

    preset: str = "dvs-gesture"
    steps: int = 5
    batch: int = 8
    training: bool = True
    bfloat16: bool = False
    static: bool = False
    device: str = "cpu"
    replayed: bool = False

    @property
    def config(self) -> ModelConfig:
        config = PRESETS[self.preset]
        return replace(config, plastic=False) if self.static else config

    @property
    def is_still(self) -> bool:
        return self.config.in_channels == 3

    def ours(self) -> Step:
        torch.manual_seed(0)
        return self._step(MorphSNN(self.config), after=lambda: None)

    def peer(self, channels_last: bool = False, compiled: Compiled = None) -> Step:
        from direct_morphsnn import DirectMorphSNN  # Kept out of our own start-up and memory.

        torch.manual_seed(0)
        model = DirectMorphSNN(self.config)
        if channels_last:
            model.to(memory_format=torch.channels_last)
        if compiled == "whole":
            model.compile()
        elif compiled == "steps":
            model.compile_steps()
        return self._step(model, after=model.reset)

    def _step(self, model: nn.Module, after: Step) -> Step:
        model.to(self.device)
        frames = torch.poisson(torch.full((self.steps, self.batch, 2, SIDE, SIDE), EVENT_RATE))
        labels = torch.arange(self.batch) % self.config.classes
        frames, labels = frames.to(self.device), labels.to(self.device)
        if self.is_still:
            frames = torch.randn(1, self.batch, 3, IMAGE_SIDE, IMAGE_SIDE, device=self.device)

        def logits(frames: Tensor) -> Tensor:
            with torch.autocast(self.device, torch.bfloat16, enabled=self.bfloat16):
                # Expanded here, since a replayed step reads a dense copy of its input.
                output = model(frames.expand(self.steps, -1, -1, -1, -1))
            after()
            return output

        if not self.training:
            model.eval()
            return partial(torch.inference_mode()(logits), frames)
        optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9, foreach=True)

        def train(frames: Tensor) -> Tensor:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(logits(frames).float(), labels)
            loss.backward()
            optimizer.step()
            return loss.detach()

        return partial(Replayed(train) if self.replayed else train, frames)

    def convolutions(self) -> Step:
        """The model's convolutions and nothing else, channels-last, one call for each."""
        config = self.config
        side = IMAGE_SIDE if self.is_still else SIDE
        shapes = [(config.in_channels, config.stem_width, side)]
        width, side = config.stem_width, side >> config.pool_stem
        for stage in config.stages:
            shapes.append((width, stage.width, side))
            shapes.append((stage.width, stage.width * (stage.nodes - 1), side // 2))
            width, side = stage.width, side // stage.stride
        runs = [self._convolution(*shape, first=not index) for index, shape in enumerate(shapes)]
        return lambda: [run() for run in runs]

    def _convolution(self, inputs: int, outputs: int, side: int, first: bool) -> Step:
        def random(*shape: int) -> Tensor:
            values = torch.randn(shape, dtype=torch.bfloat16 if self.bfloat16 else torch.float32)
            return values.contiguous(memory_format=torch.channels_last)

        frames = self.batch if first and self.is_still else self.steps * self.batch
        maps = random(frames, inputs, side, side).requires_grad_(self.training and not first)
        weight = random(outputs, inputs, 3, 3).requires_grad_(self.training)
        grad = random(frames, outputs, side, side) if self.training else None

        def run() -> None:
            currents = nn.functional.conv2d(maps, weight, padding=1)
            if self.training:
                torch.autograd.grad(currents, [weight] if first else [maps, weight], grad)

        return run
