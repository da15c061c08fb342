"""The labels that a PyG `Data` offers for training and validation, and the checks on them."""

import torch
from torch import Tensor

from snncore.errors import InputError
from ssel_gnn.graphs.build import LIMITS
from ssel_gnn.graphs.fields import AnyGraph, Fields
from ssel_gnn.graphs.splits import check_apart, mask_of, with_split
from ssel_gnn.reading import node_count


def labels_under(data: AnyGraph, mask_name: str) -> Tensor | None:
    """The labels that a mask marks, and -1 elsewhere; None if there is no such mask."""
    if getattr(data, mask_name, None) is None:
        return None
    return _labels(data, mask_of(data, mask_name, node_count(data)))


def training_labels(data: AnyGraph, seed: int) -> tuple[Tensor, Tensor]:
    """Labels for training and for validation. No other label is read."""
    training, validation = (labels_under(data, name) for name in ("train_mask", "val_mask"))
    if training is None:
        training = _labels(data, _unmasked(data))
    if len(training[training >= 0].unique()) < 2:
        raise InputError("the training nodes have fewer than two classes; label more of them")
    _check_apart(data, {"train_mask": training, "val_mask": validation})
    if validation is None or not (validation >= 0).any():
        return _held_out(training, seed)
    return training, validation


def _unmasked(data: AnyGraph) -> Tensor:
    free = torch.ones(node_count(data), dtype=torch.bool)
    for name in ("val_mask", "test_mask"):
        if (mask := getattr(data, name, None)) is None:
            continue
        if not isinstance(mask, Tensor) or mask.shape[:1] != free.shape:
            raise InputError(
                f"{name} is not a tensor with one boolean for each of the {len(free):,} nodes; "
                "give a mask, not a list of nodes"
            )
        free &= ~mask.cpu().bool().reshape(len(free), -1).any(1)
    return free


def _check_apart(data: AnyGraph, parts: dict[str, Tensor | None]) -> None:
    masks = {name: labels >= 0 for name, labels in parts.items() if labels is not None}
    test = getattr(data, "test_mask", None)
    if isinstance(test, Tensor) and test.shape == (node_count(data),):
        masks["test_mask"] = test.cpu().bool()
    check_apart(masks)


def _held_out(labels: Tensor, seed: int) -> tuple[Tensor, Tensor]:
    held = with_split(Fields(y=labels), seed).val_mask
    if not held.any():
        raise InputError("each class has one labelled node, which leaves none to validate on")
    return torch.where(held, -1, labels), torch.where(held, labels, -1)


def _labels(data: AnyGraph, mask: Tensor) -> Tensor:
    y = data.y
    if (
        not isinstance(y, Tensor)
        or y.is_floating_point()
        or y.shape not in (mask.shape, (len(mask), 1))
    ):
        raise InputError(
            f"y is not one whole number for each of the {len(mask):,} nodes; -1 is unknown"
        )
    labels = torch.where(mask, y.cpu().flatten().long(), -1).clamp(min=-1)
    if labels.max() >= (limit := LIMITS["classes"]):
        raise InputError(
            f"y holds {int(labels.max()):,}; number the classes from 0, below {limit:,}"
        )
    return labels
