"""Text with rows and columns, as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from snncore.errors import InputError

BLANKS = ' \t\n,;|"'  # all that an empty row holds
GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")  # 1,500 and 1.500 may both be 1500
# A spreadsheet's error in the first cell, such as #N/A or #DIV/0!, is a bad row and no remark.
_REMARK = re.compile(r"\s*(%|#(?!N/A|[A-Z/0]+[!?]|#+[,;\t]))")
_MAX_LINE = 2**16


@contextmanager
def as_text(file: BinaryIO) -> Iterator[TextIO]:
    """The file's text from its start. Only names and numbers matter, so accents may be lost."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def read_line(text: TextIO) -> str:
    line = text.readline(_MAX_LINE)
    if "\0" in line:
        raise InputError("is binary or UTF-16, not plain text: save it as UTF-8")
    if len(line) == _MAX_LINE:
        raise InputError(f"has a line of over {_MAX_LINE:,} characters: put one row on each line")
    return line


def is_remark(line: str) -> bool:
    return bool(_REMARK.match(line))


def separator_of(line: str) -> str | None:
    """What divides the cells of this line; None stands for any run of blanks."""
    return next((mark for mark in ";\t|," if mark in line.strip()), None)


def cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        # A unit in brackets belongs to the name before it.
        return [cell.strip('"') for cell in re.findall(r"\S+(?: [(\[]\S+[)\]])?", line)]
    row = next(csv.reader([line[:_MAX_LINE]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def with_decimal_points(text: str, separator: str | None) -> str:
    """A comma that does not divide cells is a decimal comma."""
    return text if separator == "," else text.replace(",", ".")
