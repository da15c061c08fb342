"""The breadth benchmark's cases for the `morphsnn` command."""

from pathlib import Path

import breadth_samples as samples
from breadth_cases import Cases, Work, reading_bytes
from breadth_jobs import Call, Command, Imports, Trial
from breadth_samples import forward, recordings, trained, training
from harness import DATA

CASES = Cases()
IMPORTS = Imports("torch, numba")
# The shares of a set that are trained on, validated on and tested on.
TRAINING, VALIDATION, TEST = 0.72, 0.08, 0.2
ROBUSTNESS_PASSES = 37
BRIEFLY = ["--epochs=1", *(f"--{name}={value}" for name, value in samples.NARROW.items())]


def count(work: Work) -> int:
    return samples.RECORDINGS * work.scale


def described(work: Work) -> str:
    return f"{count(work):,} recordings of 16×16, a fifth for the test"


def epoch(run: Path, size: int) -> list[Call]:
    """One epoch, and the pass over every part that fits and judges the detector."""
    return [training(run, TRAINING * size), forward(run, size)]


@CASES.add("morphsnn train")
def train(work: Work) -> Trial:
    ours = Command("morphsnn train {} --out run {}", recordings(work), BRIEFLY)
    plain = [IMPORTS, reading_bytes(recordings(work)), *epoch(trained(work.usual), count(work))]
    return Trial(f"{described(work)}; 1 epoch, narrow model", ours, plain)


@CASES.add("morphsnn train, images")
def train_on_images(work: Work) -> Trial:
    folder, size = samples.images(work), samples.IMAGES * work.scale
    ours = Command("morphsnn train {} --out run --frame-size 32 {}", folder, BRIEFLY)
    plain = [IMPORTS, samples.decoding(folder), *epoch(samples.image_run(work), size)]
    return Trial(f"{size:,} JPEGs of 320×240, shown at 32×32; 1 epoch, narrow model", ours, plain)


@CASES.add("morphsnn sweep")
def sweep(work: Work) -> Trial:
    folder, run, size = recordings(work) / "test", trained(work.usual), TEST * count(work)
    ours = Command("morphsnn sweep {} --out sweep --vary top-k=2,3 {}", folder, BRIEFLY)
    plain = [
        IMPORTS,
        reading_bytes(folder),
        training(run, 2 * 0.9 * size),
        forward(run, 0.2 * size),
    ]
    return Trial(f"{size:,.0f} recordings; 2 values, 1 epoch, narrow model", ours, plain)


@CASES.add("morphsnn evaluate")
def evaluate(work: Work) -> Trial:
    run, data = trained(work.usual), recordings(work)
    plain = [IMPORTS, reading_bytes(data / "test"), forward(run, TEST * count(work))]
    return Trial(described(work), Command("morphsnn evaluate {} {}", run, data), plain)


@CASES.add("morphsnn predict")
def predict(work: Work) -> Trial:
    run, files = trained(work.usual), samples.held_out(work)
    plain = [IMPORTS, reading_bytes(*files), forward(run, len(files))]
    return Trial(f"{len(files):,} recordings", Command("morphsnn predict {} {}", run, files), plain)


@CASES.add("morphsnn predict --window-ms")
def predict_windows(work: Work) -> Trial:
    run, file, clips = trained(work.usual), samples.long_recording(work), TEST * count(work)
    ours = Command("morphsnn predict {} {} --window-ms 100", run, file)
    plain = [IMPORTS, reading_bytes(file), forward(run, 2 * clips)]
    return Trial(f"{clips / 10:.0f} s of events, in windows of 100 ms", ours, plain)


@CASES.add("morphsnn calibrate")
def calibrate(work: Work) -> Trial:
    run, data = trained(work.usual), recordings(work)
    plain = [IMPORTS, reading_bytes(data / "train"), forward(run, (1 - TEST) * count(work))]
    return Trial(described(work), Command("morphsnn calibrate {} {} --out run", run, data), plain)


@CASES.add("morphsnn ood")
def ood(work: Work) -> Trial:
    run, data, unknown = trained(work.usual), recordings(work), samples.unfamiliar(work)
    ours = Command("morphsnn ood {} {} --unknown {}", run, data, unknown)
    strangers = samples.UNFAMILIAR * work.scale
    plain = [IMPORTS, reading_bytes(data, unknown), forward(run, count(work) + strangers)]
    return Trial(f"{described(work)}; {strangers:,} unfamiliar", ours, plain)


@CASES.add("morphsnn report")
def report(work: Work) -> Trial:
    run, data, drawn = trained(work.usual), recordings(work), 20 * work.scale
    ours = Command("morphsnn report {} {} --out report.html --samples {}", run, data, drawn)
    plain = [Imports("torch, numba, matplotlib.figure"), forward(run, ROBUSTNESS_PASSES * drawn)]
    return Trial(f"{drawn} drawn from {described(work)}", ours, plain)


@CASES.add("morphsnn export", grows=False)
def export(work: Work) -> Trial:
    ours = Command("morphsnn export {} --out model.onnx", trained(work.usual))
    return Trial("The model for 16×16", ours, [Imports("torch, onnx, onnxruntime")])


@CASES.add("morphsnn import", grows=False)
def import_(_: Work) -> Trial:
    checkpoint = DATA.resolve() / "golden" / "morphsnn_full.pth"
    ours = Command("morphsnn import {} --out run", checkpoint)
    return Trial("The authors' checkpoint", ours, [Imports("torch"), reading_bytes(checkpoint)])


@CASES.add("morphsnn download")
def download(work: Work) -> Trial:
    """DVS-Lip is never fetched, so this cannot reach the network."""
    size = 2000 * work.scale

    def write(folder: Path) -> None:
        for path, _ in samples.places(folder / "DVS-Lip", size, ["allow", "benefit"]):
            path.with_suffix(".npy").touch()

    folder = work.kept("dvs-lip", write)
    plain = [Imports("typer"), Call(lambda: [*folder.rglob("*")], "listing the files")]
    ours = Command("morphsnn download dvs-lip --out {}", folder)
    return Trial(f"{size:,} files that are there already", ours, plain)
