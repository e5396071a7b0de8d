"""Excel's .xlsx."""

import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..columns import Columns
from .record import Record
from .table import Line, read_table

_MERGE = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_CHUNK = 1 << 20


class _Damaged(ValueError):
    pass


def read_workbook(path: Path, named: Columns) -> Iterator[Record]:
    """Every sheet that holds problems."""
    import openpyxl

    with path.open("rb") as file:
        with _reading(), warnings.catch_warnings(action="ignore"):
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        skipped = {}
        for sheet in sheets:
            has_rows = False
            try:
                for record in read_table(_lines(sheet), named, f"{sheet.title} " if len(sheets) > 1 else "", ""):
                    has_rows = True
                    yield record
            except ValueError as error:
                if has_rows or isinstance(error, _Damaged):
                    raise
                skipped[sheet.title] = str(error)
        if len(skipped) == len(sheets):
            raise ValueError(next(iter(skipped.values()), "this is not a whole .xlsx workbook: it has no sheet"))
        for title, reason in skipped.items():
            if reason != "there are no rows":
                logging.getLogger("penjing").warning("%s: the sheet %r was not read: %s", path, title, reason)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # damage surfaces as whatever zipfile, zlib, expat or openpyxl meets first
        raise _Damaged(f"this is not a whole .xlsx workbook: {str(error)[:200] or type(error).__name__}") from None


def _lines(sheet: Any) -> Iterator[Line]:
    with _reading():
        starts, open_merges = _merges(sheet), dict[int, tuple[int, Any]]()
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            open_merges = {column: merge for column, merge in open_merges.items() if merge[0] >= number}
            yield Line(number, list(row), merged={column: value for column, (_, value) in open_merges.items()})
            for column, last in starts.get(number, {}).items():
                open_merges[column] = last, row[column] if column < len(row) else None


def _merges(sheet: Any) -> dict[int, dict[int, int]]:
    """By first row and column, the last row of each merged cell. A sheet that openpyxl streams doesn't list them."""
    from openpyxl.utils import column_index_from_string

    merges, tail = defaultdict[int, dict[int, int]](dict), b""
    with sheet._get_source() as source:  # noqa: SLF001
        while chunk := source.read(_CHUNK):
            for column, first, last in _MERGE.findall(tail + chunk):
                merges[int(first)][column_index_from_string(column.decode()) - 1] = int(last)
            tail = chunk[-64:]
    return merges
