"""Finding the quantities of a problem, with exact values and their places in the text as it was typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ..expressions.notation import FOLD
from . import chinese, english
from .forms import Mention

_FOLDED = re.compile(f"[{re.escape(''.join(map(chr, FOLD)))}]+")  # faster than looking up every character
HAN = re.compile("[一-鿿]")
_WORD = re.compile(r"[a-z](?<![a-z\\].)[a-z]+")
_INVISIBLE = "\u200b-\u200d\u2060\ufeff\xad"
_GAP = re.compile(rf"[\s{_INVISIBLE}][\s{_INVISIBLE}]*")
# A dash is a sign only where no operand can stand before it.
_SIGN = re.compile(
    r"(?:(?:^|[(\[=:,，、;是为到至了达和与比从在示作温])-|[^\d\s)%] +-|负|"
    r"\bnegative |(?:\bis|\bwas|\bto|\bof) minus )\$?\Z"
)


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number in a problem. `text` is how it was written, and equals `problem[span[0]:span[1]]`."""

    value: Fraction
    span: tuple[int, int]
    text: str


class Scan(NamedTuple):
    """A text in one spelling, and the numbers in it."""

    text: str
    mentions: list[Mention]
    offsets: Sequence[int]  # for each character, where it stands in the original
    is_chinese: bool

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self.offsets[start], self.offsets[end - 1] + 1


def find_quantities(text: str) -> list[Quantity]:
    """The quantities of a Chinese or English text, in order, whether written in digits or in words."""
    found = scan(text)
    spans = [found.span(mention.start, mention.end) for mention in found.mentions]
    return [Quantity(m.value, span, text[span[0] : span[1]]) for m, span in zip(found.mentions, spans, strict=True)]


def scan(original: str) -> Scan:
    if not isinstance(original, str):
        raise TypeError(f"a problem is a str, not {type(original).__name__}")
    text = _FOLDED.sub(_fold, original)
    # Bare arithmetic reads as Chinese does, and a name or a unit in the other script doesn't change the language.
    is_chinese = not _WORD.search(text) or 2 * len(HAN.findall(text)) >= len(_WORD.findall(text))
    text, offsets = _close_gaps(text, is_chinese)
    mentions = (chinese if is_chinese else english).SCANNER.scan(text)
    if "-" in text or "负" in text or not is_chinese:
        mentions = [_signed(text, mention) for mention in mentions]
    return Scan(text, mentions, offsets, is_chinese)


def _fold(run: re.Match[str]) -> str:
    return run[0].translate(FOLD)


def _close_gaps(text: str, is_chinese: bool) -> tuple[str, Sequence[int]]:
    """Turn each run of white space into one space, or in Chinese into nothing unless it parts two digits."""
    if not _GAP.search(text):
        return text, range(len(text))
    kept, offsets, done = [], list[int](), 0
    for gap in _GAP.finditer(text):
        start, end = gap.span()
        kept.append(text[done:start])
        offsets += range(done, start)
        if not is_chinese or (text[start - 1 : start].isdecimal() and text[end : end + 1].isdecimal()):
            kept.append(" ")
            offsets.append(start)
        done = end
    return "".join(kept) + text[done:], [*offsets, *range(done, len(text))]


def _signed(text: str, mention: Mention) -> Mention:
    sign = _SIGN.search(text, max(0, mention.start - 12), mention.start)
    if sign:
        word = re.search(r"(?:-|负|negative |minus )\$?\Z", sign[0])
        start = mention.start - len(word[0]) if word else mention.start
        if text[start] != "负" or not re.search("胜|赢", text):  # 胜3场负2场 counts lost games
            return mention._replace(value=-mention.value, start=start)
    elif text[mention.start - 1 : mention.start] == "-" and text.startswith(("℃", "°", "摄氏"), mention.end):
        is_range = re.match(r"[\d℃°c]", text[mention.start - 2 : mention.start - 1])  # 3℃-8℃
        if not is_range:
            return mention._replace(value=-mention.value, start=mention.start - 1)
    return mention
