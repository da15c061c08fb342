"""One HTML file of figures, which needs no other file and no network."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from snncore.files import written_whole

STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:56rem;"
    "margin:2rem auto;padding:0 1rem}img{max-width:100%}"
)


@dataclass(frozen=True)
class Section:
    heading: str
    text: str
    figure: Figure


def write_page(path: Path, title: str, summary: str, sections: Sequence[Section]) -> None:
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width,initial-scale=1">',
        f"<title>{escape(title)}</title><style>{STYLE}</style>",
        f"<h1>{escape(title)}</h1><p>{escape(summary)}</p>",
        *map(_html, sections),
        "</html>",
    ]
    with written_whole(path) as scratch:
        scratch.write_text("\n".join(lines), "utf-8")


def _html(section: Section) -> str:
    picture = io.BytesIO()
    section.figure.savefig(picture, format="png", dpi=150)
    return (
        f"<h2>{escape(section.heading)}</h2><p>{escape(section.text)}</p>"
        f'<img alt="{escape(section.heading)}" width="{section.figure.get_figwidth() * 96:.0f}" '
        f'src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">'
    )
