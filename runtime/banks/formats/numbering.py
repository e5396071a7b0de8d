"""The numbers of a worksheet's problems, and the key at its end."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MARK = (
    r"(?:(?:第|例|题目?|问题|q|question|problem|no\.?|#)\s?(?P<named>\d{1,7})\s?(?:题\s?[.．、:：]?|[.．、:：)）]|(?=\s|$))"
    r"|[(（\[【](?P<bracketed>\d{1,7})[)）\]】]|(?P<plain>\d{1,7})\s?(?P<sign>[.．、)）]|[:：](?!\d))|(?P<circled>[①-⑳]))"
)
_LEADING = re.compile(_MARK + r"\s*", re.I)
_INNER = re.compile(rf"(?<=[\s,，;；]){_MARK}\s{{0,8}}", re.I)
_RANGE = re.compile(r"(?<!\d)(\d{1,4})\s?[-~—～]{1,2}\s?(\d{1,4})[\s.．、:：]{0,3}((?:[A-H][ ,、]?){2,20})")


class Number(NamedTuple):
    value: int
    style: str
    rest: str
    is_clear: bool  # 1.5米 may be problem 1, or a length


def leading_number(line: str) -> Number | None:
    return _number(found, line[found.end() :]) if (found := _LEADING.match(line)) else None


def key_entries(line: str) -> Iterator[tuple[int, str]]:
    """From `1. 210  2. 68` or `1-3 BAC`. A later number must be the next one, written as the first is."""
    if _RANGE.match(line):
        for first, last, run in _RANGE.findall(line):
            if len(letters := re.findall("[A-H]", run)) == int(last) - int(first) + 1:
                yield from enumerate(letters, int(first))
        return
    if not (found := _LEADING.match(line)):
        return
    own, start = _number(found, ""), found.end()
    number = own.value
    for mark in _INNER.finditer(line, start):
        other, value = _number(mark, ""), line[start : mark.start()] if _number(mark, "").value == number + 1 else ""
        is_alike = other.style == own.style and mark[0][-1].isspace() == found[0][-1].isspace()
        if is_alike and (value := value.strip().rstrip(",，;；")) and value[-1] not in "=＝+-×÷*/":
            yield number, value
            number, start = other.value, mark.end()
    yield number, line[start:].strip().rstrip(",，;；")


def _number(found: re.Match[str], rest: str) -> Number:
    style = next(name for name in ("named", "bracketed", "plain", "circled") if found[name])
    value = ord(found[style]) - ord("①") + 1 if style == "circled" else int(found[style])
    is_joined = found["sign"] in (".", "．", "、") and rest[:1].isdigit() and not found[0][-1].isspace()
    return Number(value, style, rest, not is_joined and not rest.startswith(tuple("+-×÷*/=")))
