"""What every format's reader gives."""

from typing import Any, NamedTuple

MAX_TITLE_ROWS = 50
MAX_DOCUMENT = 256 << 20  # characters of one JSON or XML document, which is held whole


class Record(NamedTuple):
    place: str  # as the user's editor shows it: "row 7", "line 12", "item 3"
    cells: dict[str, Any]  # by role; an answer that is a tuple holds several ways to write one
    fault: str = ""
    separator: str = ""
    decimal_comma: bool = False  # the table's first rows have an answer such as 3,5
    key_fault: str = ""  # the text can be solved, but its key can't be used


def is_filled(cell: Any) -> bool:
    return cell is not None and (not isinstance(cell, str) or bool(cell.strip()))
