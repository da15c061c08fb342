"""Importing the front end of the published detector (Ahmed, Finkbeiner and Neftci, 2025)."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from gen1c_mdd.hosts.front_end import FrontEnd, Time
from snncore.checkpoints import checked_weights, read_checkpoint
from snncore.errors import InputError
from snncore.files import AnyPath

WANTED = "the hybrid detector's .ckpt checkpoint"
BLOCKS = tuple(
    f"mdl.backbone.{name}."
    for name in ("features_01.0", "features_01.1", "features_23.0", "features_23.1")
)
STRIDED_PARTS = {"conv": "convdown.0.conv", "norm": "convdown.0.norm", "neuron": "neuron"}
LAST_PARTS = {"conv": "convdown.0", "norm": "convdown.1", "neuron": "neuron"}


def import_published(path: AnyPath, *, time: Time = "independent") -> FrontEnd:
    """The four spiking blocks of the detector's Lightning checkpoint. The rest is ignored.

    The detector runs its neurons along the batch axis, so each bin is one step from rest:
    `time="independent"`.
    """
    path = Path(path)
    theirs = _block_weights(path)
    host = FrontEnd(_width(path, theirs), time=time)
    ours = host.state_dict()
    names = {_their_name(name): name for name in ours}
    if missing := sorted(names.keys() - theirs.keys()):
        raise _not_the_detector(path, f"it has no {missing[0]}")
    if extra := sorted(theirs.keys() - names.keys()):
        raise _not_the_detector(path, f"{extra[0]!r} has no place in the front end")
    for theirs_name, name in names.items():
        found, needed = list(theirs[theirs_name].shape), list(ours[name].shape)
        if found != needed:
            raise _not_the_detector(path, f"{theirs_name} has the shape {found}, not {needed}")
        if name.endswith("running_var") and (theirs[theirs_name] < 0).any():
            raise _not_the_detector(path, f"{theirs_name} is negative")
    host.load_state_dict({name: theirs[theirs_name] for theirs_name, name in names.items()})
    host.origin = f"the weights of {path.name}"
    return host


def _block_weights(path: Path) -> Mapping[str, Tensor]:
    checkpoint = read_checkpoint(path, WANTED, skip_objects=True)
    weights = checkpoint.get("state_dict", checkpoint) if isinstance(checkpoint, Mapping) else None
    if isinstance(weights, Mapping):
        weights = {key: value for key, value in weights.items() if str(key).startswith(BLOCKS)}
    return checked_weights(path, weights, WANTED)


def _width(path: Path, theirs: Mapping[str, Tensor]) -> int:
    """From two blocks that must agree, so that a small file cannot ask for a huge host."""
    first, second = (_their_name(f"blocks.{block}.conv.weight") for block in (0, 1))
    for name in (first, second):
        if name not in theirs:
            raise _not_the_detector(path, f"it has no {name}")
    found = list(theirs[first].shape), list(theirs[second].shape)
    width = found[0][0] if found[0] else 0
    if not width or found != ([width, 2, 3, 3], [2 * width, width, 3, 3]):
        raise _not_the_detector(
            path, f"its first two convolutions have the shapes {found[0]} and {found[1]}"
        )
    return width


def _their_name(name: str) -> str:
    _, block, part, tensor = name.split(".")
    parts = LAST_PARTS if int(block) == len(BLOCKS) - 1 else STRIDED_PARTS
    return f"{BLOCKS[int(block)]}{parts[part]}.{tensor}"


def _not_the_detector(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: not the published detector ({cause}); pass {WANTED}")
