"""Reading an answer as a pupil types it or a bank stores it, and checking it against a key. No model is involved."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Literal, NamedTuple

from ..expressions.notation import FOLD
from ..expressions.parsing import parse_equation
from ..expressions.tree import literal
from ..text.chinese import numeral
from ..text.quantities import scan

Key = str | int | float | Decimal | Fraction
MAX_CHARACTERS = 200
TOLERANCE = Fraction(1, 10_000)  # the field's usual one: banks round their answers

_LEAD = re.compile(r"^(?:(?:答案?|解|(?:the )?answer)\s*(?:是|为|is)?\s*:?\s*)?(?:(?:[a-z]\s*)?=)?\s*")
_NUMERAL = re.compile(
    "(负?)([零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]*?(?:点[零〇一二三四五六七八九]+)?)(?=千[米克瓦卡]|[^零〇一二两三四五六七八九十百千万亿点又折成半]|$)(?!分之|[个年天]半)"
)
_UNIT = re.compile(r"\s*(\(?)((?:[^\W\d]|[°℃/ ²³]|(?<=[a-z])-(?=[a-z]))*?(?:(?<=m)\^?[23])?)\)?")
_NOT_UNITS = re.compile(
    r"[零〇一二三四五六七八九十半几又或点负加减乘除π]|多$|左右|以[上下]|分之|\b(?:or|and|point|pi|e|x|k|not)\b"
)
_SCALES = {"万": 10**4, "亿": 10**8}
_CURRENCY = "$¥￥£€"
_PARTS = re.compile(r"(\d+)\D{1,3}(\d+)\D{0,2}$")


@dataclass(frozen=True, slots=True)
class Check:
    verdict: Literal["correct", "wrong_form", "wrong", "unreadable"]
    value: Fraction | None = None  # what the given answer was read as
    reason: str | None = None


class Written(NamedTuple):
    value: Fraction
    flaw: str = ""  # of its form
    scale: int = 1  # 万 or 亿, when it leads the unit


def check_answer(given: Key, key: Key) -> Check:
    """Mark a pupil's answer against a known one. Units are not compared. Raises ValueError if the key is unreadable."""
    try:
        wanted = read_answer(key)
    except ValueError as error:
        raise ValueError(f"the key can't be read: {error}") from None
    try:
        found = read_answer(given)
    except ValueError as error:
        return Check("unreadable", None, str(error))
    # 4万 is right for the key 40000, and for the key 4 of a question in 万元.
    pairs = [(found.value * found.scale, wanted.value * wanted.scale)] + [(found.value, wanted.value)] * (
        1 in (found.scale, wanted.scale)
    )
    if not any(a == b for a, b in pairs):
        return Check("wrong", found.value * found.scale)
    if found.flaw and found.flaw != wanted.flaw:
        return Check("wrong_form", found.value, found.flaw)
    return Check("correct", found.value)


def agree(value: Fraction | None, key: Fraction | None) -> bool:
    """Whether a value is a bank's answer. Tiny answers, such as map scales, are held to 1% as well."""
    if value is None or key is None:
        return False
    return value == key or abs(value - key) < min(TOLERANCE, abs(key) / 100)


def read_answer(answer: Key) -> Written:
    """Raises ValueError, naming the cause, unless the answer is one number or expression, with or without a unit."""
    if isinstance(answer, str):
        return _read_text(answer)
    if isinstance(answer, bool) or not isinstance(answer, Real | Decimal):
        raise ValueError(f"an answer is text or a number, not {type(answer).__name__}")
    if isinstance(answer, Rational):
        return Written(Fraction(int(answer.numerator), int(answer.denominator)))
    if not math.isfinite(answer):
        raise ValueError(f"{answer} is not a number")
    return Written(_meant(float(answer)))


def _meant(number: float) -> Fraction:
    """0.1 is a tenth, and the float 1/3 is a third."""
    shown = Fraction(f"{number:.15g}")
    simple = shown.limit_denominator(10_000)
    return simple if abs(simple - shown) <= abs(shown) / 10**14 else shown


def _read_text(answer: str) -> Written:
    if len(answer) > MAX_CHARACTERS:
        raise ValueError(f"the answer is too long: {len(answer)} characters, and the limit is {MAX_CHARACTERS}")
    text = re.sub(r"(?<=\d)。(?=\d)", ".", answer.translate(FOLD).strip().rstrip("。.! "))
    text = _LEAD.sub("", text.translate(dict.fromkeys(map(ord, _CURRENCY))).strip(), 1)
    if not text:
        raise ValueError("the answer is empty")
    if re.fullmatch(r"-?\d+(?:\.\d+)?e[-+]?\d{1,3}", text):
        return Written(Fraction(text))
    if number := _read_number(text):
        return number
    working, _, result = text.rpartition("=")
    if working and (number := _read_number(result.strip())):
        return number  # the pupil showed the working, and only its result is marked
    unit = re.search(r"(?<=[\d)%])\s*[^\W\d²³π]+$", text)
    try:
        tree = parse_equation(text[: unit.start()] if unit and not _NOT_UNITS.search(unit[0]) else text)
    except ValueError as error:
        raise ValueError(f"{answer.strip()!r} is not one number or expression: {error}") from None
    parts = [operand.value for operand in tree.operands if not operand.operator and operand.value.denominator == 1]
    if tree.operator == "/" and len(parts) == 2 and "÷" not in text:
        return Written(tree.value, _fraction_flaw(*map(int, parts)))
    return Written(
        tree.value, f"the expression is not worked out; it comes to {literal(tree.value)}" if tree.operator else ""
    )


def _read_number(text: str) -> Written | None:
    sign, text = (-1, text[1:].lstrip()) if text[:1] in ("-", "负") else (1, text.removeprefix("+"))
    if (words := _NUMERAL.match(text)) and not words[1] and _is_well_formed(words[2]):
        value, rest, flaw = numeral(words[2]), text[words.end() :], ""
    else:
        found = scan(text)
        if len(found.mentions) != 1 or found.mentions[0].start:
            return None
        value, _, end, notation, _ = found.mentions[0]
        rest, parts = found.text[end:], _PARTS.search(found.text[:end])
        flaw = _fraction_flaw(*_in_order(found.text[:end], parts)) if notation in ("slash", "fraction") else ""
    unit = _UNIT.fullmatch(rest)
    if value is None or not unit or _NOT_UNITS.search(unit[2]) or unit[2].startswith(("/", "²", "³")):
        return None
    return Written(sign * value, flaw, _SCALES.get(unit[2][:1], 1))


def _is_well_formed(words: str) -> bool:
    """三四 is "three or four", not 34."""
    return not re.search("[一二两三四五六七八九]{2}", words.partition("点")[0])


def _in_order(written: str, parts: re.Match[str] | None) -> tuple[int, int]:
    """The numerator and denominator as they were written."""
    if "分之" in written:
        bottom, top = (numeral(part) for part in written.rpartition("又")[2].split("分之"))
        return int(top or 1), int(bottom or 2)
    return (int(parts[1]), int(parts[2])) if parts else (1, 2)


def _fraction_flaw(top: int, bottom: int) -> str:
    return "the fraction is not in lowest terms" if bottom == 1 or math.gcd(top, bottom) > 1 else ""
