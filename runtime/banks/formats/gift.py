"""Moodle's GIFT: `::name:: text {#210}`, with an empty line after each question."""

import re
from collections.abc import Iterable, Iterator

from .looks import is_problem
from .quiz import marked, share, with_blank, without_html
from .record import Record

_ESCAPED = "~=#{}:\\"
_HIDDEN = {mark: chr(0xF8F0 + index) for index, mark in enumerate(_ESCAPED)}  # private-use stand-ins
_SHOWN = str.maketrans({hidden: mark for mark, hidden in _HIDDEN.items()})
_ESCAPE = re.compile(r"\\([~=#{}:\\]|n(?![a-z]{2}))")
_SIGN = re.compile(r"^\$CATEGORY:|^::[^\n]{0,200}?::|(?<![\\\w^_}])\{\s{0,40}[#=~]|\{\s{0,40}[#=~][^{}]*\}", re.M)
_FORMAT = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_BLOCK = re.compile(r"\{([^{}]*)\}")
_KEY = re.compile(r"\s*(?:[#=~]|(?:T|F|TRUE|FALSE)\s*(?:#|$))")
_ANSWER = re.compile(r"([=~])\s*(?:%([-\d.]{1,12})%)?([^=~]*)")


def is_gift(head: list[str]) -> bool:
    return _SIGN.search("".join(head)) is not None


def read_gift(lines: Iterable[str]) -> Iterator[Record]:
    for number, block in _blocks(lines):
        name, text = block[2:].split("::", 1) if block.startswith("::") and "::" in block[2:] else ("", block)
        if "{" in text or is_problem(text):
            yield _question(f"line {number}", name.strip().translate(_SHOWN) or None, text)


def answers_in(body: str, is_numerical: bool) -> list[tuple[float, str]]:
    """Each answer's share of the marks and its text. Raises ValueError for a range, which has no one value."""
    answers = []
    for sign, weight, answer in _ANSWER.findall(body if body.lstrip()[:1] in "=~" else "=" + body):
        earned, answer = share(weight) if weight else 100 * (sign == "="), answer.partition("#")[0].strip()
        if "->" in answer:
            raise ValueError("a matching question has no one answer")
        if is_numerical:
            answer, _, highest = (part.strip() for part in answer.partition(":")[0].partition(".."))
            if earned >= 100 and highest not in ("", answer):
                raise ValueError(f"the key is a range, {answer[:20]} to {highest[:20]}; write it as value:tolerance")
        answers.append((earned, _plain(answer)))
    return answers


def _blocks(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Questions also part where the empty line between them is missing."""
    block: list[str] = []
    first, is_open, is_answered = 0, False, False
    for number, line in enumerate(lines, 1):
        line = _ESCAPE.sub(lambda escape: _HIDDEN.get(escape[1], " "), line.strip())
        if line.startswith(("//", "$CATEGORY:")):
            continue
        is_next = line.startswith("::") or (is_answered and not is_open and ("{" in line or is_problem(line)))
        if block and (is_next or not (line or is_open)):
            yield first, "\n".join(block)
            block, is_open, is_answered = [], False, False
        if line:
            first = first if block else number
            block.append(line)
            if "{" in line or "}" in line:
                is_open = line.rfind("{") > line.rfind("}")
                is_answered = not is_open
    if block:
        yield first, "\n".join(block)


def _question(place: str, name: str | None, text: str) -> Record:
    blocks = list(_BLOCK.finditer(text))
    keys = [block for block in blocks if _KEY.match(block[1])] or blocks[-1:]
    if text.count("{") != text.count("}"):
        return Record(place, {"id": name}, "a brace is never closed; write one in the text as \\{")
    if not keys:
        return Record(place, {"id": name, "text": _plain(text)})
    key = keys[0]
    cells = {"id": name, "text": with_blank(_plain(text[: key.start()]), _plain(text[key.end() :]))}
    body, _, feedback = key[1].strip().partition("####")
    if len(keys) > 1:
        return Record(place, cells, key_fault=f"the row has several answers: {len(keys)} in braces")
    if re.fullmatch(r"T|F|TRUE|FALSE", body.partition("#")[0].strip()):
        return Record(place, cells, key_fault="a true-or-false question has no number for an answer")
    try:
        answers = answers_in(body.removeprefix("#"), body.startswith("#")) if body.strip() else []
    except ValueError as error:
        return Record(place, cells, key_fault=str(error))
    return marked(place, cells | {"solution": _plain(feedback) if answers else None}, answers)


def _plain(text: str) -> str:
    named = _FORMAT.match(text)
    text = text[named.end() if named else 0 :].translate(_SHOWN)
    return text.strip() if named and named[1] == "plain" else without_html(text)
