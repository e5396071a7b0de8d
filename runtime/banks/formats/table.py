"""Rows of cells under a header, which may have two rows, come again in another order, or be missing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from types import MappingProxyType
from typing import Any, NamedTuple

from ..columns import Columns, find_columns, is_column_name, require_columns
from .headerless import infer_columns
from .looks import is_heading, is_problem, is_question, is_value
from .record import MAX_TITLE_ROWS, Record, is_filled

_MAX_NAME = 80
_MAX_MERGED_ROWS = 100
_CLEAR_DECIMAL_COMMA = re.compile(r"-?\d[\d. ]*,(?!\d{3}\b)\d+ ?%?")
_RULE = re.compile("[-: ]+")  # under the header of a Markdown table
_UNIT_COLUMNS = ("单位", "unit", "units")


class Line(NamedTuple):
    number: int
    cells: list[Any]
    fault: str = ""
    merged: Mapping[int, Any] = MappingProxyType({})  # by column, the value of a cell that reaches down from above


def read_table(lines: Iterable[Line], named: Columns, sheet: str, separator: str) -> Iterator[Record]:
    filled = (line for line in lines if line.fault or any(map(is_filled, line.cells)))
    head = list(islice(filled, MAX_TITLE_ROWS))
    if not head:
        raise ValueError("there are no rows")
    start, places = _start(head, named)
    for line in head[:start]:
        if sum(map(is_filled, line.cells)) > 1 and any(
            is_problem(cell) and is_question(cell) for cell in _texts(line.cells)
        ):
            yield Record(f"{sheet}row {line.number}", {}, "the row stands above the header; move the header up")
    rows = _by_role(chain(head[start:], filled), places, max(len(line.cells) for line in head), named, separator)
    records = (record._replace(place=sheet + record.place) for record in _unmerged(rows))
    first = list(islice(records, MAX_TITLE_ROWS if separator == ";" else 0))
    decimal_comma = any(_CLEAR_DECIMAL_COMMA.fullmatch(str(r.cells.get("answer")).strip()) for r in first)
    for record in chain(first, records):
        yield Record(record.place, record.cells, record.fault, separator, decimal_comma)


def is_header(cells: Sequence[Any], named: Columns) -> bool:
    """Whether the row is a header or a part of one. A problem of the kind 应用题 is not."""
    if not any(isinstance(cell, str) and len(cell) <= _MAX_NAME and is_column_name(cell, named) for cell in cells):
        return [cell.upper() for cell in _texts(cells) if cell][:2] == ["A", "B"]
    return not any(is_problem(cell) and not is_column_name(cell, named) for cell in _texts(cells))


def _texts(cells: Sequence[Any]) -> tuple[str, ...]:
    return tuple("" if cell is None else str(cell).strip() for cell in cells)


def _start(head: list[Line], named: Columns) -> tuple[int, dict[str, int]]:
    """Where the titles end, and the columns if no header follows."""
    found = [find_columns(_texts(line.cells), named) if is_header(line.cells, named) else {} for line in head]
    problems = [i for i, line in enumerate(head) if any(map(is_problem, _texts(line.cells)))]
    if headers := [i for i, places in enumerate(found) if "text" in places]:
        start = next((i for i in headers if len(found[i]) > 1), headers[0])
        start = next((i for i in headers if any(i < problem < start for problem in problems)), start)
        is_upper = start and found[start - 1] and sum(map(is_filled, head[start - 1].cells)) > 1
        return start - bool(is_upper), {}
    widest = max(range(len(head)), key=lambda i: (len(found[i]), sum(map(is_filled, head[i].cells))))
    above = head[: problems[0]] if problems else head
    names = [
        line for line in above if sum(map(is_filled, line.cells)) > 1 and not any(map(is_value, _texts(line.cells)))
    ]
    if named != Columns() or not problems or (names and not any(map(is_heading, _texts(names[-1].cells)))):
        require_columns(_texts((names[-1] if names and problems else head[widest]).cells), named)
    start = next(i for i, line in enumerate(head) if i in problems or any(map(is_value, _texts(line.cells[1:]))))
    return start, infer_columns([line.cells for line in head[start:] if line.cells])


def _by_role(
    lines: Iterable[Line], places: dict[str, int], width: int, named: Columns, separator: str
) -> Iterator[tuple[Record, dict[str, Any]]]:
    """Each row's record, and by role the cells that reach down into it."""
    header: tuple[str, ...] = ()
    is_open = False  # whether the last row belonged to a header
    for number, cells, fault, merged in lines:
        text = cells[places["text"]] if places.get("text", len(cells)) < len(cells) else None
        if not (isinstance(text, str) and len(text) > _MAX_NAME) and is_header(cells, named):
            names = _texts(cells)
            own = find_columns(names, named)
            is_whole = "text" in own and (len(own) > 1 or not places or names == header)
            if is_whole or (is_open and not any(map(is_value, names))) or not places:
                header = names if not is_open or (is_whole and _is_keyed(own)) else _stacked(header, names, named)
                is_open = True
                continue
        if is_open and header:
            names = _texts(cells)
            if any(name.lower() in _UNIT_COLUMNS for name in names) and not any(map(is_problem, names)):
                header = _stacked(header, names, named)
                continue
            places, width, is_open = require_columns(header, named), len(header), False
        is_alone = width > 1 and not merged and sum(map(is_filled, cells)) == 1
        if (is_alone and is_heading("".join(_texts(cells)))) or (separator == "|" and _RULE.fullmatch("".join(cells))):
            continue
        if separator and width == 1 and any(map(is_filled, cells[1:])):
            cells = [separator.join(cells)]
        elif separator and any(map(is_filled, cells[width:])):
            fault = f"the row has {len(cells)} cells and the header {width}; quote any cell that holds {separator!r}"
        by_role = {role: cells[i] for role, i in places.items() if i < len(cells)}
        yield Record(f"row {number}", by_role, fault), {role: merged[i] for role, i in places.items() if i in merged}
    if is_open:
        require_columns(header, named)


def _is_keyed(places: Mapping[str, int]) -> bool:
    return "answer" in places


def _stacked(upper: Sequence[str], lower: Sequence[str], named: Columns) -> tuple[str, ...]:
    """A lower name is the more exact, unless it means nothing here, as 数字 under 答案."""
    own = set(find_columns(tuple(lower), named).values())
    return tuple(
        low if i in own or low.lower() in _UNIT_COLUMNS or not high else high
        for i, (high, low) in enumerate(zip_longest(upper, lower, fillvalue=""))
    )


def _unmerged(rows: Iterable[tuple[Record, dict[str, Any]]]) -> Iterator[Record]:
    """One record for a problem that takes several rows. A merged cell beside several problems belongs to each."""
    held, count = None, 0
    for record, merged in rows:
        if held and count < _MAX_MERGED_ROWS and not record.fault and _continues(held.cells, record.cells, merged):
            held, count = held._replace(cells=_joined(held.cells, record.cells)), count + 1
            continue
        if held:
            yield held
        held, count = record._replace(cells=record.cells | merged) if merged else record, 0
    if held:
        yield held


def _continues(above: dict[str, Any], cells: dict[str, Any], merged: dict[str, Any]) -> bool:
    if is_filled(cells.get("text")):
        return not merged.keys().isdisjoint(("id", "answer")) and not is_question(str(above.get("text")))
    if "text" in merged or "id" in merged:
        return True
    # A CSV file keeps no merges, but the equation above will check the answer.
    is_answer = [role for role, cell in cells.items() if is_filled(cell)] == ["answer"]
    return is_answer and is_filled(above.get("equation")) and not is_filled(above.get("answer"))


def _joined(above: dict[str, Any], cells: dict[str, Any]) -> dict[str, Any]:
    joined = dict(above)
    for role, cell in cells.items():
        if not is_filled(cell) or cell == above.get(role):
            continue
        if not is_filled(above.get(role)):
            joined[role] = cell
        elif role == "answer":  # beside a step of its own it is that step's result
            is_step = is_filled(cells.get("equation")) or is_filled(cells.get("solution"))
            joined[role] = cell if is_step else f"{above[role]}; {cell}"
        elif role != "id":
            joined[role] = f"{above[role]}\n{cell}"
    return joined
