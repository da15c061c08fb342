"""The labels file that cuts a DVS-Gesture recording into gestures."""

import math
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from snncore.errors import InputError
from snncore.events.formats import table
from snncore.events.formats.names import plain, unit_us
from snncore.events.formats.stream import blamed_on
from snncore.events.limits import MAX_TIME_US
from snncore.files import AnyPath
from snncore.totals import is_summary_word, summary_row

_COLUMNS = (
    re.compile(r"(?:class|label)()"),
    re.compile(r"start(?:_?time)?(?:_(.+))?"),
    re.compile(r"(?:end|stop)(?:_?time)?(?:_(.+))?"),
)
_HEADER = "class,startTime_usec,endTime_usec"
_SHORTEST_GUESSED_US = 10_000


class Span(NamedTuple):
    """A labelled stretch of a recording, for `events.between(span.start_us, span.end_us)`."""

    label: str
    start_us: int
    end_us: int


class _Column(NamedTuple):
    position: int
    unit_us: float
    names_unit: bool


def labelled_spans(path: AnyPath) -> list[Span] | None:
    """The spans in `NAME_labels.csv` beside the recording `NAME.*`, or None if it has none.

    Labels stay text, as the file spells them, except that a whole number such as `3.0` is `3`.
    """
    stem = Path(path).stem
    names = (f"{stem}_{word}.{end}" for word in ("labels", "LABELS") for end in ("csv", "CSV"))
    labels = next(filter(Path.is_file, map(Path(path).with_name, names)), None)
    if labels is None:
        return None
    with blamed_on(labels), labels.open("rb") as file, table.as_text(file) as text:
        lines = enumerate(iter(lambda: table.read_line(text), ""), start=1)
        for _, line in lines:
            separator = table.separator_of(line)
            if columns := _find_columns(table.cells(line, separator)):
                rows = ((number, table.cells(line, separator)) for number, line in lines)
                spans = [_span(row, number, columns, separator) for number, row in rows if any(row)]
                if not spans:
                    raise InputError("has no rows: add some, or move it out with its recording")
                _check_no_total(spans[:-1], spans[-1])
                _check_guessed_unit(spans, columns)
                return spans
        raise InputError(f"has no header: start it with the line {_HEADER}")


def _find_columns(names: list[str]) -> list[_Column] | None:
    columns = []
    for pattern in _COLUMNS:
        matches = enumerate(pattern.fullmatch(plain(name)) for name in names)
        found = [(position, match[1]) for position, match in matches if match]
        if len(found) != 1:
            return None
        [(position, word)] = found
        if (unit := unit_us(word or "us")) is None:
            raise InputError(f"the unit {word!r} is not known: use s, ms, usec or ns")
        columns.append(_Column(position, unit, bool(word)))
    return columns


def _check_no_total(others: list[Span], last: Span) -> None:
    """A spreadsheet's total is known by its word, or in any language by its sums."""
    if any(span.label == last.label for span in others):
        return
    sums = sum(span.start_us for span in others), sum(span.end_us for span in others)
    if (others and is_summary_word(last.label)) or (len(others) > 1 and last[1:] == sums):
        raise InputError(summary_row(last.label, "span"))


def _check_guessed_unit(spans: list[Span], columns: list[_Column]) -> None:
    """Whole seconds or milliseconds look like microseconds, but for the length of the spans."""
    _, start, end = columns
    if start.names_unit != end.names_unit and start.unit_us != end.unit_us:
        raise InputError("names the unit of only one of start and end: name that of both")
    longest_us = max(span.end_us - span.start_us for span in spans)
    if not (start.names_unit or end.names_unit) and longest_us < _SHORTEST_GUESSED_US:
        raise InputError(
            f"names no unit, and its longest span would last {longest_us} microseconds: "
            "call the columns start_s and end_s, or end their names in _ms or _us"
        )


def _span(row: list[str], number: int, columns: list[_Column], separator: str | None) -> Span:
    label, start, end = (row[c.position] if c.position < len(row) else "" for c in columns)
    if not label or "\ufffd" in label:
        raise InputError(f"line {number} has no label in UTF-8: add one, or save it as UTF-8")
    start_us, end_us = (
        _microseconds(table.with_decimal_points(cell, separator), column.unit_us, number)
        for cell, column in zip((start, end), columns[1:], strict=True)
    )
    if end_us <= start_us:
        raise InputError(f"line {number} ends at {end}, not after its start at {start}: correct it")
    label = unicodedata.normalize("NFC", label)
    return Span(re.sub(r"^(\d+)[.,]0+$", r"\1", label), start_us, end_us)


def _microseconds(cell: str, unit: float, number: int) -> int:
    try:
        value = float(cell)
    except ValueError:
        value = math.nan
    if not abs(scaled := value * unit) <= MAX_TIME_US:
        raise InputError(f"line {number} has {cell[:40]!r} for a time: write a plain number")
    if unit == 1 and (not value.is_integer() or table.GROUPED_DIGITS.fullmatch(cell)):
        raise InputError(
            f"line {number} has the time {cell}, which is not plain microseconds: remove any "
            "thousands separator, or call the columns start_s and end_s if they are in seconds"
        )
    return round(scaled)
