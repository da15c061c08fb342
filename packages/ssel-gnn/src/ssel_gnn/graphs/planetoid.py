"""Cora, CiteSeer and PubMed, through PyG's reader: the one place where pickles are read.

Reading a pickle can run code. So Cora's and CiteSeer's files must be the published ones, byte
for byte, and PubMed's, for which no digest is recorded, are read only when it is asked for by
name. PyG's `processed` folder, another pickle, is neither read nor written.
"""

import hashlib
import shutil
import tempfile
import warnings
from pathlib import Path

from snncore.app.progress import say
from snncore.errors import InputError
from snncore.files import written_whole
from ssel_gnn.graphs.build import MASKS, build_graph
from ssel_gnn.graphs.fields import Fields

NAMES = {"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed"}
PICKLES = ("x", "tx", "allx", "y", "ty", "ally", "graph")
DIGESTS = {
    "cora": "e9a0908d0fcb6e813ab38d0e558aff7925cf293d28e3a79e3464ca98ab053850",
    "citeseer": "118cad706da1030c819204745b17da4840d65deb621d5d8e9e67a8c5c9b074dd",
}


def read_named(name: str, root: Path | None) -> Fields:
    """The set in `root/Name/raw`, downloaded first if it is not there."""
    from torch_geometric import get_home_dir

    key = name.lower()
    raw = (root or Path(get_home_dir(), "planetoid")) / NAMES[key] / "raw"
    if missing := [file for file in _file_names(key) if not (raw / file).is_file()]:
        _download(NAMES[key], missing, raw)
    return _read(raw, key)


def find_raw(folder: Path) -> tuple[Path, str] | None:
    """Where a folder's Planetoid files are, and whose, if it has any."""
    places = ((raw, key) for raw in (folder / "raw", folder) for key in NAMES)
    return next(((raw, key) for raw, key in places if (raw / f"ind.{key}.graph").is_file()), None)


def read_found(raw: Path, key: str) -> Fields:
    if key not in DIGESTS:
        raise InputError(
            f"{raw}: holds pickles that cannot be verified, and reading them can run code; if you "
            f"trust them, give the name {NAMES[key]}, and as --root the folder that holds "
            f"{NAMES[key]}/raw"
        )
    return _read(raw, key)


def _file_names(key: str) -> list[str]:
    return [f"ind.{key}.{part}" for part in (*PICKLES, "test.index")]


def _download(name: str, files: list[str], raw: Path) -> None:
    from torch_geometric.datasets import Planetoid
    from torch_geometric.io import fs

    say(f"Downloading {name} into {raw}")
    raw.mkdir(parents=True, exist_ok=True)
    for file in files:
        with written_whole(raw / file) as scratch, tempfile.TemporaryDirectory() as folder:
            try:
                fs.cp(f"{Planetoid.url}/{file}", folder, log=False)
            except Exception as error:  # fsspec passes on its HTTP client's own errors.
                raise InputError(
                    f"{name}: is not in {raw} and could not be downloaded "
                    f"({type(error).__name__}); connect to the network, or give as --root a "
                    f"folder that holds {name}/raw"
                ) from error
            shutil.copyfile(Path(folder, file), scratch)


def _digest(files: list[Path]) -> str:
    """Of the files' digests in order. The index is text, whose line ends may have been changed."""
    *pickles, index = map(Path.read_bytes, files)
    digests = (hashlib.sha256(each).hexdigest() for each in (*pickles, b" ".join(index.split())))
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def _read(raw: Path, key: str) -> Fields:
    from torch_geometric.io import read_planetoid_data

    # A private copy cannot change between the check and the reading.
    with tempfile.TemporaryDirectory() as folder:
        copies = [shutil.copyfile(raw / file, Path(folder, file)) for file in _file_names(key)]
        if key in DIGESTS and _digest(copies) != DIGESTS[key]:
            raise InputError(
                f"{raw}: these are not the published {NAMES[key]} files, so their pickles were "
                "not read; download them again"
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The pickles name parts of old NumPy and SciPy.
            try:
                data = read_planetoid_data(folder, key)
            except Exception as error:  # A damaged pickle may raise almost anything.
                raise InputError(f"{raw}: its files are damaged; download them again") from error
    source, target = data.edge_index.numpy()
    masks = {name: data[name].numpy() for name in MASKS}
    return build_graph(data.num_nodes, (source, target), data.x.numpy(), data.y.numpy(), masks)
