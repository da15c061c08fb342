"""Every setting of training, declared once for Python, TOML files and the command line."""

import difflib
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from morphsnn.text import read_text
from snncore.errors import InputError

Dataset = Literal[
    "dvs-gesture",
    "cifar10-dvs",
    "n-caltech101",
    "ucf101-dvs",
    "dvs-lip",
    "n-mnist",
    "cifar10",
    "cifar100",
    "imagenet",
]


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Settings(BaseModel):
    """How to train. None means that the value is chosen from the data."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    dataset: Dataset | None = _setting(None, "The public data set that DATA holds.")

    epochs: int | None = _setting(None, "Passes over the training part.", ge=1, le=100_000)
    batch_size: int = _setting(32, "Samples per step.", ge=2, le=65_536)
    learning_rate: float = _setting(0.01, "Peak rate of AdamW.", gt=0, le=1)
    weight_decay: float = _setting(0.05, "AdamW's decay of weight matrices.", ge=0, le=1)
    label_smoothing: float = _setting(0.1, "Share of each target spread evenly.", ge=0, lt=1)
    seed: int = _setting(0, "Fixes the split, first weights and all draws.", ge=0, lt=2**63)
    validation_share: float = _setting(0.1, "Share set aside for validation.", gt=0, lt=1)

    sensor_width: int | None = _setting(None, "The sensor's width in pixels.", ge=1, le=8192)
    sensor_height: int | None = _setting(None, "The sensor's height in pixels.", ge=1, le=8192)
    downsample: int | None = _setting(None, "Sensor pixels per frame pixel side.", ge=1, le=256)
    bins: int = _setting(4, "Frames per recording: the time steps.", ge=1, le=256)
    by: Literal["count", "time"] = _setting("count", "What each frame has an equal share of.")
    counts: Literal["raw", "log", "binary"] = _setting(
        "raw", "Feed the count itself, log(1 + count), or whether it is above 0."
    )
    frame_size: int | None = _setting(None, "Resize frames or images to this side.", ge=8, le=4096)

    stages: int | None = _setting(None, "Graphs of nodes, one after another.", ge=1, le=8)
    channels: int = _setting(32, "Channels of each node.", ge=4, le=2048, multiple_of=4)
    nodes: int = _setting(7, "Nodes in each stage's graph.", ge=2, le=64)
    top_k: int = _setting(5, "Edges that each node keeps.", ge=1, le=64)
    diffusion_steps: int = _setting(2, "Steps that a signal spreads on the graph.", ge=1, le=64)
    trace_decay: float = _setting(0.6, "Share of a node's trace that a step keeps.", ge=0, le=1)
    graph_momentum: float = _setting(0.2, "Share of the graph that a step keeps.", ge=0, le=1)
    ablation: Literal["full", "static", "asymmetric", "random"] = _setting(
        "full", "Rewire for each sample and step, or one of the paper's simpler graphs."
    )

    shift: float = _setting(0.1, "Largest random move, as a share of the side.", ge=0, le=0.5)
    zoom: float = _setting(0.2, "Largest random change of scale, as a share.", ge=0, le=0.5)
    rotation_deg: float = _setting(15.0, "Largest random turn, in degrees.", ge=0, le=180)
    drop: float = _setting(0.6, "Largest share of events dropped at random.", ge=0, lt=1)
    gain: float = _setting(2.0, "Largest random factor on the counts.", ge=1, le=100)
    polarity_gain: float = _setting(1.5, "The same, for ON and OFF apart.", ge=1, le=100)
    erase: float = _setting(0.5, "Largest blanked box, as a share of the side.", ge=0, le=1)
    mirror: bool = _setting(False, "Mirror at random, if no label depends on left and right.")
    reverse_time: bool = _setting(False, "Play backwards at random, if no label depends on it.")

    precision: Literal["auto", "float32", "bfloat16"] = _setting(
        "auto", "Of training; auto is bfloat16 where the hardware has it."
    )


def read_settings(file: Path | None = None, flags: Mapping[str, Any] | None = None) -> Settings:
    """The defaults, overridden by a TOML file, overridden in turn by command-line flags."""
    values = {}
    if file:
        try:
            table = tomllib.loads(read_text(file))
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"{file}: not valid TOML: {error}; write one setting a line, as in epochs = 20"
            ) from error
        values = {key.lower().replace("-", "_"): value for key, value in table.items()}
        if len(values) < len(table):
            raise InputError(f"{file}: gives one setting twice, in two spellings; keep one")
        _checked(values, lambda key: f"{file}: {key}")
    return _checked({**values, **(flags or {})}, lambda key: f"--{key.replace('_', '-')}")


def _checked(values: dict[str, Any], source_of: Callable[[str], str]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        key, value = str(problem["loc"][0]), problem["input"]
        if problem["type"] != "extra_forbidden":
            complaint = f"is {value!r}; {problem['msg'].replace('Input', 'it', 1)}"
        elif isinstance(value, dict):
            complaint = f"is a table; remove the line [{key}], as settings stand at the top level"
        elif close := difflib.get_close_matches(key, Settings.model_fields, n=1):
            complaint = f"is not a setting; did you mean {close[0]}?"
        else:
            complaint = f"is not a setting; use one of {', '.join(Settings.model_fields)}"
        raise InputError(f"{source_of(key)} {complaint}") from None
