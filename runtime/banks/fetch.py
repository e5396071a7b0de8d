"""Downloading the public data sets from pinned commits, into the layout that the shipped recipes read."""

import hashlib
import json
import logging
import shutil
import tempfile
import urllib.request
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple

from ..files import replacing
from .reader import read_bank
from .wording import near_duplicates

GITHUB = "https://raw.githubusercontent.com"
_MATH23K = "SumbeeLei/Math_EN/78156d60a362c2530a912e4e5034caca926eee0b/data"
_APE = "Chenny0808/ape210k/52c52ebb517fdcd3dc69e908cc45f8bb0a121094/data"
_SVAMP = "arkilpatel/SVAMP/689d7ccac74b9983a2ac7cc3b264f441b99e7c53"
_GSM8K = "openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data"
_INTERMWP = "yangzhch6/InterMWP/b57dc6b89c735b1fb542704946540dc15af343b3/data"
_MAX_BYTES = 256 << 20
log = logging.getLogger("penjing")


class Remote(NamedTuple):
    """A file, and what it must be: a git blob, or a bank of so many rows whose texts have this digest."""

    address: str
    blob: str = ""
    rows: int = 0
    texts: str = ""


SETS = {
    "math23k": {
        "all.json": Remote(f"{_MATH23K}/math23k_train.json", "c75bed56d6ecf206b779b6083bd0e41150722efe"),
        "test.json": Remote(f"{_MATH23K}/math23k_test.json", "444e4774ad21a232aa6b3c96d90f66853a4c0816"),
        "ids.json": Remote(f"{_MATH23K}/valid23k_processed.json", rows=1000),
    },
    "ape210k": {name: Remote(f"{_APE}/{name}", rows=5000) for name in ("valid.ape.json", "test.ape.json")},
    "relations": {
        "train.jsonl": Remote(f"{_INTERMWP}/valid.json", rows=1000, texts="a13b832a0656c130"),
        "test.jsonl": Remote(f"{_INTERMWP}/test.json", rows=1000, texts="369b24fdee27effc"),
        "logic.json": Remote(f"{_INTERMWP}/logic.json", rows=1),
    },
    "english": {
        "svamp_test.json": Remote(f"{_SVAMP}/SVAMP.json", rows=1000, texts="efebf85c9ee8bb0f"),
        "mawps_asdiv_train.csv": Remote(f"{_SVAMP}/data/mawps-asdiv-a_svamp/train.csv", rows=3138),
    },
    "gsm8k": {
        "train.jsonl": Remote(f"{_GSM8K}/train.jsonl", rows=7473, texts="cacf442f680e1f8a"),
        "test.jsonl": Remote(f"{_GSM8K}/test.jsonl", rows=1319, texts="45f6db7cc91193ba"),
    },
}


def fetch(name: str, folder: Path, mirror: str = GITHUB) -> list[Path]:
    """Nothing is written until every file of the set has passed its check."""
    if name == "ape210k" and not (folder / "math23k" / "valid.jsonl").is_file():
        fetch("math23k", folder, mirror)
    with tempfile.TemporaryDirectory() as temporary:
        staging = Path(temporary)
        for file, remote in SETS[name].items():
            _download(f"{mirror.rstrip('/')}/{remote.address}", staging / file)
            _check(staging / file, remote)
        if name == "math23k":
            _split_math23k(staging)
        elif name == "ape210k":
            _join_ape210k(staging, folder / "math23k")
        for path in sorted(staging.iterdir()):
            with replacing(folder / name / path.name) as fresh:
                shutil.copyfile(path, fresh)
        return [folder / name / path.name for path in sorted(staging.iterdir())]


def texts_digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


def _download(address: str, path: Path) -> None:
    log.info("downloading %s", address)
    try:
        with urllib.request.urlopen(address, timeout=60) as response:
            content = response.read(_MAX_BYTES + 1)
    except (OSError, HTTPException, ValueError) as error:
        raise OSError(f"can't download {address}: {error}") from None
    if len(content) > _MAX_BYTES:
        raise ValueError(f"{address} is over {_MAX_BYTES >> 20} MB, so it is not the pinned file")
    path.write_bytes(content)


def _check(path: Path, remote: Remote) -> None:
    if remote.blob:
        content = path.read_bytes()
        is_pinned = (
            hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest() == remote.blob
        )
    else:
        try:
            texts = (
                [row.text for row in read_bank(path, labels=False)]
                if remote.texts or path.suffix == ".csv"
                else _objects(path)
            )
        except ValueError:
            texts = []
        is_pinned = len(texts) == remote.rows and (not remote.texts or texts_digest(texts) == remote.texts)
    if not is_pinned:
        raise ValueError(f"{remote.address} is not the pinned file: its checksum or number of rows differs")


def _objects(path: Path) -> list[Any]:
    """An array's items, or objects one after another."""
    text, decoder, found, done = path.read_text("utf-8").strip(), json.JSONDecoder(), [], 0
    if text.startswith("["):
        return list(json.loads(text))
    while done < len(text):
        value, done = decoder.raw_decode(text, text.index("{", done))
        found.append(value)
    return found


def _write(path: Path, objects: Iterable[Any]) -> None:
    path.write_text("".join(json.dumps(item, ensure_ascii=False) + "\n" for item in objects), encoding="utf-8")


def _split_math23k(staging: Path) -> None:
    rows, valid = _objects(staging / "all.json"), {str(item["id"]) for item in _objects(staging / "ids.json")}
    _write(staging / "train.jsonl", (row for row in rows if row["id"] not in valid))
    _write(staging / "valid.jsonl", (row for row in rows if row["id"] in valid))
    (staging / "all.json").unlink()
    (staging / "ids.json").unlink()


def _join_ape210k(staging: Path, math23k: Path) -> None:
    """Its validation and test files become training rows, less those near Math23K's validation and test problems."""
    paths = [staging / name for name in SETS["ape210k"]]
    rows = [row for path in paths for row in _objects(path)]
    guarded = [row.text for name in ("valid.jsonl", "test.json") for row in read_bank(math23k / name, labels=False)]
    groups = near_duplicates(guarded + [row["original_text"] for row in rows])[len(guarded) :]
    _write(staging / "extra.jsonl", (row for row, first in zip(rows, groups, strict=True) if first >= len(guarded)))
    for path in paths:
        path.unlink()
