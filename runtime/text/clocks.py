"""Times of day, as minutes since the first day's midnight."""

import re
from fractions import Fraction
from typing import NamedTuple

from . import words
from .passage import Passage

_DAY = 24


class Clock(NamedTuple):
    start: int
    end: int
    hour: str  # its mark
    minute: str  # its mark, if it has one
    more_hours: Fraction  # for the afternoon, the next day, or 半


class Clocks:
    def __init__(self, language: str) -> None:
        table = words.load("measures")[language]["clocks"]
        self._patterns = {name: re.compile(text) for name, text in table.items() if name not in ("units", "word")}
        self.gate, self.units, self.word = self._patterns["gate"], table["units"], table["word"]

    def find(self, passage: Passage, text: str) -> list[Clock]:
        """A time with no word for its part of the day shares the last one's. A morning after an evening is the next."""
        clocks, period, day, last = list[Clock](), "", 0, Fraction(0)
        for match in self._patterns["time"].finditer(text):
            next_day, before, hour, colon, half, spoken, bare, *after = match.groups("")
            minute, own = colon or spoken or bare, before or "".join(after)
            hours, minutes = passage[hour].value, passage[minute].value if minute else 0
            if not (0 <= hours <= _DAY and 0 <= minutes < 60 and self._is_time(passage, match, own, bool(clocks))):
                continue
            if next_day or (self._has("evening", period) and self._has("morning", own) and passage.is_chinese):
                day, period = 1, ""
            period = own or period
            more = Fraction(_DAY * day + bool(half) / 2)
            if self._has("afternoon", period):
                more += 12 * (hours < 12 or (hours == 12 and passage.is_chinese and self._has("evening", own)))
            elif (hours <= 2 and self._has("noon", period)) or (
                not own and 8 <= last <= 12 and hours <= last - 5 and not day
            ):
                more += 12
            last = hours + more
            clocks.append(Clock(*match.span(), hour, minute, more))
        return clocks

    def spans_dates(self, text: str) -> bool:
        return len(self._patterns["date"].findall(text)) > 1

    def _is_time(self, passage: Passage, match: re.Match[str], period: str, follows: bool) -> bool:
        """3:40 may be a ratio, and 3时 a span."""
        text = match.string
        if match[4]:
            is_clock_like = len(passage.printed(match[4])) == 2 and ":" not in text[match.end() : match.end() + 1]
            return is_clock_like and bool(
                period or self._has("no_ratio", text) or (self._has("cue", text) and not self._has("ratio", text))
            )
        if period or match[1] or not passage.is_chinese:
            return True
        return (
            passage[match[3]].value.denominator == 1
            and self._patterns["hour"].match(text, match.start(3)) is not None
            and (follows or self._has("cue", text))
        )

    def _has(self, name: str, text: str) -> bool:
        return self._patterns[name].search(text) is not None
