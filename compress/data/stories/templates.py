"""Read the templates from the TOML files in `zh/`.

A topic file gives its `kind`, its `share` of all stories and a table for each template, with these keys:

let   Numbers and constraints, such as `b=3..9; a=b*4..9; a>20`. A mark before `=` gives the form: `.` decimal,
      `%` percent, `/` fraction, `@` time of day in minutes, `#` time of day in hours. Others must be whole.
cast  Words, such as `TU=鸡蛋/个 月饼/块; X,Y=@fruit`. A row fills a group of letters, and groups that share a list
      get different rows. `@name` is a list in `words.toml`, which also holds the default cast.
say   A fact a line, none implied by the others. Marks before it: `~` may trade places with its `~` neighbours, `?` may
      be left out unless needed, `!` is told only if all its numbers are needed (so such facts may conflict),
      `+` may be echoed about the bystander D (for A, B, C) or W (for X, Y, Z).
      A fact is left out when the question states its numbers.
ask   A question a line: `wording = equation`, then any constraints, each after a `;`.
drop  True if leaving out a needed fact makes any question unanswerable that does not ask for a total or a balance.

In a wording a small letter is a number, a capital a word, `_` "how many", `[a|b]` a choice and `<name>` a phrase.
"""

import re
import tomllib
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .formulas import Formula, compile_formula
from .numerals import Sampler
from .wording import Wording, parse_wording

FOLDER = Path(__file__).parent / "zh"
Cast = list[tuple[list[str], list[list[str]]]]


@dataclass(frozen=True)
class Fact:
    wording: Wording
    marks: str


@dataclass(frozen=True)
class Question:
    wording: Wording
    equation: str
    """A format string over the variables."""
    needs: frozenset[str]
    constants: frozenset[float]
    answer: Formula
    constraints: tuple[Formula, ...]


@dataclass(frozen=True)
class Template:
    name: str
    kind: str
    weight: float
    held_out: bool
    droppable: bool
    sampler: Sampler
    cast: Cast
    facts: list[Fact]
    questions: list[Question]


@dataclass(frozen=True)
class Aside:
    """An irrelevant sentence, unfit for a story that matches `clash`."""

    wording: Wording
    sampler: Sampler
    clash: re.Pattern[str]


@dataclass(frozen=True)
class Library:
    templates: list[Template]
    asides: list[Aside]
    openers: list[Aside]


@cache
def load_library() -> Library:
    files = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(FOLDER.glob("*.toml"))}
    words, noise = files.pop("words"), files.pop("asides")
    templates = [template for topic, table in files.items() for template in _read_topic(topic, table, words)]
    asides, openers = ([_read_aside(line, words) for line in _lines(noise[key])] for key in ("asides", "openers"))
    return Library(templates, asides, openers)


def _lines(source: str) -> list[str]:
    return source.strip().splitlines()


def _read_topic(topic: str, table: dict[str, Any], words: dict[str, Any]) -> list[Template]:
    kind, share = table.pop("kind"), table.pop("share")
    hashes = {name: zlib.crc32(f"{topic}.{name}".encode()) for name in table}
    held = {name for name in table if hashes[name] % 10 == 0} or {min(table, key=hashes.__getitem__)}
    sizes = {name: len(_lines(entry["ask"])) ** 0.6 for name, entry in table.items()}
    return [
        Template(
            name=f"{topic}.{name}",
            kind=kind,
            weight=share * sizes[name] / sum(sizes[other] for other in table if (other in held) == (name in held)),
            held_out=name in held and len(held) < len(table),
            droppable=entry.get("drop", False),
            sampler=Sampler.parse(entry["let"]),
            cast=_read_cast(f"{words['cast']};{entry.get('cast', '')}", words["lists"]),
            facts=[_read_fact(line, words["phrases"]) for line in _lines(entry.get("say", ""))],
            questions=[_read_question(line, words["phrases"]) for line in _lines(entry["ask"])],
        )
        for name, entry in table.items()
    ]


def _read_cast(source: str, lists: dict[str, str]) -> Cast:
    cast = []
    for entry in filter(None, source.split(";")):
        letters, rows = entry.strip().split("=")
        rows = re.sub(r"@(\w+)", lambda found: lists[found[1]], rows)
        cast.append((letters.split(","), [row.split("/") for row in rows.split()]))
    return cast


def _read_fact(line: str, phrases: dict[str, str]) -> Fact:
    text = line.lstrip("~?!+")
    return Fact(parse_wording(text, phrases), line.removesuffix(text))


def _read_question(line: str, phrases: dict[str, str]) -> Question:
    text, arithmetic = line.split(" = ")
    equation, *constraints = arithmetic.split(";")
    return Question(
        wording=parse_wording(text, phrases),
        equation=re.sub(r"\b[a-z]\b", r"{\g<0>}", equation.replace(" ", "").replace(",", ", ")),
        needs=frozenset(re.findall(r"\b[a-z]\b", equation)),
        constants=frozenset(map(float, re.findall(r"[\d.]+", equation))),
        answer=compile_formula(equation),
        constraints=tuple(map(compile_formula, constraints)),
    )


def _read_aside(line: str, words: dict[str, Any]) -> Aside:
    text, numbers, clash = (part.strip() for part in line.split("&"))
    return Aside(parse_wording(text, words["phrases"]), Sampler.parse(numbers), re.compile(clash or "(?!)"))
