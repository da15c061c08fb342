"""Efficient MDD as named arrays, and the checks on arrays that come back from a file."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.stored import LARGEST_WEIGHT, SMALLEST_SCALE, StoredArrays, refuse
from gen1c_mdd.efficient.descriptor import PRECISIONS, Descriptor
from gen1c_mdd.efficient.layout import MOST_CELLS_SHALLOW, SampledLayer
from gen1c_mdd.efficient.persistence import LONGEST_HISTORY_FRAMES
from gen1c_mdd.efficient.scorer import Scorer
from gen1c_mdd.efficient.sequential import SequentialRule

if TYPE_CHECKING:
    from gen1c_mdd.efficient.model import EfficientMDD

Arrays = dict[str, NDArray[Any]]

# The largest that each may be.
WHOLE_NUMBERS = {
    "variance_floor_steps": 65_535,
    "persistent_above_percent": 99,
    "history_frames": LONGEST_HISTORY_FRAMES,
    "warm_up_frames": LONGEST_HISTORY_FRAMES,
}
LONGEST_WINDOW = 2**32 - 1
MOST_STEPS = 65_535
_RULE = "sequential."


def model_arrays(model: "EfficientMDD") -> Arrays:
    scorers = scorer_arrays([model.scorer(precision) for precision in PRECISIONS])
    arrays = descriptor_arrays(model) | scorers | {"window": np.array([model.window], np.int64)}
    rule = model.rule.to_arrays() if model.rule else {}
    return arrays | {_RULE + name: each for name, each in rule.items()}


def model_fields(arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    fields = descriptor_fields(arrays)
    fields |= zip(PRECISIONS, scorers_from(arrays, fields["layers"]), strict=True)
    if rule := {key.removeprefix(_RULE): arrays[key] for key in arrays if key.startswith(_RULE)}:
        fields["rule"] = SequentialRule.from_arrays(rule, fields["layers"][0])
    return fields | {"window": _whole(StoredArrays(arrays), "window", LONGEST_WINDOW)}


def descriptor_arrays(descriptor: Descriptor) -> Arrays:
    whole = {name: [getattr(descriptor, name)] for name in WHOLE_NUMBERS}
    whole |= {"frame_size": list(descriptor.frame_size), "layers": [len(descriptor.layers)]}
    for index, layer in enumerate(descriptor.layers):
        whole[f"layer{index}.channels"] = list(layer.channels)
        whole[f"layer{index}.grid"] = list(astuple(layer)[1:])
    return {
        **{name: np.array(each, np.int64) for name, each in whole.items()},
        "scales": np.array(descriptor.scales, np.float32),
        "flat_below": np.array([descriptor.flat_below]),
    }


def scorer_arrays(scorers: Sequence[Scorer]) -> Arrays:
    return {
        f"{precision}.{name}": np.array(each, np.float32, ndmin=1)
        for precision, scorer in zip(PRECISIONS, scorers, strict=True)
        for name, each in vars(scorer).items()
    }


def scorers_from(
    arrays: Mapping[str, NDArray[Any]], layers: Sequence[SampledLayer]
) -> list[Scorer]:
    return [_scorer(StoredArrays(arrays), precision, layers) for precision in PRECISIONS]


def descriptor_fields(arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    stored = StoredArrays(arrays)
    layers = tuple(_layer(stored, index) for index in range(_whole(stored, "layers", len(arrays))))
    if len({layer.host_layer for layer in layers}) < len(layers):
        refuse("layers", "names a layer twice")
    scales = _floats(stored, "scales", sum(len(layer.channels) for layer in layers))
    if scales.min() < SMALLEST_SCALE or (np.frexp(scales)[0] != 0.5).any():
        refuse("scales", "does not hold powers of two")
    if len(frame_size := stored.counts("frame_size", least=1)) != 2:
        refuse("frame_size", "is not a height and a width")
    if not 0 < (flat_below := stored.floats("flat_below", 1).item()) < 1:
        refuse("flat_below", "is not a share")
    return {
        "frame_size": frame_size,
        "layers": layers,
        "scales": scales,
        "flat_below": flat_below,
        **{name: _whole(stored, name, most) for name, most in WHOLE_NUMBERS.items()},
    }


def _layer(stored: StoredArrays, index: int) -> SampledLayer:
    name = f"layer{index}.grid"
    if len(grid := stored.counts(name, least=0)) != 7 or not all(grid[:-1]):
        refuse(name, "is not a grid")
    layer = SampledLayer(stored.counts(f"layer{index}.channels", least=0), *grid)
    if len(set(layer.channels)) < len(layer.channels):
        refuse(f"layer{index}.channels", "names a channel twice")
    inside = layer.valid_rows <= layer.rows and layer.valid_columns <= layer.columns
    if not inside or layer.rows * layer.columns > MOST_CELLS_SHALLOW or layer.steps > MOST_STEPS:
        refuse(name, "is not a grid that a fit gives")
    return layer


def _scorer(stored: StoredArrays, precision: str, layers: Sequence[SampledLayer]) -> Scorer:
    sizes = {
        "means": sum(layer.features + 1 for layer in layers),
        "factors": sum(layer.features * (layer.features + 1) // 2 for layer in layers),
        "persistence_weights": len(layers),
        "centres": len(layers),
        "branch_means": len(layers) + 1,
        "branch_scales": len(layers) + 1,
    }
    arrays = {name: _floats(stored, f"{precision}.{name}", size) for name, size in sizes.items()}
    if arrays["branch_scales"].min() < SMALLEST_SCALE:
        refuse(f"{precision}.branch_scales", "has an entry that is zero or negative")
    return Scorer(**arrays, threshold=_floats(stored, f"{precision}.threshold", 1).item())


def _floats(stored: StoredArrays, name: str, size: int) -> Floats:
    if np.abs(values := stored.floats(name, size)).max() > LARGEST_WEIGHT**2:
        refuse(name, "has an entry that no fit gives")
    return values.astype(np.float32)


def _whole(stored: StoredArrays, name: str, most: int) -> int:
    if len(values := stored.counts(name, least=1)) != 1 or values[0] > most:
        refuse(name, f"is not one number up to {most}")
    return values[0]
