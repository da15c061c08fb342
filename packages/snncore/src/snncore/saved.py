"""The saved-model format: one safetensors file whose header says what it holds.

Nothing in it is executed or unpickled, so a file from a stranger is safe to open.
"""

import json
import os
import re
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import safetensors
from numpy.typing import NDArray

from snncore.errors import InputError, newer_format
from snncore.files import written_whole
from snncore.json_types import check_types

if TYPE_CHECKING:  # A reader that wants only arrays does not wait for torch.
    from torch import Tensor

Built = TypeVar("Built")

_NUMPY_TYPES = re.compile("BOOL|[UI](8|16|32|64)|F(16|32|64)")
_MISFITS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RuntimeError)


@dataclass(frozen=True)
class Saved:
    """What a file holds, and the version of its format that wrote it."""

    _values: Mapping[str, "Tensor | NDArray[Any]"]
    metadata: dict[str, Any]
    version: int

    @cached_property
    def tensors(self) -> dict[str, "Tensor"]:
        import torch

        return {name: torch.as_tensor(each, device="cpu") for name, each in self._values.items()}

    def under(self, prefix: str) -> dict[str, "Tensor"]:
        """The tensors whose names start with `prefix`, by the rest of their names."""
        return _under(self.tensors, prefix)

    def arrays_under(self, prefix: str) -> dict[str, NDArray[Any]]:
        """As `under`, for NumPy."""
        return {name: np.asarray(each) for name, each in _under(self._values, prefix).items()}


@dataclass(frozen=True)
class SavedFormat:
    """One kind of saved file. Raise `version` when an older release would misread a new file.

    Attributes:
        fields: A TypedDict of the metadata. It vets a file that has no checksum to vouch for it.
    """

    kind: str
    version: int
    fields: Any = dict[str, Any]

    def write(
        self, path: Path, tensors: Mapping[str, "Tensor"], metadata: Mapping[str, Any]
    ) -> None:
        """Write the file whole, in place of any at `path`. `metadata` must be plain JSON data."""
        import safetensors.torch
        import torch

        header = {
            "kind": self.kind,
            "version": str(self.version),
            "metadata": json.dumps(metadata, allow_nan=False),
        }
        # safetensors refuses tensors that are strided or share memory.
        copies = {
            name: tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
            for name, tensor in tensors.items()
        }
        header["crc32"] = _checksum(header["metadata"], copies)
        with written_whole(path) as scratch:
            scratch.write_bytes(safetensors.torch.save(copies, header))

    def read(self, path: Path) -> Saved:
        """Read a file of this kind, of this version or an older one, onto the CPU."""
        if not path.is_file():
            raise InputError(f"{path}: no such file; give the path of a saved {self.kind}")
        try:
            with safetensors.safe_open(path, framework="np") as file:
                header = file.metadata() or {}
                version = self._checked_version(path, header)
                names = file.keys()
                plain = all(_NUMPY_TYPES.fullmatch(file.get_slice(x).get_dtype()) for x in names)
            with safetensors.safe_open(path, framework="np" if plain else "pt") as file:
                # Copies let go of the file, which Windows cannot replace while it is mapped.
                stored = ((name, file.get_tensor(name)) for name in names)
                tensors = {name: each.copy() if plain else each.clone() for name, each in stored}
            if "crc32" in header and header["crc32"] != _checksum(header["metadata"], tensors):
                raise InputError(f"{path}: is damaged (its checksum differs); copy the file again")
            metadata = json.loads(header["metadata"])
            if "crc32" not in header:
                check_types(metadata, self.fields, "the metadata")
            return Saved(tensors, metadata, version)
        except InputError:
            raise
        except (
            safetensors.SafetensorError,
            ValueError,
            KeyError,
            TypeError,
            RecursionError,
        ) as error:
            raise InputError(
                f"{path}: not a saved {self.kind}, or a damaged one ({error}); "
                "check the path, or copy the file again"
            ) from error

    def build(self, path: Path, make: Callable[[Saved], Built], cure: str) -> Built:
        """What `make` builds from the file. If it fails, the file is damaged."""
        saved = self.read(path)
        try:
            return make(saved)
        except _MISFITS as error:
            cause = str(error).partition("\n")[0].partition(";")[0]
            raise InputError(f"{path}: is damaged ({cause}); copy it again, or {cure}") from error

    def check_target(self, path: Path, overwrite: bool) -> None:
        """Refuse a bad place to save in. Only a file of this kind is ever replaced."""
        if path.is_dir():
            raise InputError(f"{path}: is a folder; give the name of a file")
        if path.exists() and not overwrite:
            raise InputError(f"{path}: already exists; choose another --out, or pass --overwrite")
        if path.exists() and not self._wrote(path):
            raise InputError(f"{path}: is not a {self.kind}, and is left as it is; save elsewhere")
        folder = next(each for each in path.absolute().parents if each.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(
                f"{path}: {folder} is not a folder that can be written; save elsewhere"
            )

    def _wrote(self, path: Path) -> bool:
        try:
            with safetensors.safe_open(path, framework="np") as file:
                return (file.metadata() or {}).get("kind") == self.kind
        except safetensors.SafetensorError:
            return False

    def _checked_version(self, path: Path, header: Mapping[str, str]) -> int:
        if header.get("kind") != self.kind or not re.fullmatch("[0-9]{1,9}", header["version"]):
            found = f"a {header['kind']}" if "kind" in header else "another program's tensors"
            raise InputError(f"{path}: holds {found}; give the path of a saved {self.kind}")
        version = int(header["version"])
        if version > self.version:
            raise newer_format(path, version, self.version)
        return version


def _under(named: Mapping[str, Built], prefix: str) -> dict[str, Built]:
    return {key.removeprefix(prefix): each for key, each in named.items() if key.startswith(prefix)}


def _checksum(metadata: str, tensors: Mapping[str, "Tensor | NDArray[Any]"]) -> str:
    """Safetensors has none, so a flipped bit would quietly give another model."""
    running = zlib.crc32(metadata.encode())
    for name, tensor in sorted(tensors.items()):
        dtype = str(tensor.dtype).removeprefix("torch.")
        running = zlib.crc32(f"{name} torch.{dtype} {list(tensor.shape)}".encode(), running)
        if 0 not in tensor.shape:
            running = zlib.crc32(_bytes(tensor), running)
    return f"{running:08x}"


def _bytes(tensor: "Tensor | NDArray[Any]") -> memoryview:
    if isinstance(tensor, np.ndarray):
        return tensor.data
    import torch

    return tensor.as_strided([tensor.numel()], [1]).view(torch.uint8).numpy().data
