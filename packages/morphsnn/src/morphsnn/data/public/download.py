"""`download`: fetch a public set through tonic or torchvision."""

import importlib
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from morphsnn.data.files import list_files
from morphsnn.data.public.catalog import set_named
from morphsnn.data.public.sets import public_samples
from snncore.app.progress import say
from snncore.errors import InputError
from snncore.extras import require_extra
from snncore.files import AnyPath


class Fetcher(NamedTuple):
    """A library's class, the folder that it makes, and the arguments of each call to it."""

    library: str
    class_name: str
    folder: str
    calls: tuple[dict[str, Any], ...]


BOTH_PARTS = ({"train": True}, {"train": False})
FETCHERS = {
    "dvs-gesture": Fetcher("tonic", "DVSGesture", "DVSGesture", BOTH_PARTS),
    "cifar10-dvs": Fetcher("tonic", "CIFAR10DVS", "CIFAR10DVS", ({},)),
    "n-caltech101": Fetcher("tonic", "NCALTECH101", "NCALTECH101", ({},)),
    "n-mnist": Fetcher("tonic", "NMNIST", "NMNIST", BOTH_PARTS),
    "cifar10": Fetcher("torchvision", "CIFAR10", "cifar-10-batches-py", ({"download": True},)),
    "cifar100": Fetcher("torchvision", "CIFAR100", "cifar-100-python", ({"download": True},)),
}
EXTRAS = {"tonic": "datasets", "torchvision": "images"}
BY_HAND = {
    "dvs-lip": "unpack DVS-Lip.zip (sites.google.com/view/event-based-lipreading)",
    "ucf101-dvs": "unpack its class folders of .mat files (github.com/PIX2NVS/NVS2Graph)",
    "imagenet": "put train and val, each with class folders (image-net.org),",
}


def download(dataset: str, out: AnyPath) -> Path:
    """Fetch a set into the folder `out`, unless it is there. Returns `out`, to train on.

    The same call goes on after an interruption, and keeps the archives that came whole.
    """
    set_named(dataset)
    out = Path(out)
    if out.exists() and _is_there(dataset, out):
        say(f"{out} already holds {dataset}")
        return out
    if dataset in BY_HAND:
        raise InputError(f"{out}: {dataset} cannot be fetched for you; {way_to_get(dataset, out)}")
    fetcher = FETCHERS[dataset]
    require_extra(f"morphsnn[{EXTRAS[fetcher.library]}]", f"fetching {dataset}", fetcher.library)
    if (out / fetcher.folder).exists():  # The library completes what it began.
        _fetch(dataset, out, out)
    else:
        _fetch_whole(dataset, out)
    if not _is_there(dataset, out):
        raise InputError(
            f"{out / fetcher.folder}: lacks part of {dataset}; remove it and try again"
        )
    return out


def way_to_get(dataset: str, folder: Path) -> str:
    if dataset in BY_HAND:
        return f"{BY_HAND[dataset]} into this folder"
    return f'fetch it with: morphsnn download {dataset} --out "{folder}"'


def _is_there(dataset: str, folder: Path) -> bool:
    samples = public_samples(dataset, folder, list_files(folder))
    return {sample.part for sample in samples} == {"train", "test"}


def _fetch_whole(dataset: str, out: Path) -> None:
    """Work in a hidden folder, so that half a set is never taken for all of it."""
    partial = out / f".{dataset}.partial"
    partial.mkdir(parents=True, exist_ok=True)
    _fetch(dataset, partial, out)
    for path in list(partial.iterdir()):
        if (out / path.name).exists():  # An archive that was there already.
            path.unlink()
        else:
            path.rename(out / path.name)
    partial.rmdir()


def _fetch(dataset: str, folder: Path, shown: Path) -> None:
    library, class_name, _, calls = FETCHERS[dataset]
    fetch = getattr(importlib.import_module(f"{library}.datasets"), class_name)
    try:
        with redirect_stdout(sys.stderr):
            for arguments in calls:
                fetch(str(folder), **arguments)
    except Exception as error:  # Network, checksum and archive errors share no type.
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(
            f"{shown}: {library} could not fetch {dataset} ({cause}); "
            "check the connection and the free space, and try again"
        ) from error
