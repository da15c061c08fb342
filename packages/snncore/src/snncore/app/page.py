"""One HTML file of figures and tables, which needs no other file and no network."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from snncore.files import written_whole

STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:56rem;"
    "margin:2rem auto;padding:0 1rem}img{max-width:100%}"
    "table{border-collapse:collapse;margin:1rem 0;display:block;overflow-x:auto;font-size:.9rem}"
    "caption{text-align:left;font-weight:600;white-space:nowrap}"
    "th,td{padding:.15rem .6rem;border-bottom:1px solid #ddd;text-align:right}"
    "tr>:first-child{text-align:left}"
)


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Section:
    heading: str
    text: str
    figure: Figure | None = None
    tables: Sequence[Table] = ()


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
        scratch.write_text("\n".join(lines), "utf-8", "backslashreplace")  # for names not in UTF-8


def _html(section: Section) -> str:
    parts = [f"<h2>{escape(section.heading)}</h2><p>{escape(section.text)}</p>"]
    if section.figure is not None:
        parts.append(_image(section.figure, section.heading))
    return "".join([*parts, *map(_table, section.tables)])


def _image(figure: Figure, description: str) -> str:
    picture = io.BytesIO()
    figure.set_dpi(150)
    FigureCanvasAgg(figure).print_png(picture)  # `savefig` would draw it twice.
    return (
        f'<img alt="{escape(description)}" width="{figure.get_figwidth() * 96:.0f}" '
        f'src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">'
    )


def _table(table: Table) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    rows = [row("th", table.header), *(row("td", cells) for cells in table.rows)]
    return f"<table><caption>{escape(table.caption)}</caption>{''.join(rows)}</table>"
