"""What the rest of the package needs from a network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn, Protocol

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.descriptors.features import Features
from snncore.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor


class Host(Protocol):
    """A spiking network that starts each frame from rest."""

    def membranes(self, frame: NDArray[np.uint8]) -> "list[Tensor]":
        """Each layer's membranes `[T, C, h, w]` after reset, for one frame `[20, H, W]`."""

    def features(self, frames: NDArray[np.uint8]) -> Features:
        """The features of one or more frames `[n, 20, H, W]`. No row depends on another."""

    def fingerprint(self) -> str:
        """A digest of the weights and settings, the same on every machine."""


@dataclass(frozen=True)
class AbsentHost:
    """Stands in for the network of the monitor in `path`, which was opened without it."""

    path: str
    digest: str

    def features(self, frames: NDArray[np.uint8]) -> NoReturn:
        raise InputError(
            f'{self.path}: was loaded without its network; use the "input" detector, '
            "or leave out network=False"
        )

    def membranes(self, frame: NDArray[np.uint8]) -> NoReturn:
        self.features(frame[None])

    def fingerprint(self) -> str:
        return self.digest
