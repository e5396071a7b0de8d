"""Downloading the public data sets from pinned commits, into the layout that the shipped recipes read."""

import csv
import hashlib
import json
import logging
import shutil
import tempfile
import urllib.request
from collections.abc import Callable, Iterable
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple

from ..files import replacing
from . import layouts
from .reader import read_bank

GITHUB = "https://raw.githubusercontent.com"
_MATH23K = "SumbeeLei/Math_EN/78156d60a362c2530a912e4e5034caca926eee0b/data"
_APE = "Chenny0808/ape210k/52c52ebb517fdcd3dc69e908cc45f8bb0a121094/data"
_SVAMP = "arkilpatel/SVAMP/689d7ccac74b9983a2ac7cc3b264f441b99e7c53"
_GSM8K = "openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data"
_INTERMWP = "yangzhch6/InterMWP/b57dc6b89c735b1fb542704946540dc15af343b3/data"
_WORKBOOK = "AI-FDU/Math_Solver/1328ee371a89dc28154c226d16278cfb004a2d1b"
_SOLUTIONS = "Qiuscraft/Math_Solver/20f3aff62ce03231308fdd3ff36822e611d10c28/data_improver"
_UNBIASED = "the-jb/athena-math/31a10b52eb461a88cc320d96a52c814f1de72534/data/umwp"
_CM17K = "QinJinghui/NS-Solver/e3a8dd9bbbbba3f51e5bca8f19db33902d577526/dataset/cm17k"
_QALIGN = "NJUNLP/QAlign/a65ee63836e41896466a1b81834d8db0deaf4324/data/gsmtrans/gsm8kinstruct_question/zh-en"
_ASDIV = "chaochun/nlu-asdiv-dataset/883f90a9a65bf00304ba8f37423910fe743abc47/dataset"
_MATHCAMPS = "gpoesia/mathcamps/46593eb08001e0aa084a0a839195ce0a4615a45b/problems/v1"
_STANDARDS = (  # those that are stories with one number for an answer
    "K.OA.A.4 K.OA.A.5 1.OA.A.1 1.OA.A.2 2.MD.B.5 2.MD.C.8 2.NBT.B.5 2.NBT.B.6 2.NBT.B.7 2.OA.A.1 3.MD.D.8-polygon "
    "3.MD.D.8-quadrilateral 3.MD.D.8-triangle 3.NBT.A.2 3.OA.A.3 3.OA.D.8 4.MD.A.2-decimal 4.MD.A.2-fraction 4.MD.A.3 "
    "4.NBT.B.4 4.NBT.B.5 4.NBT.B.6 4.OA.A.3 5.NBT.B.5 5.NBT.B.6 5.NBT.B.7 5.NF.A.1 5.NF.A.2 5.NF.B.4 6.NS.B.2 6.NS.B.3"
)
_MAX_BYTES = 256 << 20
log = logging.getLogger("penjing")


class Remote(NamedTuple):
    """A file, and what it must be: a git blob, or a bank of so many rows whose texts have this digest."""

    address: str
    blob: str = ""
    rows: int = 0
    texts: str = ""
    least: int = 0  # rows, where their exact number is not known


class Layout(NamedTuple):
    """How a set's downloads become banks."""

    convert: Callable[[Path, Path], layouts.Banks] | None = None
    needs: tuple[str, ...] = ()  # sets whose problems it must stay clear of, or draws on
    folder: str = ""  # if not the set's name
    kept: tuple[str, ...] = ()  # downloads that stay beside what `convert` gives


SETS: dict[str, dict[str, Remote]] = {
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
    "workbook": {
        "train.json": Remote(f"{_WORKBOOK}/train.json", least=10_151),
        "test.json": Remote(f"{_WORKBOOK}/test.json", least=7622),
        "solutions.jsonl": Remote(f"{_SOLUTIONS}/correct_answers.jsonl", least=6000),
    },
    "labels": {},
    "unbiased": {
        "train.csv": Remote(f"{_UNBIASED}/train.csv", least=2000),
        "dev.csv": Remote(f"{_UNBIASED}/dev.csv", least=100),
    },
    "cm17k": {name: Remote(f"{_CM17K}/{name}", least=1500) for name in ("valid.json", "test.json")},
    "gsm8k-zh": {name: Remote(f"{_QALIGN}/{name}", least=7362) for name in ("train.zh", "train.en")},
    "asdiv": {"ASDiv.xml": Remote(f"{_ASDIV}/ASDiv.xml", rows=2305)},
    "mathcamps": {f"{name}.json": Remote(f"{_MATHCAMPS}/{name}.json", least=98) for name in _STANDARDS.split()},
}
_LAYOUTS = {
    "math23k": Layout(layouts.math23k, kept=("test.json",)),
    "ape210k": Layout(layouts.ape210k, ("math23k",)),
    "workbook": Layout(layouts.workbook, ("math23k", "ape210k")),
    "labels": Layout(layouts.labels, ("math23k", "workbook")),
    "unbiased": Layout(layouts.unbiased, ("math23k", "workbook")),
    "cm17k": Layout(layouts.cm17k, ("math23k", "workbook")),
    "gsm8k-zh": Layout(layouts.gsm8k_zh, ("math23k", "workbook", "english", "gsm8k"), "gsm8k"),
    "asdiv": Layout(layouts.asdiv, ("english", "gsm8k"), "english"),
    "mathcamps": Layout(layouts.mathcamps, ("english", "gsm8k"), "english"),
}
_SIGNS = {  # a file that is there once the set is
    "math23k": "valid.jsonl",
    "ape210k": "extra.jsonl",
    "workbook": "valid.jsonl",
    "english": "svamp_test.json",
    "gsm8k": "test.jsonl",
}
_READERS: dict[str, Callable[[Path], list[Any]]] = {
    ".csv": layouts.table,
    ".xml": layouts.problems,
    ".zh": layouts.lines,
    ".en": layouts.lines,
}


def fetch(name: str, folder: Path, mirror: str = GITHUB) -> list[Path]:
    """Nothing is written until every file of the set has passed its check."""
    layout = _LAYOUTS.get(name, Layout(kept=tuple(SETS[name])))
    for needed in layout.needs:
        if not (folder / needed / _SIGNS[needed]).is_file():
            fetch(needed, folder, mirror)
    with tempfile.TemporaryDirectory() as temporary:
        staging, target = Path(temporary), folder / (layout.folder or name)
        for file, remote in SETS[name].items():
            _download(f"{mirror.rstrip('/')}/{remote.address}", staging / file)
            _check(staging / file, remote)
        try:
            banks = layout.convert(staging, folder) if layout.convert else {}
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"the files of {name} are not laid out as the pinned ones are: {error!r}") from None
        for file, rows in banks.items():
            _write(staging / file, rows)
        for file in (files := sorted([*layout.kept, *banks])):
            with replacing(target / file) as fresh:
                shutil.copyfile(staging / file, fresh)
        return [target / file for file in files]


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
                if remote.texts
                else _READERS.get(path.suffix, layouts.objects)(path)
            )
        except (ValueError, csv.Error):
            texts = []
        is_counted = len(texts) >= remote.least if remote.least else len(texts) == remote.rows
        is_pinned = is_counted and (not remote.texts or texts_digest(texts) == remote.texts)
    if not is_pinned:
        raise ValueError(f"{remote.address} is not the pinned file: its checksum or number of rows differs")


def _write(path: Path, objects: Iterable[Any]) -> None:
    path.write_text("".join(json.dumps(item, ensure_ascii=False) + "\n" for item in objects), encoding="utf-8")
