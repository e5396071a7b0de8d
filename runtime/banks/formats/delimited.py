"""CSV and TSV, and text that turns out to be neither."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator

from ..columns import Columns, find_columns
from .headerless import is_data
from .looks import is_problem
from .record import MAX_TITLE_ROWS, Record, is_filled
from .source import Source
from .table import Line, is_header, read_table
from .worksheet import read_worksheet

MAX_CELL_LINES = 100
_SEPARATORS = ",\t;|，"


def read_delimited(head: list[str], source: Source, named: Columns, is_table: bool) -> Iterator[Record]:
    """`is_table` says that the file's name calls it one."""
    heads = {s: [line.cells for line in _split(head, s)] for s in _SEPARATORS if s == "," or any(s in h for h in head)}

    def roles(separator: str) -> int:
        found = (find_columns(tuple(cells), named) for cells in heads[separator] if is_header(cells, named))
        return max((len(places) for places in found if "text" in places), default=0)

    def data(separator: str) -> int:
        return sum(map(is_data, heads[separator])) if separator != "，" else 0

    separator = max(heads, key=roles)
    if not roles(separator) or (roles(separator) == 1 and not is_table and not is_header(heads[separator][0], named)):
        separator = max(heads, key=lambda separator: (data(separator), separator == "\t"))
        problems = sum(is_problem(line.strip()) for line in head)
        if 2 * data(separator) <= problems or not data(separator):
            if named == Columns() and (problems or not is_table) and not (is_table and _is_wide(heads)):
                return read_worksheet(head, source, is_quoted=is_table)
            separator = max(heads, key="".join(head[:MAX_TITLE_ROWS]).count)
    return read_table(_split(source, separator), named, "", separator)


def _is_wide(heads: dict[str, list[list[str]]]) -> bool:
    """Whether some separator gives a row of several names or values above the problems, or a cell after each."""
    for separator, rows in heads.items():
        filled = [sum(map(is_filled, cells)) for cells in rows]
        if separator != "，" and len(rows) > 1 and filled[0] > 1 and len(set(map(len, rows))) == 1:
            return separator != "," or not is_problem(separator.join(rows[0]))
    return False


def _split(lines: Iterable[str], separator: str) -> Iterator[Line]:
    """Numbered rows. A quote that never closes spoils its own row, and not those that it would swallow."""
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while len(taken) < MAX_CELL_LINES and (line := again.popleft() if again else next(source, None)) is not None:
            taken.append(line)
            yield line

    reader, number = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True), 0
    while True:
        number += 1
        taken.clear()
        try:
            yield Line(number, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            again.extendleft(reversed(taken[1:]))
            reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
            if taken[0].count('"') % 2:
                yield Line(number, [], "a quote is never closed")
            elif len(taken[0]) > csv.field_size_limit():
                yield Line(number, [], f"the row can't be read: {error}")
            else:
                yield Line(number, next(csv.reader(taken[:1], delimiter=separator, skipinitialspace=True)))
