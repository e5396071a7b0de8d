"""The columns of a table with no header, from what they hold."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ...marking.answers import agree, read_answer
from ..columns import LETTERS
from ..equations import read_equation
from .looks import is_arithmetic, is_problem, is_value
from .record import is_filled

_ADVICE = "add a first row that names the columns, such as question, equation, answer"


def is_data(cells: Sequence[Any]) -> bool:
    """A problem beside a number, an equation or a letter."""
    texts = [str(cell).strip() for cell in cells if is_filled(cell)]
    if len(texts) < 2 or not any(map(is_problem, texts)):
        return False
    return any(
        is_arithmetic(text) or _is_letter(text) or (is_value(text) and len(text) < 12)
        for text in (texts[0], *texts[-2:])
    )


def infer_columns(rows: Sequence[Sequence[Any]]) -> dict[str, int]:
    """Raises ValueError, naming the columns, where they could be read in two ways."""
    table = [[str(cell).strip() if is_filled(cell) else "" for cell in cells] for cells in rows]
    columns = [[row[i] if i < len(row) else "" for row in table] for i in range(min(64, max(map(len, table))))]

    def holding(test: Callable[[str], bool]) -> list[int]:
        return [i for i, cells in enumerate(columns) if 2 * sum(map(test, filter(None, cells))) > sum(map(bool, cells))]

    texts = holding(is_problem)
    if len(texts) != 1:
        texts = [i for i in texts if any(cell.endswith(("?", "？")) for cell in columns[i])]
    if len(texts) != 1:
        raise ValueError(f"there is no header, and no one column holds the problems; {_ADVICE}")
    places = {"text": texts[0]}
    sums = holding(lambda cell: is_arithmetic(cell) and not is_value(cell))
    values = [i for i in holding(lambda cell: is_value(cell) or is_arithmetic(cell)) if i not in sums]
    if values and values[0] < texts[0] and _counts(columns[values[0]]):
        places["id"] = values.pop(0)
    if not sums and len(values) == 2:  # divisions alone look like fractions
        sums = [i for i in values if all("/" in cell for cell in filter(None, columns[i]))][:1]
        values = [i for i in values if i not in sums]
    if len(sums) > 1:
        raise ValueError(f"there is no header, and column {_listed(sums)} could be the equation; {_ADVICE}")
    places |= {"equation": sums[0]} if sums else {}
    if len(letters := holding(_is_letter)) == 1 and len(values) != 1:
        return places | {"answer": letters[0]} | dict(zip(LETTERS, values, strict=False))
    agreeing = [i for i in values for own in sums if _agrees(columns[own], columns[i])]
    if agreeing or (len(values) == 1 and values[0] > texts[0]):
        return places | {"answer": (agreeing or values)[0]}
    if values and not sums:
        raise ValueError(f"there is no header, so column {_listed(values)} may or may not be the answer; {_ADVICE}")
    return places


def _is_letter(cell: str) -> bool:
    return len(cell) == 1 and cell in LETTERS


def _counts(cells: Sequence[str]) -> bool:
    numbers = [int(found[1]) for cell in cells if (found := re.fullmatch(r"(\d{1,9})[.、]?", cell))]
    return len(numbers) == len(cells) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _agrees(equations: Sequence[str], answers: Sequence[str]) -> bool:
    count = 0
    for equation, answer in zip(equations, answers, strict=True):
        with suppress(ValueError):
            count += agree(read_equation(equation, "", None).value, read_answer(answer).value)
    return 2 * count > sum(map(bool, equations))


def _listed(columns: Sequence[int]) -> str:
    return " or ".join(str(column + 1) for column in columns)
