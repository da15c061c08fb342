"""A monitor's file."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from gen1c_mdd.alarms import GAUGE_BRANCHES, Panel
from gen1c_mdd.detectors.mdd import MDD
from gen1c_mdd.efficient.model import EfficientMDD
from gen1c_mdd.gauges.membranes import Readout
from gen1c_mdd.hosts.host import AbsentHost, Host
from gen1c_mdd.monitor.rule import AlarmRule
from snncore.errors import InputError
from snncore.events import checks
from snncore.saved import Saved, SavedFormat

if TYPE_CHECKING:
    from gen1c_mdd.monitor.monitor import Monitor


class _FrontEndFields(TypedDict):
    width: int
    time: str
    origin: str


class _HostFields(TypedDict):
    fingerprint: str
    front_end: _FrontEndFields | None


class _Fields(TypedDict):
    host: _HostFields
    rule: AlarmRule


FORMAT = SavedFormat("gen1c monitor", version=4, fields=_Fields)
FRAMING = ("width", "height", "downsample")


def write(monitor: "Monitor", path: Path, overwrite: bool) -> None:
    """See `Monitor.save`."""
    import torch

    from gen1c_mdd.hosts.front_end import FrontEnd

    if isinstance(monitor.host, AbsentHost):
        raise InputError(f"{monitor.host.path}: was loaded without its network; copy the file")
    FORMAT.check_target(path, overwrite)
    parts = {"detector": monitor.detector.to_arrays()}
    if monitor.has_efficient:
        parts["efficient"] = monitor.efficient.to_arrays()
    if monitor.readout is not None:
        parts["readout"] = monitor.readout.to_arrays()
    parts |= {f"panels.{name}": panel.to_arrays() for name, panel in monitor.panels.items()}
    tensors = {
        f"{prefix}.{name}": torch.from_numpy(np.array(each))
        for prefix, arrays in parts.items()
        for name, each in arrays.items()
    }
    host, front_end = monitor.host, None
    if isinstance(host, FrontEnd) and host.is_standard():
        tensors |= host.state_dict(prefix="host.")
        front_end = {"width": host.width, "time": host.time, "origin": host.origin}
    metadata = {
        "host": {"fingerprint": monitor.fingerprint, "front_end": front_end},
        "rule": asdict(monitor.rule),
        **{name: int(getattr(monitor, name)) for name in FRAMING},
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    FORMAT.write(path, tensors, metadata)


def read(path: Path, host: Host | None) -> dict[str, Any]:
    """The fields of a `Monitor`."""
    fields = FORMAT.build(path, lambda saved: _fields(saved) | _front_end(saved), "fit anew")
    if host is not None:
        if host.fingerprint() != fields["fingerprint"]:
            raise InputError(
                f"{path}: was fitted on another host, or on other weights; "
                "give the host that it was fitted on, or fit a monitor on this one"
            )
        fields["host"] = host
    if fields["host"] is None:
        raise InputError(f"{path}: was fitted on your own network; give it again, with --host")
    return fields | {"_name": str(path)}


def read_without_network(path: Path) -> dict[str, Any]:
    fields = FORMAT.build(path, _fields, "fit anew")
    return fields | {"host": AbsentHost(str(path), fields["fingerprint"]), "_name": str(path)}


def _front_end(saved: Saved) -> dict[str, Host | None]:
    from gen1c_mdd.hosts.front_end import FrontEnd

    if not (settings := saved.metadata["host"]["front_end"]):
        return {"host": None}
    host = FrontEnd(settings["width"], time=settings["time"])
    host.load_state_dict(saved.under("host."))
    host.origin = str(settings["origin"])
    if host.fingerprint() != saved.metadata["host"]["fingerprint"]:
        raise ValueError("the host's weights do not match their fingerprint")
    return {"host": host}


def _fields(saved: Saved) -> dict[str, Any]:
    rule = AlarmRule(**saved.metadata["rule"])
    checks.positive(rule.window, "the window")
    if not math.isfinite(rule.threshold + rule.rank_threshold):
        raise ValueError("the threshold is not finite")
    detector, efficient = saved.arrays_under("detector."), saved.arrays_under("efficient.")
    framing = {name: checks.side(saved.metadata[name], name) for name in FRAMING}
    model = EfficientMDD.from_arrays(efficient) if efficient else None
    size = tuple(framing[side] // framing["downsample"] for side in ("height", "width"))
    if model and (model.frame_size, model.window) != (size, rule.window):
        raise ValueError("its Efficient MDD is for other frames or windows")
    return {
        "detector": MDD.from_arrays(detector),
        "_efficient": model,
        "rule": rule,
        "fingerprint": saved.metadata["host"]["fingerprint"],
        **framing,
        **_sequential(saved, model),
    }


def _sequential(saved: Saved, model: EfficientMDD | None) -> dict[str, Any]:
    if not saved.arrays_under("panels."):
        return {}
    names, readout = ["monitor", "input"], None
    if model and (arrays := saved.arrays_under("readout.")):
        readout = Readout.from_arrays(arrays, model.layers[0])
        names.append("membranes")
    panels = {name: Panel.from_arrays(saved.arrays_under(f"panels.{name}.")) for name in names}
    for name, panel in panels.items():
        if (panel.names == tuple(GAUGE_BRANCHES)) != (name == "input"):
            raise ValueError(f"its {name} detector has other branches")
    return {"panels": panels, "readout": readout}
