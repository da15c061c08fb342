"""Events as rows of text: `t x y p`, or columns in any order under a header."""

from collections.abc import Iterator
from io import BufferedReader
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snncore.errors import InputError
from snncore.events.formats import table
from snncore.events.formats.stream import Block, Stream, TimeColumn
from snncore.events.formats.text_header import TextFormat, find_format

_BLOCK_CHARACTERS = 2**21
_LEAST_COMPILED_CHARACTERS = 2**16  # A short text is not worth loading Numba for.
_POLARITY_WORDS = {"true": 1, "on": 1, "false": 0, "off": 0}
_SAMPLED_ROWS = 1000


def open_text(file: BufferedReader) -> Stream:
    with table.as_text(file) as text:
        form = find_format(text)

    def blocks(_: int) -> Iterator[Block]:
        with table.as_text(file) as text:
            for _ in range(form.skipped_lines):
                text.readline()
            number = form.skipped_lines + 1
            while piece := text.read(_BLOCK_CHARACTERS) + table.read_line(text):
                _check_no_grouped_digits(piece, form)
                numbers = table.with_decimal_points(piece, form.separator)
                numbers += "" if numbers.endswith("\n") else "\n"
                if (block := _plain_block(numbers, form)) is not None:
                    yield block
                    number += len(block.t)
                else:
                    lines = numbers[:-1].split("\n")
                    yield Block(*_parse(lines, number, form).T)
                    number += len(lines)

    return Stream(form.size, blocks, time_column=TimeColumn(form.layout.unit_us, form.named))


def _check_no_grouped_digits(piece: str, form: TextFormat) -> None:
    """Refuse times such as 1,234 where all of them could as well be thousands as fractions."""
    marks = {",": "", ";": ",."}.get(form.separator or "", ",")
    if form.layout.unit_us == 1e6 or not any(mark in piece for mark in marks):
        return
    sample = piece.split("\n", _SAMPLED_ROWS)[:_SAMPLED_ROWS]
    rows = (table.cells(line, form.separator) for line in sample)
    times = [cell for row in rows for cell in row[form.layout.positions[0] :][:1]]
    marked = [time for time in times if any(mark in time for mark in marks)]
    if marked and all(map(table.GROUPED_DIGITS.fullmatch, marked)):
        raise InputError(
            f"the time {marked[0]} may be thousands or a fraction: save it with no thousands "
            "separator, or call the column t_s if it is in seconds"
        )


def _plain_block(lines: str, form: TextFormat) -> Block | None:
    """The quick way, for a long text in which every cell is a plain decimal."""
    if len(lines) < _LEAST_COMPILED_CHARACTERS:
        return None
    from snncore.events.formats.text_kernel import read_decimals

    text = np.frombuffer(lines.encode(), np.uint8)
    rows = np.count_nonzero(text == ord("\n"))
    if 2 * form.columns * rows > len(text):  # A cell and its separator take two characters.
        return None
    values = np.empty((form.columns, rows))
    if not read_decimals(text, ord(form.separator or " "), values):
        return None
    return Block(*(values[position] for position in form.layout.positions))


def _parse(lines: list[str], first_number: int, form: TextFormat) -> NDArray[np.float64]:
    """The rows `[N, 4]` of t, x, y and p in these lines."""
    # Looking for rows to leave out takes a third of the time, and most files have none.
    if (values := _load(lines, form)) is not None:
        return values
    rows = [line for line in lines if line.strip(table.BLANKS) and not table.is_remark(line)]
    if not rows:
        return np.empty((0, 4))
    if (values := _load(rows, form)) is not None:
        return values
    first = rows[0]  # it sets the number of columns
    while len(rows) > 1:
        half = rows[: len(rows) // 2]
        rows = half if _load([first, *half], form) is None else rows[len(half) :]
    raise InputError(
        f"line {first_number + lines.index(rows[0])}, {rows[0][:60]!r}, is not {form.columns} "
        "columns with t, x, y and p as numbers: correct or remove it"
    )


def _load(rows: list[str], form: TextFormat) -> NDArray[np.float64] | None:
    """The rows as numbers, or None if one of them is malformed."""
    positions, first = form.layout.positions, table.cells(rows[0], form.separator)
    if len(first) <= max(positions) or any(first[form.columns :]):
        return None
    # Naming every column makes NumPy refuse a row with a cell too many, whose values have shifted.
    kinds = [(f"{i}", "f8" if i in positions else "U1") for i in range(len(first))]
    words: dict[int | str, Any] = {}
    if first[positions[3]].lower() in _POLARITY_WORDS:
        words[positions[3]] = lambda word: _POLARITY_WORDS[word.strip().lower()]
    try:
        values = np.loadtxt(
            rows, kinds, None, form.separator, converters=words or None, ndmin=1, quotechar='"'
        )
    except ValueError:
        return None
    if len(values) < len(rows):  # empty rows, or an open quote that has swallowed some
        return None
    return np.stack([values[f"{i}"] for i in positions]).T
