"""Model-labelled equations for the workbook set, and model-written questions about its stories and Math23K's.

A line of `labels.tsv` holds, between tabs: the key of a problem's text, its equation or nothing, the place where its
question starts, and pairs of another question and its equation. So the file holds no problem of either set.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..expressions.parsing import parse_equation

LABELS = Path(__file__).with_name("labels.tsv")


def key_of(text: str) -> str:
    return hashlib.blake2b(text.strip().encode(errors="replace"), digest_size=5).hexdigest()


class Labels:
    def __init__(self) -> None:
        lines = (line.split("\t") for line in LABELS.read_text("utf-8").splitlines())
        self._lines = {key: rest for key, *rest in lines}

    def labelled(self, item: dict[str, Any]) -> dict[str, Any]:
        """A label replaces the set's own answer too: where the two differ, that is more often the wrong one."""
        equation, *_ = self._line(item["text"])
        return item | _solved(equation) if equation else item

    def questions(self, text: str) -> Iterator[dict[str, Any]]:
        """The problem's story with each of its other questions."""
        _, start, *others = self._line(text)
        for question, equation in zip(others[::2], others[1::2], strict=True):
            yield {"text": text.strip()[: int(start)] + question} | _solved(equation)

    def _line(self, text: str) -> list[str]:
        return self._lines.get(key_of(text), ["", "0"])


def _solved(equation: str) -> dict[str, Any]:
    return {"equation": equation, "answer": str(parse_equation(equation).value)}
