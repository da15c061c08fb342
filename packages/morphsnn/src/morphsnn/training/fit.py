"""The loop over epochs: train, validate, keep the best, write a checkpoint."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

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
        """Rank 0 reads or begins the checkpoint, and the others take over its state."""
        team = self.trainer.team
        self.history = [Epoch(**epoch) for epoch in team.lead(self._open_checkpoint)]
        state = team.gather_tensors(self.trainer.state() if team.leads else {})[0]
        if not team.leads:
            self.trainer.restore(state)

    def _open_checkpoint(self) -> list[dict[str, Any]]:
        """Returns the epochs that are done."""
        if not self.checkpoint.exists():
            self._write_checkpoint()
            return []
        saved = CHECKPOINT_FORMAT.read(self.checkpoint)
        try:
            self.trainer.restore(saved.tensors)
        except (KeyError, RuntimeError) as error:
            raise InputError(
                f"{self.checkpoint}: holds another architecture; finish it with the release that "
                "began it, or start again with --overwrite"
            ) from error
        history = list(saved.metadata["history"])
        say(f"Resuming at epoch {len(history) + 1}")
        return history

    def finish(self, epochs: int) -> Evaluation:
        """Run the epochs that are left, put the best weights in the model, and validate them."""
        team = self.trainer.team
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
            epoch = Epoch(**team.gather(asdict(epoch))[0])  # Each rank has its own clock.
            self.history.append(epoch)
            if is_best := best_of(self.history) is epoch:
                self.trainer.keep_as_best()
            if team.leads:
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
        config, team = self.classifier.model.config, self.trainer.team
        # Whole batches are shared out, so each sample is computed as in one process.
        batches = rows.split(self.classifier.batch_size)
        outputs, energies = [], []
        for batch in batches[team.share(len(batches))]:
            frames = self.frames.read(batch.tolist())
            if config.plastic:
                inspection, trace = traced(self.classifier, frames)
                outputs.append(inspection.logits.cpu())
                energies.append(dirichlet_energies(trace, config))
                del trace  # The next batch can then reuse its buffers.
            else:
                outputs.append(self.classifier.logits(frames))
        logits, truths = team.concatenate(outputs), self.labels[rows]
        evaluation = Evaluation.of(
            "validation", self.classifier.classes, truths.tolist(), logits.argmax(1).tolist()
        )
        means = team.concatenate(energies).mean(0).tolist() if config.plastic else []
        return float(self.trainer.loss(logits, truths)), evaluation, means

    def _write_checkpoint(self) -> None:
        metadata = {
            "trained_with": self.classifier.trained_with,
            "history": [asdict(epoch) for epoch in self.history],
        }
        CHECKPOINT_FORMAT.write(self.checkpoint, self.trainer.state(), metadata)
