"""Holding out validation problems so that near-duplicates stay on one side."""

from collections import defaultdict
from collections.abc import Sequence

from penjing.runtime.banks import Row
from penjing.runtime.banks.wording import near_duplicates, wording_hash


def hold_out(rows: Sequence[Row], size: float, others: Sequence[Row], similarity: float) -> tuple[list[Row], list[Row]]:
    """Split rows into training and validation, whole groups at a time, in order of a hash of their wording.

    `size` is a count of rows, or below 1 a share. A group that reaches into `others`, which are trained on, stays.
    """
    firsts = near_duplicates([row.text for row in (*others, *rows)], similarity)[len(others) :]
    groups = defaultdict[int, list[int]](list)
    for index, first in enumerate(firsts):
        if first >= len(others):
            groups[first].append(index)
    room, held = round(size * len(rows)) if size < 1 else int(size), set[int]()
    for group in sorted(groups.values(), key=lambda group: min(wording_hash(rows[index].text) for index in group)):
        if len(held) + len(group) <= room:
            held.update(group)
    return [row for i, row in enumerate(rows) if i not in held], [rows[i] for i in sorted(held)]
