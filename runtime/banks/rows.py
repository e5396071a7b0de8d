"""From a record's cells to a problem, its equation and its answer."""

import re
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..expressions.tree import Tree, literal
from ..marking.answers import agree, read_answer
from .choices import choices_of, chosen, without_blank, without_choices
from .equations import reaching, read_equation
from .formats.record import Record
from .keys import SeveralAnswers, read_key, refuse_date
from .worked import join_steps, stated_answer

_SLOT = re.compile(r"number(\d{1,4})")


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
    cells = {role: cell if role == "choices" else _single(cell) for role, cell in record.cells.items()}
    name = None if cells.get("id") is None else str(cells["id"])
    try:
        text = _text(record, cells)
    except ValueError as error:
        return Row(record.place, "", faults=(str(error),), id=name)
    choices = choices_of(cells)
    text, choices = (without_blank(text), choices) if choices else without_choices(text, cells.get("answer"))
    if not labels:
        return Row(record.place, text, id=name)
    if record.key_fault:
        return Row(record.place, text, faults=(record.key_fault,), id=name)
    try:
        return Row(record.place, text, *_labels(record, cells, text, choices), name)
    except SeveralAnswers as error:
        return Row(record.place, text, faults=(str(error),), id=name)


def _labels(
    record: Record, cells: dict[str, Any], text: str, choices: dict[str, Any]
) -> tuple[Tree | None, Fraction | None, tuple[str, ...]]:
    written, worked = _key_and_working(cells)
    faults: list[str] = []
    equation = answer = None
    if written is not None:
        with suppress(ValueError):  # it is read again below, when the equation can settle what this leaves open
            answer = read_key(chosen(written, choices), record, None)
    try:
        equation = _equation(cells, text, answer)
    except ValueError as error:
        faults.append(f"the equation can't be read: {error}")
    if written is not None and (answer is None or (equation and not agree(equation.value, answer))):
        try:
            answer = read_key(chosen(written, choices), record, equation)
        except SeveralAnswers:
            raise
        except ValueError as error:
            faults.append(str(error))
    if equation is None and worked is not None:
        if written is None:
            answer = stated_answer(worked)
        equation = join_steps(worked, text, answer)
    if equation and answer is not None and "numbers" not in cells:  # runs know MAWPS by its equations as they stand
        equation = reaching(equation, answer, text, str(written), str(cells.get("equation")))
    if equation and answer is not None and not agree(equation.value, answer):
        faults.append(f"the equation {equation} gives {literal(equation.value)}, and the answer is {literal(answer)}")
    if answer is None and equation is None and not faults:
        faults.append("the row has neither an answer nor an equation")
    return equation, equation.value if equation and answer is None else answer, tuple(faults)


def _key_and_working(cells: dict[str, Any]) -> tuple[Any, str | None]:
    written, worked = cells.get("answer"), cells.get("solution")
    if isinstance(written, str) and "####" in written:  # GSM8K
        worked, _, written = written.rpartition("####")
    elif written is None and "####" in str(worked):
        worked, _, written = str(worked).rpartition("####")
    elif written is None and worked is not None and not re.search("[=＝]", str(worked)):
        stated = stated_answer(worked) if isinstance(worked, str) else None
        written, worked = worked if stated is None else stated, None
    return written, None if worked is None else str(worked)


def _single(cell: Any) -> Any:
    """MAWPS wraps values in lists. An empty cell is None."""
    cell = cell[0] if isinstance(cell, list | tuple) and len(cell) == 1 else cell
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
    refuse_date(cell, "it")
    written = _fill("\n".join(map(str, cell)) if isinstance(cell, list) else str(cell), cells)
    return read_equation(written, text, answer)
