"""Replaying a training step as one CUDA graph, in place of thousands of small launches."""

from collections.abc import Callable

import torch
from torch import Tensor

# Kernels are compiled and optimizer state is made in the first steps, which cannot be recorded.
PLAIN_STEPS = 2


class Replayed:
    """Calls `step` on a CPU. On a GPU, records it once and from then on replays the record.

    `step` must not wait for the GPU, and all else that it reads must be changed in place. Its
    inputs keep their shapes, and its result holds only until the next call.
    """

    def __init__(self, step: Callable[..., Tensor]) -> None:
        self._step = step
        self._calls = 0
        self._record: tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor] | None = None

    def __call__(self, *inputs: Tensor) -> Tensor:
        if not inputs[0].is_cuda:
            return self._step(*inputs)
        with torch.cuda.device_of(inputs[0]):
            self._calls += 1
            if self._calls == 1:
                # Recording needs a stream of its own, and autograd needs the same one before it.
                self._stream = torch.cuda.Stream()
            if self._calls <= PLAIN_STEPS:
                return self._run_aside(inputs)
            if self._record is None:
                graph, slots = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in inputs]
                # Other threads, such as NCCL's watchdog, may use the GPU meanwhile.
                with torch.cuda.graph(
                    graph, stream=self._stream, capture_error_mode="thread_local"
                ):
                    self._record = graph, slots, self._step(*slots)
            graph, slots, result = self._record
            for slot, tensor in zip(slots, inputs, strict=True):
                slot.copy_(tensor.view_as(slot))
            graph.replay()
            return result

    def _run_aside(self, inputs: tuple[Tensor, ...]) -> Tensor:
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            result = self._step(*inputs)
        torch.cuda.synchronize()
        return result
