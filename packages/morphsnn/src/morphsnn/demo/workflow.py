"""`run_demo`: simulate, train, evaluate and plot."""

from dataclasses import dataclass
from pathlib import Path

from morphsnn.demo.plan import ROBUSTNESS_SAMPLES, SENSOR_SIDE, SETTINGS
from morphsnn.demo.warm_up import compiling_meanwhile
from morphsnn.scores import Evaluation
from snncore.app.progress import say
from snncore.files import AnyPath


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
    with compiling_meanwhile(device):  # Importing and simulating leave the other cores idle.
        from morphsnn.demo.digits import write_digits
        from morphsnn.report.workflow import write_report
        from morphsnn.training.workflow import train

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
