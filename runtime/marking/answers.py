"""Reading an answer as a pupil types it or a bank stores it, and checking it against a key. No model is involved."""

import math
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import NamedTuple

from .comparing import compare
from .forms import Amount, Check, Clock, Part, Truth, pattern
from .parts import condensed, read_parts, read_truth, value_of
from .spelling import respelled

Key = str | int | float | Decimal | Fraction
MAX_CHARACTERS = 200
TOLERANCE = Fraction(1, 10_000)  # the field's usual one: banks round their answers


class Written(NamedTuple):
    value: Fraction
    flaw: str = ""  # of its form
    scale: int = 1  # 万 or 亿, when it leads the unit
    unit: str = ""


def check_answer(given: Key, key: Key) -> Check:
    """Mark a pupil's answer against a known one. Raises ValueError if the key is unreadable."""
    wanted = read_key(key)
    try:
        return compare(read_given(given, key, wanted), wanted)
    except ValueError as error:
        return Check("unreadable", None, str(error))


def agree(value: Fraction | None, key: Fraction | None) -> bool:
    """Whether a value is a bank's answer. Tiny answers, such as map scales, are held to 1% as well."""
    if value is None or key is None:
        return False
    return value == key or abs(value - key) < min(TOLERANCE, abs(key) / 100)


def read_answer(answer: Key) -> Written:
    """The one value of an answer: of 7……2, the quotient. Raises ValueError, naming the cause, if it has none."""
    first, *others = condensed(_read(answer, drops_extremes=True))
    if first.fault and first.fault.verdict == "wrong":
        raise ValueError(first.fault.reason)
    if others and not (len(others) == 1 and others[0].is_remainder):
        raise ValueError(f"{str(answer).strip()!r} is not one number or expression: it has {1 + len(others)} parts")
    for reading in first.readings:
        if isinstance(reading, Amount):
            return Written(reading.value, reading.flaw, reading.scale, reading.label.text)
        if (value := value_of(reading)) is not None:
            return Written(value)
    if isinstance(clock := first.readings[0], Clock) and not clock.seconds % 3600 and ":" not in str(answer):
        return Written(Fraction(clock.hour))
    raise ValueError(f"{str(answer).strip()!r} is not one number or expression: it has no value")


def read_key(key: Key) -> list[Part]:
    try:
        parts = _read(key, drops_extremes=True)
        parts = parts if pattern("spelling", "numbering").search(respelled(str(key))) else condensed(parts)
        if fault := next((own.fault for own in parts if own.fault and own.fault.verdict == "wrong"), None):
            raise ValueError(fault.reason)
    except ValueError as error:
        raise ValueError(f"the key can't be read: {error}") from None
    return parts


def read_given(given: Key, key: Key, wanted: list[Part]) -> list[Part]:
    """The key says whether a yes or no is asked, and whether "at least" is part of the answer."""
    if isinstance(given, str) and len(wanted) == 1 and isinstance(wanted[0].readings[0], Truth):
        return [read_truth(_respelled(given))]
    extreme = pattern("sentences", "extremes").search(key.lower()) if isinstance(key, str) else None
    return _read(given.replace(extreme[0], " ") if extreme and isinstance(given, str) else given)


def _read(answer: Key, drops_extremes: bool = False) -> list[Part]:
    if not isinstance(answer, str):
        return [Part((Amount(_exact(answer)),))]
    text = _respelled(answer)
    try:
        return read_parts(pattern("sentences", "extremes").sub("", text).strip() if drops_extremes else text)
    except ValueError as error:
        raise ValueError(f"{answer.strip()!r} is not one number or expression: {error}" if text else error) from None


def _respelled(answer: str) -> str:
    if len(answer) > MAX_CHARACTERS:
        raise ValueError(f"the answer is too long: {len(answer)} characters, and the limit is {MAX_CHARACTERS}")
    return respelled(answer)


def _exact(number: object) -> Fraction:
    """0.1 is a tenth, and the float 1/3 is a third."""
    if isinstance(number, bool) or not isinstance(number, Real | Decimal):
        raise ValueError(f"an answer is text or a number, not {type(number).__name__}")
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if not math.isfinite(number):
        raise ValueError(f"{number} is not a number")
    shown = Fraction(f"{float(number):.15g}")
    simple = shown.limit_denominator(10_000)
    return simple if abs(simple - shown) <= abs(shown) / 10**14 else shown
