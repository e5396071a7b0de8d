"""A bank's answer cell as a value."""

import datetime
import re
from contextlib import suppress
from fractions import Fraction
from typing import Any

from ..expressions.tree import Tree
from ..marking.answers import agree, read_answer
from .formats.record import Record

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?:\d{{4}}年)?\d\d?月\d\d?日|\d{{4}}年\d\d?月|"
    rf"\d\d?[- .]+{_MONTH}(?:[- ]\d+)?|{_MONTH}[- ]\d+(?:, \d+)?|\d\d?-\d\d?月"
    r"|(?:(?:19|20)\d\d([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:19|20)\d\d)(?:[ t]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_SEVERAL = re.compile(r"[;；][^\d;；]{0,20}\d")
_DECIMAL_COMMA = re.compile(r"-?(?:\d{1,3}(?:[. \xa0\u202f]\d{3})+|\d+),\d+ ?%?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_POINTED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+")
_SPACED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:[ '’\xa0\u202f]\d{3})+(?:\.\d+)?")


class SeveralAnswers(ValueError):
    pass


def read_key(cell: Any, record: Record, equation: Tree | None) -> Fraction:
    """Raises ValueError, naming the cause. The equation settles what 1,250 and 4万 leave open."""
    if isinstance(cell, tuple):
        return _one_value(cell, record, equation)
    if (isinstance(cell, list) and cell) or (isinstance(cell, str) and _SEVERAL.search(cell)):
        raise SeveralAnswers(f"the row has several answers: {str(cell)[:40]}")
    refuse_date(cell, "the answer")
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


def _one_value(ways: tuple[Any, ...], record: Record, equation: Tree | None) -> Fraction:
    values = []
    for way in ways:
        with suppress(ValueError):
            values.append(read_key(way, record, equation))
    if not all(abs(value - values[0]) <= abs(values[0]) / 100 for value in values):  # 1/3 and 0.333 are one
        raise SeveralAnswers(f"the row has several answers: {'; '.join(map(str, ways))[:40]}")
    return values[0] if values else read_key(ways[0], record, equation)


def refuse_date(cell: Any, name: str) -> None:
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta) or (
        isinstance(cell, str) and _DATE.fullmatch(cell)
    ):
        raise ValueError(
            f"{name} is a date or time ({cell}): Excel turns 1/2 into one; format the column as text and type it again"
        )
