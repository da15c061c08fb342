"""The host that a command line names."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import cast

from torch import nn

from gen1c_mdd.hosts.host import Host
from gen1c_mdd.hosts.taps.tap import Tap
from snncore.devices import choose_device
from snncore.errors import InputError

HOST_METHODS = ("membranes", "features", "fingerprint")


def load_host(name: str, device: str = "auto") -> Host:
    """Call "module:function" or "path/to/file.py:function", which returns a host or a network.

    This runs the user's code. Take the name from the user, and never from a data file.
    With the device "auto", the network stays where the function put it.
    """
    source, _, attribute = name.rpartition(":")
    is_file = source.endswith(".py")
    if not attribute.isidentifier() or not (
        is_file or all(part.isidentifier() for part in source.split("."))
    ):
        raise InputError(f"{name}: names no function; use module:function or file.py:function")
    with _importable(Path(source).resolve().parent if is_file else Path.cwd()):
        try:
            module = _import_file(Path(source)) if is_file else importlib.import_module(source)
        except ModuleNotFoundError as error:
            raise InputError(
                f"{name}: there is no module {error.name!r}; install it, or check the name"
            ) from error
        build = getattr(module, attribute, None)
        if not callable(build) or isinstance(build, nn.Module):
            raise InputError(
                f"{source}: has no function {attribute!r}; name one that returns the network"
            )
        try:
            inspect.signature(build).bind()
        except TypeError as error:
            raise InputError(f"{name}: needs arguments; name a function that takes none") from error
        host = as_host(build(), f"{name}: returned")
    if device != "auto":
        network = host.network if isinstance(host, Tap) else host
        if not isinstance(network, nn.Module):
            raise InputError(f"{name}: returned a host that cannot be moved; omit --device")
        network.to(choose_device(device))
    return host


def as_host(host: object, origin: str = "the host is a") -> Host:
    """A host as it is, and a bare network with a default tap."""
    if all(callable(getattr(host, method, None)) for method in HOST_METHODS):
        return cast(Host, host)
    if isinstance(host, nn.Module):
        return Tap(host)
    raise InputError(f"{origin} {type(host).__name__}; use a torch.nn.Module, a Tap or a FrontEnd")


@contextmanager
def _importable(folder: Path) -> Iterator[None]:
    """As `python file.py` and `python -m module` do, let the code import its neighbours."""
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path}: no such file; name the Python file that builds the network")
    # Under a name of its own, a file called random.py displaces nothing.
    spec = importlib.util.spec_from_file_location(f"gen1c_host_{path.stem}", path.resolve())
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
