"""A classifier's file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypedDict

import torch

from snncore.saved import Saved, SavedFormat
from ssel_gnn.features import FeatureScale
from ssel_gnn.model import SSEL
from ssel_gnn.reading import Reader
from ssel_gnn.settings import Settings
from ssel_gnn.training.selection import Chosen


class _Arguments(TypedDict):
    seed: int
    form: str
    hidden: int
    epochs: int
    variant: str


class _Fields(TypedDict):
    arguments: _Arguments
    settings: Settings
    counts: bool | None
    node_ids: list[str]
    class_names: list[str] | None
    feature_names: list[str] | None
    choices: dict[str, Any]


FORMAT = SavedFormat("ssel classifier", version=1, fields=_Fields)
SCALES = ("centre", "weight", "rarity")


@dataclass(frozen=True)
class Learned:
    """All that `fit` finds."""

    reader: Reader
    chosen: Chosen
    class_names: list[str] | None
    feature_names: list[str] | None


def write(path: Path, learned: Learned, arguments: dict[str, Any], overwrite: bool) -> None:
    FORMAT.check_target(path, overwrite)
    chosen, scale = learned.chosen, learned.reader.scale
    tensors = chosen.model.state_dict(prefix="model.")
    if scale is not None:
        tensors |= {f"scale.{n}": torch.from_numpy(getattr(scale, n)) for n in SCALES}
    metadata = {
        "arguments": arguments,
        "settings": asdict(chosen.model.settings),
        "counts": None if scale is None else scale.counts,
        "node_ids": learned.reader.node_ids,
        "alike": learned.reader.alike,
        "class_names": learned.class_names,
        "feature_names": learned.feature_names,
        "temperature": chosen.temperature,
        "validation_accuracy": chosen.accuracy,
        "choices": chosen.choices,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    FORMAT.write(path, tensors, metadata)


def read(path: Path) -> tuple[Learned, dict[str, Any]]:
    """What was learned, and the classifier's arguments."""
    return FORMAT.build(
        path, lambda saved: (_learned(saved), dict(saved.metadata["arguments"])), "train anew"
    )


def _learned(saved: Saved) -> Learned:
    fields, weights = saved.metadata, saved.under("model.")
    if not all(each.isfinite().all() for each in saved.tensors.values()):
        raise ValueError("it holds NaN or infinity")
    scale = None
    if fields["counts"] is not None:
        arrays = {name: each.double().numpy() for name, each in saved.under("scale.").items()}
        if len({each.shape for each in arrays.values()}) > 1:
            raise ValueError("its scales differ in length")
        scale = FeatureScale(bool(fields["counts"]), **arrays)
    reader = Reader(scale, list(map(str, fields["node_ids"])), float(fields["alike"]))
    settings = Settings(**fields["settings"] | {"trust": tuple(fields["settings"]["trust"])})
    if weights["encoder.weight"].shape != (reader.channels, settings.hidden):
        raise ValueError("its weights do not fit its settings")
    with torch.random.fork_rng([]):
        model = SSEL(reader.channels, len(weights["readout.weight"]), settings).float().eval()
    model.load_state_dict(weights)
    numbers = float(fields["temperature"]), float(fields["validation_accuracy"])
    chosen = Chosen(model, *numbers, fields["choices"])
    return Learned(reader, chosen, fields["class_names"], fields["feature_names"])
