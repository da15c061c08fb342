"""Checking JSON data against the types that it is meant to fill."""

import inspect
from dataclasses import is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, NotRequired, Union, get_args, get_origin

_SCALARS = {int: (int,), float: (int, float), str: (str,), bool: (bool,), NoneType: (NoneType,)}


def check_types(value: object, hint: Any, name: str) -> None:
    """Raise a TypeError that names the first field, within `value`, that does not fit `hint`.

    A class stands for an object with its annotated fields. Those of a TypedDict, and those of a
    dataclass that have no default, must be there. What is built from the data checks the ranges.
    """
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if hint is Any:
        return
    if origin in (Union, UnionType, NotRequired):
        _check_any_of(value, arguments, name)
    elif origin is Literal or hint in _SCALARS:
        _require(value, _SCALARS.get(hint) or tuple(map(type, arguments)), name)
    elif origin in (list, tuple):
        for item in _require(value, (list,), name):
            check_types(item, arguments[0], f"an item of {name}")
    elif origin is dict:
        for key, item in _require(value, (dict,), name).items():
            check_types(item, arguments[1], key)
    else:
        _check_fields(_require(value, (dict,), name), hint, name)


def _check_fields(fields: dict[str, object], kind: Any, name: str) -> None:
    for key, hint in inspect.get_annotations(kind).items():
        if key in fields:
            check_types(fields[key], hint, key)
        elif key in getattr(kind, "__required_keys__", ()) or (
            is_dataclass(kind) and not hasattr(kind, key)
        ):
            raise TypeError(f"{name} has no {key}")


def _check_any_of(value: object, hints: tuple[Any, ...], name: str) -> None:
    errors = []
    for hint in hints:
        try:
            return check_types(value, hint, name)
        except TypeError as error:
            errors.append(error)
    raise errors[0]


def _require(value: object, kinds: tuple[type, ...], name: str) -> Any:
    if type(value) not in kinds:
        raise TypeError(f"{name} is {value!r:.40}, which is not of the type {kinds[-1].__name__}")
    return value
