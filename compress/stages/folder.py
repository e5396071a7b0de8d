"""A run's folder: the record of what it trains on, and the names of its checkpoints."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from penjing.runtime.expressions.operators import BASIC
from penjing.runtime.files import replacing

from ..data.sources import Sources
from ..recipe import Recipe
from .fingerprint import fingerprint

FORMAT = 2


class _Versioned(BaseModel):
    format: int


class Record(_Versioned):
    """work/run.json: what a resumed run must share with its checkpoints. The defaults are those of format 1."""

    data: str  # a hash of the training rows as they were read, with the settings
    files: str | None = None  # the same of their files' bytes, which outlasts a change in how banks are read
    words: list[str]
    constants: list[str]
    operators: tuple[str, ...] = tuple(BASIC)
    bank_similarity: float | None = None  # by which a single bank was split; None means `data.similarity`


def identify(sources: Sources, recipe: Recipe, words: Sequence[str]) -> tuple[str, str]:
    """A record's `data` and `files`. `words` are the starting model's."""
    settings = recipe.data.model_copy(update={"bank_similarity": None}), recipe.teacher.encoder, words
    rows = sources.digest()
    return fingerprint(rows, *settings), fingerprint(sources.files_digest or rows, *settings)


@dataclass(frozen=True)
class RunFolder:
    out: Path

    @property
    def work(self) -> Path:
        return self.out / "work"

    def checkpoint(self, stage: str, *settings: Any) -> Path:
        """Named after all that went into it, so a changed recipe trains only what it changes."""
        return self.work / f"{stage}-{fingerprint(*settings)[:10]}.safetensors"

    def read(self) -> Record | None:
        """None for a new run."""
        out, path = self.out, self.work / "run.json"
        if not path.exists():
            if out.exists() and any(entry.name != "work" and not entry.name.startswith(".") for entry in out.iterdir()):
                raise ValueError(f"{out} holds files and no run to resume; choose an empty folder for --out")
            return None
        try:
            content = json.loads(path.read_bytes())
            if (version := _Versioned.model_validate(content).format) <= FORMAT:
                return Record.model_validate(content)
        except ValueError:
            raise ValueError(f"{path} is damaged, so this run can't be resumed; choose another --out") from None
        raise ValueError(f"{path} has run format {version}, and this release reads {FORMAT}; upgrade Penjing")

    def check(self, record: Record, data: str, files: str, same_data: bool) -> None:
        """A record of format 1 can't tell another bank from a better reading of its own, so the user may say which."""
        if record.data == data or record.files == files or (record.files is None and same_data):
            return
        advice = (
            ". If you changed none of them, this release reads some rows differently: resume with --same-data"
            if record.files is None
            else ""
        )
        raise ValueError(
            f"{self.out} holds a run on other data, data settings or starting model; choose another --out{advice}"
        )

    def write(self, record: Record) -> None:
        """Also clears what a killed run was writing."""
        with replacing(self.work / "run.json") as path:
            path.write_text(json.dumps(record.model_dump()))
        for leftover in [*self.out.glob(".*.partial"), *self.work.rglob(".*.partial")]:
            shutil.rmtree(leftover, ignore_errors=True)
