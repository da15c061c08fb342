"""Giving a graph a model's own columns and class numbers, by name."""

import copy
from collections.abc import Sequence

import torch

from snncore.app.progress import some_of
from snncore.errors import InputError
from ssel_gnn.graphs.fields import AnyGraph


def classes_in(data: AnyGraph) -> list[str]:
    """The names of the classes that some node has."""
    return [data.class_names[each] for each in data.y.unique().tolist() if each >= 0]


def with_classes(data: AnyGraph, names: Sequence[str]) -> AnyGraph:
    """Labels as positions in `names`. A node of another class becomes unlabelled."""
    position = {name: index for index, name in enumerate(names)}
    numbers = [*(position.get(name, -1) for name in data.class_names), -1]
    matched = copy.copy(data)
    matched.y = torch.tensor(numbers, device=data.y.device)[data.y.clamp(min=-1)]
    matched.class_names = list(names)
    return matched


def with_features(data: AnyGraph, names: Sequence[str], where: str) -> AnyGraph:
    """Columns in the order of `names`. Letter case counts only where it tells two apart."""
    given, wanted = list(data.feature_names), list(names)
    if given == wanted:
        return data
    cased = any(len(set(map(str.casefold, each))) < len(each) for each in (given, wanted))
    key = str if cased else str.casefold
    position, known = {key(name): index for index, name in enumerate(given)}, set(map(key, wanted))
    faults = {
        "lacks the model's feature columns": [name for name in wanted if key(name) not in position],
        "has feature columns that the model does not know:": [
            name for name in given if key(name) not in known
        ],
    }
    if causes := [f"{fault} {some_of(found)}" for fault, found in faults.items() if found]:
        raise InputError(
            f"{where}: {', and '.join(causes)}; give the columns that it was trained on, "
            "or train again"
        )
    x = data.x if data.x.layout == torch.strided else data.x.to_sparse_coo()
    x = x.index_select(1, torch.tensor([position[key(name)] for name in wanted], device=x.device))
    matched = copy.copy(data)
    matched.x, matched.feature_names = x.coalesce() if x.is_sparse else x, wanted
    return matched
