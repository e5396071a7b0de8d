"""The way in: a file's path to its rows."""

from collections.abc import Iterator
from pathlib import Path

from .columns import Columns
from .records import read_records
from .rows import Row, to_row


def read_bank(
    path: Path, columns: Columns | None = None, encoding: str | None = None, labels: bool = True
) -> Iterator[Row]:
    """One Row for each row of the file that isn't blank, in order, as they are read.

    A bad row carries its faults. A file that can't be read at all raises ValueError or OSError.
    """
    try:
        for record in read_records(path, columns or Columns(), encoding):
            yield to_row(record, labels)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
