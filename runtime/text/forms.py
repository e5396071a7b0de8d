"""The vocabulary in which the ways of writing a number are declared."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

Notation = Literal["number", "fraction", "slash", "percent"]  # "slash" is a bare a/b, which may be a division


class Form(NamedTuple):
    """One way of writing a number, or, with no `value`, something that only looks like one.

    `value` takes the pattern's groups and may return None to reject the match. A group named `unit` is no part
    of the value: it marks a word inside the number, such as 年 in 两年半, that the model should still read.
    """

    pattern: str
    value: Callable[..., Fraction | None] | None = None
    notation: Notation = "number"


class Mention(NamedTuple):
    """A number found in a text."""

    value: Fraction
    start: int
    end: int
    notation: Notation
    unit: str


class Scanner:
    """Finds forms from left to right. Where several match at one place, the first listed wins."""

    def __init__(self, first: str, forms: Sequence[Form]) -> None:
        """`first` matches wherever a form can start, so that most characters cost one test."""
        self._forms: dict[int | None, tuple[Form, list[int], int | None]] = {}
        group = 1
        for form in forms:
            alone = re.compile(form.pattern)
            unit = group + alone.groupindex["unit"] if alone.groupindex else None
            self._forms[group] = (
                form,
                [own for own in range(group + 1, group + 1 + alone.groups) if own != unit],
                unit,
            )
            group += 1 + alone.groups
        choices = "|".join(f"({form.pattern.replace('?P<unit>', '')})" for form in forms)
        self._pattern = re.compile(f"(?={first})(?:{choices})")

    def scan(self, text: str) -> list[Mention]:
        mentions = []
        for match in self._pattern.finditer(text):
            (_, evaluate, notation), groups, unit = self._forms[match.lastindex]
            if evaluate and (value := evaluate(*map(match.group, groups))) is not None:
                mentions.append(Mention(value, *match.span(), notation, match[unit] if unit else ""))
        return mentions
