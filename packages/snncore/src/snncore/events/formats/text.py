"""Events as rows of text: `t x y p`, or columns in any order under a header."""

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events.formats import table
from snncore.events.formats.clock import Clock
from snncore.events.formats.names import Layout, find_layout
from snncore.events.formats.stream import Block, Size, Stream

_BLOCK_CHARACTERS = 2**21
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?(e[-+]?\d+)?|true|false", re.IGNORECASE)
_POLARITY_WORDS = {"true": 1, "on": 1, "false": 0, "off": 0}
_BLANKS = ' \t\n,;|"'


class _Format(NamedTuple):
    skipped_lines: int
    separator: str | None
    layout: Layout | None  # None if there is no header
    size: Size | None


def open_text(file: BufferedReader) -> Stream:
    with table.as_text(file) as text:
        form = _find_format(text)

    def blocks(_: int) -> Iterator[Block]:
        clock = Clock(form.layout.unit_us if form.layout else None, named=bool(form.layout))
        with table.as_text(file) as text:
            for _ in range(form.skipped_lines):
                text.readline()
            number = form.skipped_lines + 1
            while piece := text.read(_BLOCK_CHARACTERS) + table.read_line(text):
                lines = table.with_decimal_points(piece, form.separator).split("\n")
                yield clock.in_microseconds(Block(*_parse(lines, number, form).T.copy()))
                number += len(lines) - 1

    return Stream(form.size, blocks)


def _find_format(text: TextIO) -> _Format:
    """Find the header, or else the first row of numbers. What stands above is a title."""
    size = None
    for index in range(table.TITLE_LINES):
        line = table.read_line(text)
        separator = table.separator_of(line)
        cells = table.cells(line.lstrip("#% "), separator)
        if layout := find_layout(cells):
            # faery writes the size into the names, as x@1280 and y@720.
            x, y = (re.search(r"@(\d{1,20})$", cells[i]) for i in layout.positions[1:3])
            return _Format(
                index + 1, separator, layout, (int(x[1]), int(y[1])) if x and y else size
            )
        filled = [cell for cell in cells if cell]
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in filled)
        if line.startswith(("#", "%")):
            continue
        if numbers == len(filled) == 2 and all(cell.isdecimal() for cell in filled) and not index:
            size = int(filled[0][:20]), int(filled[1][:20])
        elif numbers >= 3 and len(filled) == 4:
            _check_no_header_above(text, index)
            return _Format(index, separator, None, size)
        elif numbers >= 3:
            raise InputError(
                f"line {index + 1} has {len(filled)} columns and no header that names t, x, y and "
                "p: add one, or give just those four"
            )
    raise InputError("has no header that names t, x, y and p, and no rows of those four numbers")


def _check_no_header_above(text: TextIO, index: int) -> None:
    """Refuse a header of unknown names, which may give another order or unit than is assumed."""
    text.seek(0)
    above = [line for _ in range(index) if (line := text.readline()).strip(_BLANKS)]
    for line in above[-1:]:
        separator = table.separator_of(line)
        names = [cell for cell in table.cells(line.lstrip("#% "), separator) if cell]
        if len(names) == 4 and (separator or {"x", "y"} <= {name.lower() for name in names}):
            raise InputError(
                f"its header {line.strip()[:80]!r} does not name t, x, y and p: rename"
            )


def _parse(lines: list[str], first_number: int, form: _Format) -> NDArray[np.float64]:
    """The rows `[N, 4]` of t, x, y and p in these lines."""
    rows = [line for line in lines if (bare := line.strip(_BLANKS)) and bare[0] not in "#%"]
    if not rows:
        return np.empty((0, 4))
    columns = form.layout.positions if form.layout else (0, 1, 2, 3)
    polarity = table.cells(rows[0], form.separator)[columns[3] :][:1]
    options: dict[str, Any] = {"delimiter": form.separator, "usecols": columns, "quotechar": '"'}
    if polarity and polarity[0].lower() in _POLARITY_WORDS:
        options["converters"] = {columns[3]: lambda word: _POLARITY_WORDS[word.strip().lower()]}

    def load(rows: list[str]) -> NDArray[np.float64] | None:
        try:
            values = np.loadtxt(rows, ndmin=2, comments=None, **options)
        except ValueError:
            return None
        return values if len(values) == len(rows) else None  # an open quote swallows rows

    if (values := load(rows)) is not None:
        return values
    while len(rows) > 1:
        half = rows[: len(rows) // 2]
        rows = half if load(half) is None else rows[len(half) :]
    raise InputError(
        f"line {first_number + lines.index(rows[0])}, {rows[0][:60]!r}, does not give t, x, y and "
        "p as numbers: correct or remove it"
    )
