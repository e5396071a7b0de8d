"""Why an answer is unsure or refused: a stable code, and words in each language."""

from typing import Any, NamedTuple

from ..text import words

LANGUAGES = ("en", "zh")


class Reason(NamedTuple):
    code: str
    details: tuple[Any, ...] = ()

    def words(self, language: str = "en") -> str:
        return str(words.load("reasons")[self.code][language]).format(*self.details)
