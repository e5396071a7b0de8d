"""What is wrong with a bank, row by row, and what training would make of each row."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from ..expressions.grammar import MAX_CHARACTERS, MAX_DEPTH, MAX_NODES, MAX_QUANTITIES, MAX_TOKENS
from ..expressions.tree import Tree, walk
from ..marking.answers import agree
from ..text.reading import read
from .rows import Row
from .wording import near_duplicates

CAUSES = {
    "unreadable": "the text can't be read",
    "too_long": "the text is too long",
    "no_quantity": "the text has no quantity",
    "too_many_quantities": "the text has too many quantities",
    "no_answer": "there is no one answer, and no equation",
    "tree_too_large": "the equation is over the limits",
    "no_equation": "there is no equation",
    "bare_number": "the equation is a bare number",
    "misses_answer": "the equation misses the answer",
    "no_number_of_text": "the equation uses no number of the text",
}


class Finding(NamedTuple):
    place: str
    kind: Literal["unusable", "fault", "near-duplicate"]  # a row with a fault can still be used in part
    message: str


@dataclass
class Losses:
    """Rows by the first of `CAUSES` that holds."""

    dropped: Counter[str] = field(default_factory=Counter)
    searched: Counter[str] = field(default_factory=Counter)  # learned only if a search finds a tree for the answer


def audit(rows: Iterable[Row], losses: Losses | None = None) -> Iterator[Finding | None]:
    """Each row's findings as it is read, with a None after each row. The near-duplicates come last."""
    places, texts, losses = [], [], losses or Losses()
    for row in rows:
        cause, beyond, values = _read_text(row.text)
        if beyond:
            yield Finding(row.place, "unusable", beyond)
        yield from (Finding(row.place, "unusable" if row.answer is None else "fault", fault) for fault in row.faults)
        if oversize := _oversize(row.equation):
            yield Finding(row.place, "fault", oversize)
        if cause or row.answer is None:
            losses.dropped[cause or "no_answer"] += 1
        elif cause := _without_tree(row, values):
            losses.searched[cause] += 1
        elif oversize:
            losses.dropped["tree_too_large"] += 1
        if row.text:
            places.append(row.place)
            texts.append(row.text)
        yield None
    for index, first in enumerate(near_duplicates(texts)):
        if first != index:
            yield Finding(
                places[index],
                "near-duplicate",
                f"{'the same' if texts[index] == texts[first] else 'nearly the same'} as {places[first]}",
            )


def _read_text(text: str) -> tuple[str, str, set[Fraction]]:
    """Why it can't be trained on, as a cause and in words, and its quantities."""
    if not text:
        return "unreadable", "", set()
    length = len("".join(text.split()))
    reading = read(text) if length <= max(MAX_CHARACTERS.values()) else None
    limit = MAX_CHARACTERS["zh" if reading and reading.is_chinese else "en"]
    if reading is None or length > limit:
        cause, detail = "too_long", f": {length} characters, and the limit is {limit}"
    elif len(reading.slots) > MAX_QUANTITIES:
        cause, detail = "too_many_quantities", f": {len(reading.slots)}, and the limit is {MAX_QUANTITIES}"
    elif len(reading.pieces) > MAX_TOKENS:
        cause, detail = "too_long", f": {len(reading.pieces)} words and marks, and the limit is {MAX_TOKENS}"
    elif not reading.slots:
        cause, detail = "no_quantity", ""
    else:
        return "", "", {slot.value for slot in reading.slots}
    return cause, CAUSES[cause] + detail, set()


def _oversize(tree: Tree | None) -> str:
    if tree and (nodes := sum(1 for _ in walk(tree))) > MAX_NODES:
        return f"the equation has {nodes} nodes, and the limit is {MAX_NODES}"
    if tree and (depth := _depth(tree)) > MAX_DEPTH:
        return f"the equation is {depth} operators deep, and the limit is {MAX_DEPTH}"
    return ""


def _depth(tree: Tree) -> int:
    return 1 + max(map(_depth, tree.operands)) if tree.operator else 0


def _without_tree(row: Row, values: set[Fraction]) -> str:
    """Training also finds a quantity that the equation spells out, as 0.03 for 3 and 8/10 for 八折."""
    if row.equation is None:
        return "no_equation"
    if not row.equation.operator:
        return "bare_number"
    if not agree(row.equation.value, row.answer):
        return "misses_answer"
    used = {own for node in walk(row.equation) for own in (node.value, node.value * 100, node.value / 100)}
    return "no_number_of_text" if used.isdisjoint(values) else ""
