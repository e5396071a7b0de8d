"""What Moodle's two formats share: text in HTML, and answers with a share of the marks."""

import html
import re
from collections.abc import Sequence
from typing import Any

from .record import Record

_BREAK = re.compile(r"</?(?:p|div|br|li|tr|td|th|h\d)\b[^<>]*>", re.I)
_POWER = re.compile(r"<sup\b[^<>]*>([^<>]{1,9})</sup>(?:\s?(?:/|⁄|&frasl;)\s?<sub\b[^<>]*>([^<>]{1,9})</sub>)?", re.I)
_TAG = re.compile(r"<(?:/?[a-z][a-z\d:]{0,20}(?:\s[^<>]*)?/?|!--[^<>]*)>", re.I)
_BETWEEN_HAN = re.compile(r"(?<=[　-鿿＀-￯]) (?=[　-鿿＀-￯])")


def without_html(text: str) -> str:
    text = _TAG.sub("", _BREAK.sub(" ", _POWER.sub(_raised, text)))
    return _BETWEEN_HAN.sub("", " ".join(html.unescape(text).split()))


def _raised(power: re.Match[str]) -> str:
    return f"({power[1]}/{power[2]})" if power[2] else {"2": "²", "3": "³"}.get(power[1], f"^{power[1]}")


def with_blank(before: str, after: str) -> str:
    """The text around an answer that stands inside it. After a question, only a unit can follow the answer."""
    before, after = before.strip(), after.strip()
    asked = max(before.rfind("?"), before.rfind("？")) + 1
    if asked and len(before) - asked + len(after) < 16 and not re.search(r"\d", before[asked:] + after):
        return before[:asked]
    return f"{before} ____ {after}" if after else before


def marked(place: str, cells: dict[str, Any], answers: Sequence[tuple[float, str]]) -> Record:
    """The key is whatever earns full marks. `answers` has each one's percentage."""
    right = tuple(answer for share, answer in answers if share >= 100 and answer != "*")
    if right or not answers:
        return Record(place, cells | {"answer": right or None})
    return Record(place, cells, key_fault="no single answer earns full marks")


def share(written: str | None) -> float:
    return float(written) if written and re.fullmatch(r"-?\d{1,4}(?:\.\d+)?", written.strip()) else 0
