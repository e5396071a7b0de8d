"""Problems with choices: taking them out of the text, and finding the one that a letter names."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from .columns import LETTERS

_MAX_CHARACTERS = 600  # of all of a problem's choices
_MARK = re.compile(r"(?<![A-Za-zＡ-Ｚ])(?:[(（\[]([A-Ha-hＡ-Ｈ])[)）\]]|([A-Ha-hＡ-Ｈ]) ?[.．、)）:：])")
_BARE_MARK = re.compile(r"(?<!\S)([A-H])()(?= ?\d)")
_KEY = re.compile(
    r"(?:答案?|故?选项?|option|choice|answer)?[ :]{0,2}[(\[]?([a-h])(?:[)\].、:。 ]{1,3}(.*))?", re.I | re.S
)
_KEYS = re.compile(r"[A-H](?:[,、; ]{0,2}[A-H]){1,7}")
_BLANK = re.compile(r"(?<=[?？])\s{0,3}[(（]\s{0,12}[)）]$")
_ASKS = re.compile(r"[?？\n]|[(（]\s{0,12}[)）]|__")


def without_choices(text: str, key: Any) -> tuple[str, dict[str, Any]]:
    """The text before its choices, and the choices. A、B两地 are places, so choices need a question or a letter key."""
    start, choices = find_choices(text)
    stem = text[:start].strip()
    is_listed = len(choices) > 2 or all(choice[0].isdigit() for choice in choices.values())
    if stem and choices and (_letter(key) or (is_listed and _ASKS.search(text[max(0, start - 20) : start]))):
        return without_blank(stem), choices
    return text, {}


def without_blank(text: str) -> str:
    """The brackets for a letter after the question mark."""
    return _BLANK.sub("", text)


def find_choices(text: str) -> tuple[int, dict[str, Any]]:
    """Where the run of choices that ends the text starts, and each one by its letter."""
    for pattern in (_MARK, _BARE_MARK):
        marks = list(pattern.finditer(text, max(0, len(text) - _MAX_CHARACTERS)))
        letters = "".join(unicodedata.normalize("NFKC", mark[1] or mark[2]).upper() for mark in marks)
        if (first := letters.rfind("A")) >= 0 and len(letters) - first > 1 and LETTERS.startswith(letters[first:]):
            ends = [*(mark.start() for mark in marks[first + 1 :]), len(text)]
            values = [text[m.end() : end].strip().strip(",，;； ") for m, end in zip(marks[first:], ends, strict=True)]
            if all(value and not re.search("[?？]", value) for value in values):
                return marks[first].start(), dict(zip(LETTERS, values, strict=False))
    return len(text), {}


def choices_of(cells: Mapping[str, Any]) -> dict[str, Any]:
    """From a column for each letter, or from one cell that lists them."""
    listed = cells.get("choices")
    if isinstance(listed, dict) and isinstance(listed.get("text"), list):
        listed = listed["text"]
    if isinstance(listed, dict):
        return {str(letter).strip().upper(): choice for letter, choice in listed.items()}
    if isinstance(listed, str):
        if marked := find_choices(listed)[1]:
            return marked
        listed = [part.strip(" '\"") for part in re.split(r"[|;；\n，、]|,(?!\d{3}\b)", listed.strip("[]"))]
    if not isinstance(listed, list):
        return {letter: cells[letter] for letter in LETTERS if cells.get(letter) is not None}
    if all(isinstance(choice, dict) for choice in listed):
        lettered = (_letter(c.get("label", c.get("key"))) or own for own, c in zip(LETTERS, listed, strict=False))
        return {own: c.get("text", c.get("value", c.get("content"))) for own, c in zip(lettered, listed, strict=False)}
    start, marked = find_choices("\n".join(map(str, listed)))
    return marked if start == 0 and marked else dict(zip(LETTERS, listed, strict=False))


def chosen(key: Any, choices: Mapping[str, Any]) -> Any:
    """The choice that a letter names. Any other key is its own answer. Raises ValueError where it names none."""
    if letter := _letter(key):
        if choices.get(letter) is not None:
            return choices[letter]
        if not choices and (rest := _folded(key).partition(letter)[2].strip(").]、:。 ")):
            return rest  # B. 210
        raise ValueError(f"the key is the letter {letter}, and the row has no choice {letter}")
    if choices and _KEYS.fullmatch(_folded(key)):
        raise ValueError(f"the row has several answers: {key}")
    is_place = _folded(key) in map(str, range(len(choices) + 1))
    if choices and is_place and not any(re.match(rf"\D?{_folded(key)}(?![\d./])", str(c)) for c in choices.values()):
        raise ValueError(f"the key {key} is no choice's value, and a place may count from 0 or 1; write its letter")
    return key


def _letter(key: Any) -> str:
    """A key may repeat its choice after the letter, but `a half` is no letter."""
    found = _KEY.fullmatch(_folded(key)) if isinstance(key, str) else None
    if not found or (found[2] and (found[1].islower() or not re.search(r"\d", found[2]))):
        return ""
    return found[1].upper()


def _folded(key: Any) -> str:
    return unicodedata.normalize("NFKC", str(key)[:_MAX_CHARACTERS]).strip()
