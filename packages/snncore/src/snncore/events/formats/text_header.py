"""What the top of an event text file says about the rows below."""

import re
from typing import NamedTuple, TextIO

from snncore.errors import InputError
from snncore.events.formats import table
from snncore.events.formats.names import Layout, find_layout, plain
from snncore.events.formats.stream import Sensor

_TITLE_LINES = 100
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|true|false", re.IGNORECASE)
_SIZE_LINE = re.compile(r"(\d{1,20})[ \t]+(\d{1,20})\s*")
_SIZE_IN_NAME = re.compile(r"@(\d{1,20})$")  # faery writes x@1280 and y@720


class TextFormat(NamedTuple):
    skipped_lines: int
    separator: str | None
    columns: int
    layout: Layout
    named: bool
    size: Sensor | None


def find_format(text: TextIO) -> TextFormat:
    """Find the header, or else the first row of numbers. What stands above is a title."""
    size = None
    above: list[str] = []
    for index in range(_TITLE_LINES):
        line = table.read_line(text)
        separator = table.separator_of(line)
        cells = table.cells(line.lstrip("#% "), separator)
        if layout := find_layout(cells):
            x, y = (_SIZE_IN_NAME.search(cells[i]) for i in layout.positions[1:3])
            size = (int(x[1]), int(y[1])) if x and y else size
            return TextFormat(index + 1, separator, len(cells), layout, True, size)
        filled = [position for position, cell in enumerate(cells) if cell]
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        if not index and (sides := _SIZE_LINE.fullmatch(line)):
            size = int(sides[1]), int(sides[2])
        elif numbers >= max(3, len(filled) - 1) and not table.is_remark(line):
            _check_unnamed(above, len(filled), index + 1)
            return TextFormat(
                index, separator, filled[-1] + 1, Layout(tuple(filled), None), False, size
            )
        elif filled:
            above = [cells[position] for position in filled]
    raise InputError("has no header that names t, x, y and p, and no rows of those four numbers")


def _check_unnamed(above: list[str], columns: int, number: int) -> None:
    """Rows are taken as t, x, y, p only if nothing suggests another order or unit."""
    if len(above) == columns and {"x", "y", "t", "p"} & set(map(plain, above)):
        raise InputError(
            f"its header {' '.join(above)[:80]!r} does not name all of t, x, y and p: "
            "rename the columns"
        )
    if columns != 4:
        raise InputError(
            f"line {number} has {columns} columns and no header that names t, x, y and p: "
            "add one, or give just those four"
        )
