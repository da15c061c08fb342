"""A spreadsheet's last row of totals, which would pass for data."""

import re

_WORDS = re.compile(r"(?:grand|sub)?totals?|sum|count|average|mean")


def is_summary_word(cell: str) -> bool:
    return bool(_WORDS.fullmatch(re.sub(r"[\W_]", "", cell).lower()))


def summary_row(cell: str, what: str) -> str:
    """The message that refuses the row. `what` is the kind of thing that the other rows are."""
    return (
        f"its last row, {cell[:40]!r}, looks like a summary of the others; "
        f"remove it, or move it up if it is a {what}"
    )
