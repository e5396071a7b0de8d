"""From a public set's own files to the banks that the shipped recipes read.

Each function takes a folder that holds only the downloads, and the folder of the sets fetched so far. It returns the
new banks by name.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .formats.xml_text import parse_xml
from .labels import Labels
from .reader import read_bank
from .wording import near_duplicates, wording_hash

Banks = dict[str, list[Any]]
WORKBOOK_VALID = 1000
_MATH23K = ("math23k/valid.jsonl", "math23k/test.json")
_CHINESE = (*_MATH23K, "workbook/valid.jsonl")
_ENGLISH = ("english/svamp_test.json", "gsm8k/test.jsonl")


def objects(path: Path) -> list[Any]:
    """An array's items, or objects one after another."""
    text, decoder, found, done = path.read_text("utf-8").strip(), json.JSONDecoder(), [], 0
    if text.startswith("["):
        return list(json.loads(text))
    while done < len(text):
        value, done = decoder.raw_decode(text, text.index("{", done))
        found.append(value)
    return found


def lines(path: Path) -> list[str]:
    return path.read_text("utf-8").rstrip("\n").split("\n")


def table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def problems(path: Path) -> list[dict[str, str]]:
    """ASDiv's, each with its attributes and its children's texts."""
    elements = parse_xml([path.read_text("utf-8-sig")]).iter("Problem")
    return [own.attrib | {child.tag: (child.text or "").strip() for child in own} for own in elements]


def math23k(downloads: Path, folder: Path) -> Banks:
    rows, valid = objects(downloads / "all.json"), {str(item["id"]) for item in objects(downloads / "ids.json")}
    return {
        "train.jsonl": [row for row in rows if row["id"] not in valid],
        "valid.jsonl": [row for row in rows if row["id"] in valid],
    }


def ape210k(downloads: Path, folder: Path) -> Banks:
    """Its validation and test files become training rows."""
    rows = objects(downloads / "valid.ape.json") + objects(downloads / "test.ape.json")
    return {"extra.jsonl": _clear_of(_texts(folder, _MATH23K), rows, "original_text")}


def workbook(downloads: Path, folder: Path) -> Banks:
    """Validation rows are near no other problem, here or in the other Chinese training sets."""
    solutions = {str(item["question_id"]): item["reasoning"] for item in objects(downloads / "solutions.jsonl")}
    labelled, unlabelled = (
        [item for item in objects(downloads / name) if isinstance(item["question"], str)]
        for name in ("train.json", "test.json")
    )
    guarded = _texts(folder, _MATH23K)
    rows = _clear_of(guarded, [{"id": str(i["id"]), "text": i["question"], "answer": i["answer"]} for i in labelled])
    others = _clear_of(guarded, [{"id": str(item["id"]), "text": item["question"]} for item in unlabelled])
    trained = _texts(folder, ("math23k/train.jsonl", "ape210k/extra.jsonl"))
    groups = near_duplicates([row["text"] for row in rows + others] + trained)
    sizes = Counter(groups)
    alone = [row for row, group in zip(rows, groups, strict=False) if sizes[group] == 1]
    valid = sorted(alone, key=lambda row: wording_hash(row["text"]))[:WORKBOOK_VALID]
    held = {row["id"] for row in valid}
    worked = (row | ({"solution": solutions[row["id"]]} if row["id"] in solutions else {}) for row in rows)
    return {
        "train.jsonl": [row for row in worked if row["id"] not in held],
        "valid.jsonl": valid,
        "unlabelled.jsonl": others,
    }


def labels(downloads: Path, folder: Path) -> Banks:
    """Nothing is downloaded: the labels ship with the package. Validation problems get none."""
    items = objects(folder / "workbook/train.jsonl") + objects(folder / "workbook/unlabelled.jsonl")
    known, texts = Labels(), [item["text"] for item in items] + _texts(folder, ["math23k/train.jsonl"])
    asked = [row for text in dict.fromkeys(texts) for row in known.questions(text)]
    return {
        "workbook.jsonl": list(map(known.labelled, items)),
        "questions.jsonl": _clear_of(_texts(folder, _CHINESE), asked),
    }


def unbiased(downloads: Path, folder: Path) -> Banks:
    rows = [
        {"text": item["Text"], "equation": _with_numbers(item["Equation"], item["Numbers"]), "answer": item["Answer"]}
        for item in table(downloads / "train.csv") + table(downloads / "dev.csv")
    ]
    return {"train.jsonl": _clear_of(_texts(folder, _CHINESE), rows)}


def cm17k(downloads: Path, folder: Path) -> Banks:
    names = {"text": "raw_text", "equation": "equation", "answer": "ans", "topic": "examination_point"}
    items = objects(downloads / "valid.json") + objects(downloads / "test.json")
    rows = [{"id": str(item["id"])} | {ours: item[theirs] for ours, theirs in names.items()} for item in items]
    return {"train.jsonl": _clear_of(_texts(folder, _CHINESE), rows)}


def gsm8k_zh(downloads: Path, folder: Path) -> Banks:
    """A translation takes the worked solution of its English question."""
    answers = {tuple(item["question"].split()): item["answer"] for item in objects(folder / "gsm8k/train.jsonl")}
    pairs = zip(lines(downloads / "train.zh"), lines(downloads / "train.en"), strict=True)
    found = _clear_of(_texts(folder, _ENGLISH), [{"zh": zh.strip(), "text": en} for zh, en in pairs])
    rows = [{"text": row["zh"], "answer": answers.get(tuple(row["text"].split()))} for row in found]
    return {"train_zh.jsonl": _clear_of(_texts(folder, _CHINESE), [row for row in rows if row["answer"]])}


def asdiv(downloads: Path, folder: Path) -> Banks:
    names = {"formula": "Formula", "answer": "Answer", "topic": "Solution-Type"}
    rows = [
        {"id": item["ID"], "text": f"{item['Body']} {item['Question']}"} | {a: item[b] for a, b in names.items()}
        for item in problems(downloads / "ASDiv.xml")
    ]
    return {"asdiv.jsonl": _clear_of(_texts(folder, _ENGLISH), rows)}


def mathcamps(downloads: Path, folder: Path) -> Banks:
    """Each problem without its follow-up questions, which don't stand alone."""
    names = {"id": "id", "text": "statement", "program": "new symbolic struct", "answer": "answer"}
    firsts = [group[0] for path in sorted(downloads.iterdir()) for group in objects(path)]
    rows = [{ours: item[theirs].strip() for ours, theirs in names.items()} for item in firsts]
    return {"mathcamps.jsonl": _clear_of(_texts(folder, _ENGLISH), rows)}


def _with_numbers(equation: str, numbers: str) -> str:
    filled = re.sub(r"n(\d+)", lambda slot: numbers.split()[int(slot[1])], equation)
    return re.sub("[ x]", "", filled).replace("_", ".")


def _texts(folder: Path, names: Iterable[str]) -> list[str]:
    return [row.text for name in names for row in read_bank(folder / name, labels=False)]


def _clear_of(guarded: list[str], rows: Sequence[Any], key: str = "text") -> list[Any]:
    """The rows that are near none of the evaluation problems."""
    groups = near_duplicates(guarded + [row[key] for row in rows])[len(guarded) :]
    return [row for row, first in zip(rows, groups, strict=True) if first >= len(guarded)]
