"""Problems whose operators are labelled with relations, in InterMWP's format."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from penjing.runtime.banks import Columns
from penjing.runtime.banks.records import read_records
from penjing.runtime.expressions.grammar import OPERATORS
from penjing.runtime.expressions.tree import Tree, operation
from penjing.runtime.marking.answers import read_answer

_COLUMNS = Columns(equation="interpretation", answer="nums")
_FORMULA = re.compile(r"([^=]+)=([^-+*/^]+)([+*])([^-+*/^]+)")


class Labelled(NamedTuple):
    text: str
    tree: Tree
    relations: list[str | None]  # of each operator, in the order of the steps; None is the catch-all


def read_names(path: Path) -> dict[str, str | None]:
    """Each id's relation. Those that differ only in the order of a sum or a product get the first one's text."""
    try:
        table, first = json.loads(path.read_bytes()), dict[Any, str]()
        return {key: first.setdefault(_unordered(text), text) if "=" in text else None for key, text in table.items()}
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is not a JSON object of ids and their relations: {error}") from None


def read_labelled(path: Path, names: Path) -> Iterator[Labelled]:
    table = read_names(names)
    try:
        for record in read_records(path, _COLUMNS, None):
            cells, relations = record.cells, list[str | None]()
            try:
                if record.fault or not isinstance(cells.get("text"), str):
                    raise ValueError(record.fault or "it has no text")
                tree = _tree(cells["equation"], str(cells["answer"]).split(), table, relations)
            except (ValueError, LookupError, TypeError, RecursionError) as error:
                raise ValueError(f"{record.place} is not labelled as InterMWP is ({error!r})") from None
            yield Labelled(cells["text"], tree, relations)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def relation_f1(found: Sequence[Iterable[str | None]], wanted: Sequence[Iterable[str | None]]) -> dict[str, float]:
    """Over each problem's set of relations, micro-averaged, with the catch-all left out."""
    ours, theirs = ({(i, name) for i, names in enumerate(side) for name in names if name} for side in (found, wanted))
    right = len(ours & theirs)
    return {
        "f1": round(2 * right / max(1, len(ours) + len(theirs)), 4),
        "precision": round(right / max(1, len(ours)), 4),
        "recall": round(right / max(1, len(theirs)), 4),
    }


def _unordered(text: str) -> Any:
    formula = _FORMULA.fullmatch(plain := "".join(text.split()))
    return (formula[1], formula[3], frozenset(formula.group(2, 4))) if formula else plain


def _tree(node: Any, numbers: list[str], table: dict[str, str | None], relations: list[str | None]) -> Tree:
    sign = node["op"]
    if sign not in OPERATORS:
        return Tree(read_answer(numbers[int(sign[1:])] if sign[:1] == "N" else sign).value)
    left, right = (_tree(node[side], numbers, table, relations) for side in ("left", "right"))
    relations.append(table[str(node["logic"])])
    return operation(sign, left, right)
