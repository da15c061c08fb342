"""The loop over epochs: train, validate, keep the best, write a checkpoint."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from morphsnn.classifier import Classifier
from morphsnn.data.frame_file import FrameFile
from morphsnn.insight.dirichlet import dirichlet_energies
from morphsnn.insight.tracing import traced
from morphsnn.run_folder import CHECKPOINT_FORMAT
from morphsnn.scores import Evaluation
from morphsnn.training.report import Epoch, best_of
from morphsnn.training.trainer import Trainer
from snncore.app.progress import say
from snncore.errors import InputError


@dataclass
class Fit:
    """`classifier` wraps the trainer's model; `held` marks the rows that are for validation."""

    trainer: Trainer
    classifier: Classifier
    frames: FrameFile
    labels: Tensor
    held: Sequence[bool]
    checkpoint: Path
    history: list[Epoch] = field(default_factory=list)

    def start_or_resume(self) -> None:
        if not self.checkpoint.exists():
            self._write_checkpoint()
            return
        saved = CHECKPOINT_FORMAT.read(self.checkpoint)
        try:
            self.trainer.restore(saved.tensors)
        except (KeyError, RuntimeError) as error:
            raise InputError(
                f"{self.checkpoint}: holds another architecture; finish it with the release that "
                "began it, or start again with --overwrite"
            ) from error
        self.history = [Epoch(**epoch) for epoch in saved.metadata["history"]]
        say(f"Resuming at epoch {len(self.history) + 1}")

    def finish(self, epochs: int) -> Evaluation:
        """Run the epochs that are left, put the best weights in the model, and validate them."""
        rows = [row for row, held in enumerate(self.held) if not held]
        for number in range(len(self.history) + 1, epochs + 1):
            start = time.perf_counter()
            training_loss = self.trainer.run_epoch(self.frames, self.labels, rows, number, epochs)
            loss, validation, energies = self._validate()
            if not math.isfinite(training_loss + loss):
                raise InputError(
                    f"training diverged in epoch {number}; "
                    "start again with a lower --learning-rate and --overwrite"
                )
            seconds = time.perf_counter() - start
            epoch = Epoch(number, training_loss, loss, validation.accuracy, seconds, *energies)
            self.history.append(epoch)
            if is_best := best_of(self.history) is epoch:
                self.trainer.keep_as_best()
            self._write_checkpoint()
            say(
                f"Epoch {number:{len(str(epochs))}}/{epochs}  loss {training_loss:.3f}  "
                f"validation loss {loss:.3f}, accuracy {validation.accuracy:6.1%}  "
                f"{epoch.seconds:.1f} s{'  best so far' * is_best}"
            )
        self.trainer.model.load_state_dict(self.trainer.best)
        return self._validate()[1]

    def _validate(self) -> tuple[float, Evaluation, list[float]]:
        """The loss, the scores, and a plastic model's energy before and after diffusion."""
        rows = torch.tensor(self.held).nonzero().flatten()
        config = self.classifier.model.config
        outputs, energies = [], []
        for batch in rows.split(self.classifier.batch_size):
            frames = self.frames.read(batch.tolist())
            if config.plastic:
                inspection, trace = traced(self.classifier, frames)
                outputs.append(inspection.logits.cpu())
                energies.append(dirichlet_energies(trace, config))
                del trace  # The next batch can then reuse its buffers.
            else:
                outputs.append(self.classifier.logits(frames))
        logits, truths = torch.cat(outputs), self.labels[rows]
        evaluation = Evaluation.of(
            "validation", self.classifier.classes, truths.tolist(), logits.argmax(1).tolist()
        )
        means = torch.cat(energies).mean(0).tolist() if energies else []
        return float(self.trainer.loss(logits, truths)), evaluation, means

    def _write_checkpoint(self) -> None:
        metadata = {
            "trained_with": self.classifier.trained_with,
            "history": [asdict(epoch) for epoch in self.history],
        }
        CHECKPOINT_FORMAT.write(self.checkpoint, self.trainer.state(), metadata)
