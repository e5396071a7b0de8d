"""Gathering a run's training and validation rows."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from penjing.runtime.banks import Columns, Row, read_bank
from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.banks.wording import wording_hash

from ..recipe import Data
from .splits import hold_out

_HOLDOUT = 0.1  # of a bank, where nothing else is there to validate on
log = logging.getLogger("penjing")


@dataclass(frozen=True)
class Banks:
    """Where the rows are, as the command line gives it."""

    data: Path | None
    valid: Sequence[Path] = ()
    columns: Columns | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Sources:
    train: dict[str, list[Row]]
    valid: dict[str, list[Row]]
    credit: str
    repeat: dict[str, int]
    folder: Path | None  # of the recipe's own files, if they were used

    @property
    def rows(self) -> list[Row]:
        return [row for name, rows in self.train.items() for row in rows * self.repeat.get(name, 1)]

    def digest(self) -> str:
        """Changes when the training problems do."""
        content = "\n".join(f"{row.text}\0{row.equation}\0{row.answer}" for row in self.rows)
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()


def gather_sources(banks: Banks, settings: Data) -> Sources:
    """A folder holds the recipe's own files. A single bank takes their place, and a tenth of it is held out."""

    def read(path: Path) -> list[Row]:
        rows = list(read_bank(path, banks.columns, banks.encoding))
        if faulty := sum(bool(row.faults) for row in rows):
            log.warning("%s: %d of %d rows have faults; `penjing data check` lists them", path, faulty, len(rows))
        return rows

    valid, credit, holdout = {}, "", {}
    if banks.data is None:
        if not settings.samples:
            raise ValueError("this recipe needs a bank: give --data")
        train, credit = (
            {"samples": sample_rows("zh", settings.samples)},
            "Model-written samples that ship with Penjing.",
        )
    elif not banks.data.is_dir():
        train = {banks.data.name: read(banks.data)}
    elif not settings.train:
        raise ValueError(f"{banks.data} is a folder, and the recipe names no files in it; give --data a bank's file")
    elif missing := [name for name in settings.train + settings.valid if not (banks.data / name).is_file()]:
        raise ValueError(f"{banks.data} has no {missing[0]}; `penjing data fetch` downloads the public sets")
    else:
        train, valid = ({name: read(banks.data / name) for name in names} for names in (settings.train, settings.valid))
        credit, holdout = settings.credit, settings.holdout
    if not valid and not holdout:
        holdout = dict.fromkeys(train, _HOLDOUT)
    for name, size in holdout.items():
        others = [row for other, rows in train.items() if other != name for row in rows]
        # The samples are all near-duplicates of each other, so they can be told apart only by their wording.
        train[name], valid[f"{name} (held out)"] = hold_out(
            train[name], size, others, settings.similarity if banks.data else 1
        )
    valid |= {str(path): read(path) for path in banks.valid}
    valid = {name: _first(rows, settings.valid_limit) for name, rows in valid.items() if rows}
    if not any(row.answer is not None for rows in valid.values() for row in rows):
        raise ValueError(
            "no problem is left to validate on: the bank is too small or too uniform; add a bank with --valid"
        )
    total = sum(map(len, train.values()))
    limits = {
        name: settings.limit and round(settings.limit * len(rows) / max(1, total)) for name, rows in train.items()
    }
    train = {name: _first(rows, limits[name]) for name, rows in train.items()}
    return Sources(train, valid, credit, settings.repeat, banks.data if banks.data and banks.data.is_dir() else None)


def _first(rows: list[Row], limit: int | None) -> list[Row]:
    """A fixed subset, by the hash of the wording."""
    return rows if limit is None or limit >= len(rows) else sorted(rows, key=lambda row: wording_hash(row.text))[:limit]
