"""Training steps and epochs, and the state that must survive a kill."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from morphsnn.data.frame_file import FrameFile
from morphsnn.framing import AnyFraming
from morphsnn.model import ModelConfig, MorphSNN
from morphsnn.settings import Settings
from morphsnn.training.batches import Batches
from morphsnn.training.optimizer import OPTIMIZERS, rate_share
from morphsnn.training.replay import Replayed
from morphsnn.training.shared_step import SharedStep
from snncore.app.progress import track
from snncore.app.team import ALONE, Team
from snncore.devices import has_fast_bfloat16


class Trainer:
    """A model in training.

    All of an epoch's random draws follow from the seed, the epoch and the rank, so `state()` is
    enough to continue exactly, and the caller's own random numbers are left alone.
    """

    def __init__(
        self,
        config: ModelConfig,
        framing: AnyFraming,
        settings: Settings,
        device: torch.device,
        team: Team = ALONE,
    ) -> None:
        self.team = team
        self._framing = framing
        self._settings = settings
        self._device = device
        with self._seeded(epoch=0):
            self.model = MorphSNN(config).to(device)
        self._optimizer = OPTIMIZERS[settings.optimizer](self.model, settings.weight_decay)
        self._learning_rate = torch.zeros((), device=device)
        self._share = torch.ones((), device=device)
        self._batches = Batches(settings, framing, config.classes, device)
        self.bfloat16 = settings.precision == "bfloat16" or (
            settings.precision == "auto" and has_fast_bfloat16(device)
        )
        # A recorded step is fixed to the mode that the model was in.
        self._steps = {training: self._new_step() for training in (True, False)}
        self.best = {name: tensor.clone() for name, tensor in self.model.state_dict().items()}

    def step(self, frames: Tensor, labels: Tensor) -> Tensor:
        """One update from a batch of frames. Returns the loss without waiting for it."""
        loss = self._backward(frames, labels)
        self._optimizer.step(self._learning_rate)
        return loss

    def _backward(self, frames: Tensor, labels: Tensor) -> Tensor:
        self.model.zero_grad()
        inputs = self._framing.inputs(frames)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self.bfloat16):
            logits = self.model(inputs)
        loss = self.loss(logits, labels)
        loss.backward()
        return loss.detach()

    def _new_step(self) -> Callable[[Tensor, Tensor], Tensor]:
        if not self.team.by_torchrun:
            return Replayed(self.step)
        changing = self._learning_rate, self._share
        return SharedStep(self.model, self._backward, self._optimizer, *changing, self.team)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        smoothing = self._settings.label_smoothing
        return functional.cross_entropy(logits.float(), labels, label_smoothing=smoothing)

    def run_epoch(
        self, frames: FrameFile, labels: Tensor, rows: Sequence[int], epoch: int, epochs: int
    ) -> float:
        """Train on `rows` of the frames and labels; epochs count from 1. Returns the mean loss."""
        # Every batch is full: a last one of few samples would upset the norms' statistics.
        size = min(self._settings.batch_size, len(rows))
        steps = len(rows) // size
        own = self.team.share(size)
        self._share.fill_((own.stop - own.start) / size)
        total = torch.zeros((), device=self._device)
        progress = (epoch - 1) / epochs
        # In training mode each time step is normalised by its own statistics, and in evaluation
        # mode all share one running average. A plastic model can come to rely on the difference.
        self.model.train(progress < self._settings.fix_norms_at)
        step = self._steps[self.model.training]
        with self._seeded(epoch) as generator:
            order = torch.tensor(rows)[torch.randperm(len(rows))].split(size)[:steps]
            if self.team.rank:  # All ranks draw one order, and then go their own ways.
                self._seed(generator, epoch, self.team.rank)
            shares = [batch[own] for batch in order]
            batches = self._batches.of(frames, labels, shares, progress, generator)
            for index, batch in enumerate(track(batches, f"Epoch {epoch}/{epochs}", steps)):
                share = rate_share((epoch - 1) * steps + index, epochs * steps, self._settings)
                self._learning_rate.fill_(share * self._settings.learning_rate)
                total += step(*batch)
        if self.team.by_torchrun:
            self._average([total, *(self._running_statistics() if self.model.training else [])])
        return float(total) / steps

    def _running_statistics(self) -> list[Tensor]:
        """Linear in the batches' statistics, and unread in training: one average an epoch does."""
        named = self.model.named_buffers()
        return [each for name, each in named if name.endswith(("running_mean", "running_var"))]

    def _average(self, tensors: Sequence[Tensor]) -> None:
        flat = torch.cat([each.flatten() for each in tensors]) * self._share
        self.team.add_up(flat)
        for each, mean in zip(tensors, flat.split([each.numel() for each in tensors]), strict=True):
            each.copy_(mean.view_as(each))

    def keep_as_best(self) -> None:
        for name, tensor in self.model.state_dict().items():
            self.best[name].copy_(tensor)

    def state(self) -> dict[str, Tensor]:
        """The live tensors of the model, the optimizer and the best model so far."""
        groups = {
            "model": self.model.state_dict(),
            self._settings.optimizer: self._optimizer.state,
            "best": self.best,
        }
        return {
            f"{group}.{name}": tensor
            for group, tensors in groups.items()
            for name, tensor in tensors.items()
        }

    def restore(self, saved: Mapping[str, Tensor]) -> None:
        for name, tensor in self.state().items():
            tensor.copy_(saved[name])

    @contextmanager
    def _seeded(self, epoch: int) -> Iterator[torch.Generator]:
        """Seed the global generators, which dropout uses, and yield one for augmentation."""
        accelerators = [] if self._device.type == "cpu" else [self._device]
        with torch.random.fork_rng(accelerators, device_type=self._device.type):
            yield self._seed(torch.Generator(self._device), epoch, rank=0)

    def _seed(self, generator: torch.Generator, epoch: int, rank: int) -> torch.Generator:
        sequence = np.random.SeedSequence([self._settings.seed, epoch])
        seeds = sequence.generate_state(2 * rank + 2)[-2:].tolist()
        torch.manual_seed(seeds[0])
        return generator.manual_seed(seeds[1])
