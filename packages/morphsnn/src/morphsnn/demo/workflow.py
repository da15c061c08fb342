"""`run_demo`: simulate, train, evaluate and plot."""

from dataclasses import dataclass
from pathlib import Path

from morphsnn.demo.digits import SENSOR_SIDE, write_digits
from morphsnn.report.workflow import write_report
from morphsnn.scores import Evaluation
from morphsnn.settings import Settings
from morphsnn.training.workflow import train
from snncore.app.progress import say
from snncore.files import AnyPath

# Small enough for a first look. In so few epochs, the default augmentation only slows learning.
SETTINGS = Settings(
    stages=1, epochs=9, zoom=0, rotation_deg=0, erase=0, drop=0, gain=1, polarity_gain=1
)
ROBUSTNESS_SAMPLES = 120


@dataclass(frozen=True)
class Demo:
    """Where the recordings, the run and the page of plots are, and the result."""

    data: Path
    run: Path
    page: Path
    test: Evaluation


def run_demo(out: AnyPath, *, device: str = "auto", overwrite: bool = False) -> Demo:
    """Train on simulated digits in the folder `out`. Like `train`, it resumes if it was stopped."""
    data, run, page = (Path(out) / name for name in ("simulated-digits", "run", "demo.html"))
    say(
        "These events are simulated: scikit-learn's handwritten digits, moved before a model camera"
    )
    write_digits(data)
    report = train(data, run, SETTINGS, device=device, overwrite=overwrite)
    assert report.test is not None

    note = (
        "The events are simulated: scikit-learn's 8×8 handwritten digits each go once round a "
        f"small circle before a model of a {SENSOR_SIDE}×{SENSOR_SIDE} event camera."
    )
    title = "MorphSNN on simulated digits"
    write_report(
        run,
        data,
        page,
        robustness_samples=ROBUSTNESS_SAMPLES,
        title=title,
        note=note,
        device=device,
        overwrite=True,
    )
    return Demo(data, run, page, report.test)
