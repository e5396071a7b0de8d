"""What is wrong with a bank, row by row."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ..expressions.grammar import MAX_CHARACTERS, MAX_NODES, MAX_QUANTITIES
from ..expressions.tree import walk
from ..text.reading import read
from .rows import Row
from .wording import near_duplicates


class Finding(NamedTuple):
    place: str
    kind: Literal["unusable", "fault", "near-duplicate"]  # a row with a fault can still be used in part
    message: str


def audit(rows: Iterable[Row]) -> Iterator[Finding | None]:
    """Each row's findings as it is read, with a None after each row. The near-duplicates come last."""
    places, texts = [], []
    for row in rows:
        beyond = _beyond_limits(row) if row.text else ""
        if beyond:
            yield Finding(row.place, "unusable", beyond)
        yield from (Finding(row.place, "unusable" if row.answer is None else "fault", fault) for fault in row.faults)
        if row.equation and (nodes := sum(1 for _ in walk(row.equation))) > MAX_NODES:
            yield Finding(row.place, "fault", f"the equation has {nodes} nodes, and the limit is {MAX_NODES}")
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


def _beyond_limits(row: Row) -> str:
    length = len("".join(row.text.split()))
    reading = read(row.text) if length <= max(MAX_CHARACTERS.values()) else None
    limit = MAX_CHARACTERS["zh" if reading and reading.is_chinese else "en"]
    if reading is None or length > limit:
        return f"the text is too long: {length} characters, and the limit is {limit}"
    if len(reading.slots) > MAX_QUANTITIES:
        return f"the text has too many quantities: {len(reading.slots)}, and the limit is {MAX_QUANTITIES}"
    return "" if reading.slots else "the text has no quantity"
