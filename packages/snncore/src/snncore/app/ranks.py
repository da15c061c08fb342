"""A team under torchrun. Accelerate joins the job; messages are JSON or safetensors, not pickle.

Whatever the ranks do together starts with one round of `_exchange`. So a rank that meets a mistake
knows where the others will next wait, and tells them there.
"""

import atexit
import json
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import Any

import joblib
import safetensors.torch
import torch
from accelerate import PartialState
from threadpoolctl import threadpool_limits
from torch import Tensor, distributed
from torch.distributed import PrefixStore, TCPStore  # type: ignore[attr-defined]

from snncore.app.team import Item, Team
from snncore.app.text import error_text
from snncore.errors import InputError
from snncore.launch import Launch, end_with_launcher

# Rank 0 may work alone for days. A rank that dies is noticed by its closed connection.
PATIENCE = timedelta(days=20)


class Ranks(Team):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        end_with_launcher()
        is_ours = not distributed.is_initialized()
        self._leave = PartialState(cpu=True, backend="gloo").destroy_process_group
        if is_ours:
            atexit.register(self._leave)
        _share_cores(launch.local_size)
        self._gloo: Any = distributed.new_group(backend="gloo", timeout=PATIENCE)
        self._for_sums: Any = self._gloo
        self._nccl: dict[tuple[str, ...], Any] = {}
        self._round = 0
        self._known_to_all: BaseException | None = None
        server = TCPStore(os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
        # The server's keys outlive a restart of the ranks.
        self._board = PrefixStore(self.lead(lambda: uuid.uuid4().hex), server)

    def gather(self, value: Item) -> list[Item]:
        return [json.loads(each) for each in self._exchange(json.dumps(value).encode())]

    def gather_tensors(self, tensors: Mapping[str, Tensor]) -> list[Mapping[str, Tensor]]:
        copies = {
            name: each.to("cpu", memory_format=torch.contiguous_format, copy=True)
            for name, each in tensors.items()
        }
        return list(map(safetensors.torch.load, self._exchange(safetensors.torch.save(copies))))

    def connect(self, device: torch.device) -> str:
        has_nccl = device.type == "cuda" and distributed.is_nccl_available()
        own = str(torch.cuda.get_device_properties(device).uuid) if has_nccl else ""
        gpus = tuple(self.gather(own))
        if not all(gpus) or len(set(gpus)) < self.size:  # NCCL refuses ranks that share a GPU.
            self._for_sums = self._gloo
            return "gloo"
        if gpus not in self._nccl:
            self._nccl[gpus] = distributed.new_group(backend="nccl")
        self._for_sums = self._nccl[gpus]
        return "NCCL"

    def add_up(self, tensor: Tensor) -> None:
        self.wait()  # The hosts meet, and do not wait for their GPUs.
        with self._talking() if tensor.is_cpu else nullcontext():  # A GPU's errors are its own.
            distributed.all_reduce(tensor, group=self._for_sums)

    def wait(self) -> None:
        self._exchange(b"")

    def check(self) -> None:
        with self._talking():
            has_failed = self._board.check([f"{self._round}/failed"])
        if has_failed:
            self.wait()

    def in_turn(self, items: Sequence[Item]) -> Iterator[Item]:
        place = self.rank
        while place < len(items):
            yield items[place]
            self.check()
            with self._talking():
                place = self.size - 1 + self._board.add(f"{self._round}/taken", 1)
        self.wait()

    @contextmanager
    def together(self) -> Iterator[None]:
        try:
            yield
            self.wait()
        except (InputError, OSError) as error:
            if error is not self._known_to_all:
                with self._talking():
                    self._board.set(f"{self._round}/failed", "")
                self._exchange(error_text(error).encode(errors="backslashreplace"), failed=True)
                self._known_to_all = error
            raise
        except BaseException:
            atexit.unregister(self._leave)  # Leaving in good order may wait for the others.
            raise

    def _exchange(self, message: bytes, failed: bool = False) -> list[bytes]:
        self._round += 1
        rows = [torch.empty(2, dtype=torch.int64) for _ in range(self.size)]
        with self._talking():
            distributed.all_gather(rows, torch.tensor([len(message), failed]), self._gloo)
            lengths, failures = torch.stack(rows).T.tolist()
            messages = [self._sent_by(rank, message, size) for rank, size in enumerate(lengths)]
        if any(failures) and not failed:
            rank = failures.index(True)
            self._known_to_all = InputError(f"{messages[rank].decode()} (on rank {rank})")
            raise self._known_to_all
        return messages

    def _sent_by(self, rank: int, own: bytes, length: int) -> bytes:
        if not length:
            return b""
        buffer = bytearray(own if rank == self.rank else length)
        distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), rank, self._gloo)
        return bytes(buffer)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            atexit.unregister(self._leave)
            self._known_to_all = InputError(
                f"rank {self.rank} lost touch with the others; see why one of them stopped, "
                "and repeat the command on every machine to resume"
            )
            raise self._known_to_all from error


def _share_cores(ranks: int) -> None:
    """torchrun gives each of several ranks one thread, however many cores that leaves idle."""
    if ranks > 1 and os.environ.get("OMP_NUM_THREADS") == "1" and not os.getenv("MKL_NUM_THREADS"):
        threads = max(1, joblib.cpu_count(only_physical_cores=True) // ranks)
        os.environ["OMP_NUM_THREADS"] = str(threads)  # For libraries that are yet to be loaded.
        threadpool_limits(threads)
        torch.set_num_threads(threads)
