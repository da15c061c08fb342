"""Write the README's picture from the pages that `python tools/run.py demo` leaves in runs/."""

import base64
import io
import re
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

ROOT = Path(__file__).parents[1]
# Each demo's folder, the heading of a figure on its page, and the caption here.
PANELS = [
    ("demo", "The graphs, step by step", "morphsnn\nrewires itself at each step"),
    ("gen1c-demo", "The six faults", "gen1c-mdd\nfinds and names a sensor's faults"),
    ("ssel-demo", "The graph before and after refinement", "ssel-gnn\nweakens planted edges"),
]


def figure_in(page: Path, heading: str) -> Image.Image:
    found = re.search(f'<img alt="{heading}"[^>]*base64,([^"]*)"', page.read_text("utf-8"))
    if not found:
        raise SystemExit(f"{page}: has no figure called {heading!r}")
    return Image.open(io.BytesIO(base64.b64decode(found[1])))


def main() -> None:
    images = [figure_in(ROOT / "runs" / demo / "demo.html", heading) for demo, heading, _ in PANELS]
    figure = Figure((12, 2.7), dpi=180)
    panels = figure.subplots(1, 3, width_ratios=[each.width / each.height for each in images])
    for axes, image, (*_, caption) in zip(panels, images, PANELS, strict=True):
        axes.imshow(image)
        axes.set_title(caption, fontsize=13)
        axes.axis("off")
    figure.subplots_adjust(left=0.01, bottom=0.02, right=0.99, top=0.8, wspace=0.1)
    drawn = io.BytesIO()
    figure.savefig(drawn)
    Image.open(drawn).convert("RGB").quantize().save(ROOT / "docs" / "demos.png", optimize=True)


if __name__ == "__main__":
    main()
