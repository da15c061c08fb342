"""What the build option EMDD_SEQUENTIAL adds to the C core, at the paper's size.

Instructions and stack are counted in Unicorn. Cycles are estimates, and no board ran any of this.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from firmware_cycles import ram_bytes, slowest, street_frames
from harness import print_table

from core_builds import M3, M4F  # isort: skip  # firmware_cycles puts tools on the path.
from firmware_images import Image, core_image  # isort: skip
from golden_vectors import CLEAN_FRAMES, Golden, shared_or_new  # isort: skip

BUILDS = ((M4F, "float32"), (M4F, "int16"), (M3, "int16"))
HEADER = ["Build", "Input", "Instructions", "Cycles", "ms", "Stack", "RAM", "Code", "Model"]


def busiest(golden: Golden, image: Image) -> np.ndarray:
    """A street frame in which every sample that the decoder reads is an event."""
    model, frame = golden.model, street_frames(golden, image.precision)[0].copy()
    decoder, layer = model.rule.decoder, model.layers[0]
    level = decoder.rest[0] + decoder.polarities.argmax() - len(decoder.polarities) // 2
    unit = 1 if image.precision == "int16" else model.scales[decoder.channel]
    frame[: layer.values].reshape(layer.shape)[decoder.channel] = level * unit
    return frame


def figures(golden: Golden, image: Image, frames: int) -> dict[str, np.ndarray]:
    inputs = {"street": street_frames(golden, image.precision)[:frames]}
    inputs["all events"] = [busiest(golden, image)] * 2
    sections = image.machine.section_bytes
    memory = ram_bytes(image), sections[".text"], sections[".rodata"]
    costs = {name: slowest(image.recording(each)) for name, each in inputs.items()}
    return {
        name: np.array(
            [cost.instructions, cost.cycles, cost.milliseconds, cost.stack_bytes, *memory]
        )
        for name, cost in costs.items()
    }


def main(frames: int) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        golden = shared_or_new(Path(scratch, "golden"))
        for target, precision in BUILDS:
            without, added = (
                figures(golden, core_image(each, target, precision, Path(scratch)), frames)
                for each in (golden, golden.with_sequential)
            )
            for name, total in added.items():
                pairs = zip(total, total - without[name], [0, 0, 2, 0, 0, 0, 0], strict=True)
                cells = (
                    f"{all_:,.{digits}f} ({more:+,.{digits}f})" for all_, more, digits in pairs
                )
                rows.append([f"{target.name.upper()} {precision}", name, *cells])
    print_table(
        f"One frame with EMDD_SEQUENTIAL, and what that adds. Street is the slowest of {frames} "
        "frames. Cycles and ms are estimates, and the last four are bytes.",
        HEADER,
        rows,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    counts = range(1, CLEAN_FRAMES + 1)
    parser.add_argument("--frames", type=int, choices=counts, default=2, metavar="N")
    main(parser.parse_args().frames)
