"""The breadth benchmark's cases for the `ssel` command."""

from breadth_cases import Cases, Work
from breadth_graphs import EPOCHS, NUMBERS, WORDS, csv_files, gcn, graph, parsing, trained
from breadth_jobs import Command, Imports, Trial

CASES = Cases()
IMPORTS = Imports("torch, numba, polars")


@CASES.add("ssel train")
def train(work: Work) -> Trial:
    files = csv_files(work, WORDS)
    ours = Command("ssel train {} --out run --epochs {}", files, EPOCHS)
    plain = [IMPORTS, parsing(files), gcn(graph(work, WORDS), EPOCHS)]
    return Trial(f"{WORDS.described(work)}; {EPOCHS} epochs", ours, plain)


@CASES.add("ssel predict")
def predict(work: Work) -> Trial:
    files = csv_files(work, NUMBERS)
    ours = Command("ssel predict {} {} --out out", trained(work, NUMBERS), files)
    return Trial(
        NUMBERS.described(work), ours, [IMPORTS, parsing(files), gcn(graph(work, NUMBERS))]
    )


@CASES.add("ssel attack")
def attack(work: Work) -> Trial:
    files = csv_files(work, WORDS)
    attacks = "--attack flip --attack gaussian --attack look-alike --level 0.25 --mode evasion"
    models = f"--model ssel --model gcn --no-ablations --seeds 1 --epochs {EPOCHS}"
    ours = Command(f"ssel attack {{}} --out report {attacks} {models}", files)
    imports = Imports("torch, numba, polars, matplotlib.figure")
    plain = [imports, parsing(files), gcn(graph(work, WORDS), 2 * EPOCHS)]
    return Trial(f"{WORDS.described(work)}; 3 attacks, 2 models, {EPOCHS} epochs", ours, plain)
