"""From a record's cells to a problem, its equation and its answer."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..expressions.tree import Tree, literal
from ..marking.answers import agree, read_answer
from .equations import reaching, read_equation
from .records import Record
from .worked import join_steps

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?:\d{{4}}年)?\d\d?月\d\d?日|\d{{4}}年\d\d?月|"
    rf"\d\d?[- .]+{_MONTH}(?:[- ]\d+)?|{_MONTH}[- ]\d+(?:, \d+)?|\d\d?-\d\d?月"
    r"|(?:(?:19|20)\d\d([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:19|20)\d\d)(?:[ t]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_SEVERAL = re.compile(r"[;；][^\d;；]{0,20}\d")
_SLOT = re.compile(r"number(\d+)")
_DECIMAL_COMMA = re.compile(r"-?(?:\d{1,3}(?:[. \xa0\u202f]\d{3})+|\d+),\d+ ?%?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_POINTED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+")
_SPACED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:[ '’\xa0\u202f]\d{3})+(?:\.\d+)?")


@dataclass(frozen=True, slots=True)
class Row:
    """`text` is empty if the row could not be read. `answer` is the equation's value where the bank gives none."""

    place: str
    text: str
    equation: Tree | None = None
    answer: Fraction | None = None
    faults: tuple[str, ...] = ()
    id: str | None = None


def to_row(record: Record, labels: bool) -> Row:
    """Without `labels`, only the text is read."""
    cells = {role: _single(cell) for role, cell in record.cells.items()}
    name = None if cells.get("id") is None else str(cells["id"])
    try:
        text = _text(record, cells)
    except ValueError as error:
        return Row(record.place, "", faults=(str(error),), id=name)
    if not labels:
        return Row(record.place, text, id=name)
    faults: list[str] = []
    written, worked = cells.get("answer"), cells.get("solution")
    if isinstance(written, str) and "####" in written:  # GSM8K
        worked, _, written = written.rpartition("####")
    elif written is None and worked is not None and "=" not in str(worked):
        written, worked = worked, None
    elif written is None and "####" in str(worked):
        worked, _, written = str(worked).rpartition("####")
    if (isinstance(written, list) and written) or (isinstance(written, str) and _SEVERAL.search(written)):
        return Row(record.place, text, faults=(f"the row has several answers: {str(written)[:40]}",), id=name)
    equation = answer = None
    with suppress(ValueError):  # the equation settles what this leaves open
        answer = None if written is None else _answer(written, record, None)
    try:
        equation = _equation(cells, text, answer)
    except ValueError as error:
        faults.append(f"the equation can't be read: {error}")
    try:
        if written is not None and (answer is None or (equation and not agree(equation.value, answer))):
            answer = _answer(written, record, equation)
    except ValueError as error:
        faults.append(str(error))
    if equation is None and worked is not None:
        equation = join_steps(str(worked), text, answer)
    if equation and answer is not None and "numbers" not in cells:  # runs know MAWPS by its equations as they stand
        equation = reaching(equation, answer, text)
    if equation and answer is not None and not agree(equation.value, answer):
        faults.append(f"the equation {equation} gives {literal(equation.value)}, and the answer is {literal(answer)}")
    if answer is None and equation is None and not faults:
        faults.append("the row has neither an answer nor an equation")
    return Row(
        record.place, text, equation, equation.value if equation and answer is None else answer, tuple(faults), name
    )


def _single(cell: Any) -> Any:
    """MAWPS wraps values in lists. An empty cell is None."""
    cell = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
    return (cell.strip() or None) if isinstance(cell, str) else cell


def _text(record: Record, cells: dict[str, Any]) -> str:
    text, body = cells.get("text"), cells.get("body")
    if record.fault or not isinstance(text, str):
        raise ValueError(
            record.fault or ("the text is empty" if text is None else f"the text is not text: {str(text)[:30]}")
        )
    if "\ufffd" in text:
        raise ValueError(
            "the text has bytes that the file's encoding doesn't allow; name the right one with --encoding"
        )
    if isinstance(body, str) and not text.startswith(body):
        text = f"{body}{',' if body[-1].isalnum() else ''} {text}"
    return _fill(text, cells)


def _fill(text: str, cells: dict[str, Any]) -> str:
    """Put the numbers into slots such as number0."""
    if cells.get("numbers") is None:
        return text
    numbers = cells["numbers"] if isinstance(cells["numbers"], list) else str(cells["numbers"]).split()
    try:
        return _SLOT.sub(lambda slot: literal(read_answer(numbers[int(slot[1])]).value).strip("()"), text)
    except IndexError:
        raise ValueError(f"there are more slots than the {len(numbers)} numbers") from None


def _equation(cells: dict[str, Any], text: str, answer: Fraction | None) -> Tree | None:
    cell = cells.get("equation")
    if cell is None:
        return None
    _refuse_date(cell, "it")
    written = _fill("\n".join(map(str, cell)) if isinstance(cell, list) else str(cell), cells)
    return read_equation(written, text, answer)


def _answer(cell: Any, record: Record, equation: Tree | None) -> Fraction:
    _refuse_date(cell, "the answer")
    if isinstance(cell, str):
        cell = cell.strip().removeprefix("'")  # what keeps 1/2 from becoming a date
        cell = re.sub(r"(?<=\d)_(?=\d{1,9}/\d)", "又", cell)
        if _SPACED_THOUSANDS.fullmatch(cell):
            cell = re.sub(r"[^-\d.]", "", cell)
        elif _POINTED_THOUSANDS.fullmatch(cell):
            whole = cell.replace(".", "")
            if cell.count(".") > 1 or (agree(equation.value, Fraction(whole)) if equation else record.decimal_comma):
                cell = whole
        elif _DECIMAL_COMMA.fullmatch(cell):
            as_decimal = re.sub(r"[^-\d,%]", "", cell).replace(",", ".")
            is_decimal = agree(equation.value, read_answer(as_decimal).value) if equation else record.decimal_comma
            if is_decimal or not _THOUSANDS.fullmatch(cell):
                cell = as_decimal
            elif record.separator == ";" and equation is None:
                raise ValueError(
                    f"the answer {cell} may be {as_decimal} or {cell.replace(',', '')}; write it as one of those"
                )
    try:
        written = read_answer(cell)
    except ValueError as error:
        raise ValueError(f"the answer can't be read: {error}") from None
    scaled = written.value * written.scale
    return scaled if equation and agree(equation.value, scaled) else written.value


def _refuse_date(cell: Any, name: str) -> None:
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta) or (
        isinstance(cell, str) and _DATE.fullmatch(cell)
    ):
        raise ValueError(
            f"{name} is a date or time ({cell}): Excel turns 1/2 into one; format the column as text and type it again"
        )
