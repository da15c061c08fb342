"""Gen1-C, a sensor-fault benchmark for event cameras, and MDD, a monitor of membrane potentials."""

from typing import TYPE_CHECKING

from snncore.exports import on_first_use

if TYPE_CHECKING:
    from gen1c_mdd.benchmark import Report, run_benchmark
    from gen1c_mdd.corruptions import (
        FAMILIES,
        SEVERITIES,
        corrupt,
        corrupted,
        draw_corruption,
        write_corrupted,
    )
    from gen1c_mdd.degradation import sweep
    from gen1c_mdd.demo.workflow import run_demo
    from gen1c_mdd.descriptors.describer import Describer
    from gen1c_mdd.descriptors.history import Descriptors
    from gen1c_mdd.detectors.mdd import MDD
    from gen1c_mdd.diagnosis import Diagnosis, Finding
    from gen1c_mdd.drives import simulate_drive, write_drives
    from gen1c_mdd.efficient import EfficientMDD
    from gen1c_mdd.extraction import extract
    from gen1c_mdd.hosts.front_end import FrontEnd
    from gen1c_mdd.hosts.published import import_published
    from gen1c_mdd.hosts.taps import Listener, Tap, load_host
    from gen1c_mdd.monitor import Log, Monitor, Verdict
    from gen1c_mdd.monitor.report import write_report
    from gen1c_mdd.recordings import Recording, find_recordings, open_recording

__all__ = [
    "FAMILIES",
    "MDD",
    "SEVERITIES",
    "Describer",
    "Descriptors",
    "Diagnosis",
    "EfficientMDD",
    "Finding",
    "FrontEnd",
    "Listener",
    "Log",
    "Monitor",
    "Recording",
    "Report",
    "Tap",
    "Verdict",
    "corrupt",
    "corrupted",
    "draw_corruption",
    "extract",
    "find_recordings",
    "import_published",
    "load_host",
    "open_recording",
    "run_benchmark",
    "run_demo",
    "simulate_drive",
    "sweep",
    "write_corrupted",
    "write_drives",
    "write_report",
]

_MODULES = {
    "benchmark": ("Report", "run_benchmark"),
    "corruptions": (
        "FAMILIES",
        "SEVERITIES",
        "corrupt",
        "corrupted",
        "draw_corruption",
        "write_corrupted",
    ),
    "degradation": ("sweep",),
    "demo.workflow": ("run_demo",),
    "descriptors.describer": ("Describer",),
    "descriptors.history": ("Descriptors",),
    "detectors.mdd": ("MDD",),
    "diagnosis": ("Diagnosis", "Finding"),
    "drives": ("simulate_drive", "write_drives"),
    "efficient": ("EfficientMDD",),
    "extraction": ("extract",),
    "hosts.front_end": ("FrontEnd",),
    "hosts.published": ("import_published",),
    "hosts.taps": ("Listener", "Tap", "load_host"),
    "monitor": ("Log", "Monitor", "Verdict"),
    "monitor.report": ("write_report",),
    "recordings": ("Recording", "find_recordings", "open_recording"),
}
__getattr__, __dir__ = on_first_use(__name__, _MODULES)
