"""One spelling for all that pupils and programs type: no markup, narrow marks, lower case and single spaces."""

import re
import unicodedata

from ..expressions.notation import FOLD
from ..text.markup import plain
from .forms import pattern

_MARKS = (
    FOLD
    | str.maketrans("∶﹕’\t\r\xa0\u3000⩽⩾≒", "::'    ≤≥≈")
    | dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))
)
_BRACKETED = re.compile(r"\(\((\d{1,30})\)/\((\d{1,30})\)\)")  # a fraction as Math23K writes it
_DOTTED = re.compile(r"(\d)\u0307(?:(\d{0,30})(\d)\u0307)?")


def respelled(text: str) -> str:
    text = re.sub(r"\\dot ?(?:\{(\d)\}|(\d))", lambda dot: (dot[1] or dot[2]) + "\u0307", text)
    text = re.sub(r"\\(?:overline|bar) ?\{(\d{1,30})\}", r"(\1)", text)
    text = _DOTTED.sub(lambda dots: f"({''.join(filter(None, dots.groups()))})", text)
    text = pattern("spelling", "dots").sub("…", text).replace("\\approx", "≈")
    text = plain(pattern("spelling", "dropped").sub("", text))[0].translate(_MARKS)
    text = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text) if not text.isascii() else text
    text = re.sub(r"(?<=\d)。(?=\d)", ".", re.sub("…(?: ?…)+", "…", re.sub(r"[^\S\n]+", " ", text)))
    return _BRACKETED.sub(r"(\1/\2)", text).strip()
