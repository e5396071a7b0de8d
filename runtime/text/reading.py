"""A problem as the model reads it: pieces of text, with one piece for each quantity that names its shape."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from .chinese import MEASURE
from .forms import Mention
from .quantities import Scan, scan

# All that the model knows of a number, besides its rank. 36 and 三十六 have one shape, so they get one answer.
SHAPES = (
    *("[zero]", "[one]", "[two]", "[units]", "[tens]", "[hundreds]", "[large]", "[power]", "[year]", "[pi]"),
    *("[small decimal]", "[decimal]", "[fraction]", "[mixed]", "[percent]", "[large percent]", "[slash]", "[negative]"),
)
NOTATIONS = {"[percent]": "percent", "[large percent]": "percent"} | dict.fromkeys(
    ("[fraction]", "[mixed]", "[slash]"), "fraction"
)
END = "[SEP]"

_PIECE = re.compile(r"[a-z]+|\S")
_LETTER = re.compile("[a-z ]")
_MARKS = str.maketrans("，。｡﹕﹖﹦“”‘’*[]{}【】〔〕·", ",..:?=\"\"''×()()()()•", "$\\")
_BLANK = re.compile(r"\(\(\(\)\)/\(\(\)\)\)|\(\)/\(\)|\(\)|_+")
_UNITS = {
    "km": "千米",
    "cm": "厘米",
    "dm": "分米",
    "mm": "毫米",
    "kg": "千克",
    "ml": "毫升",
    "mg": "毫克",
    "min": "分钟",
}
_UNITS |= {"m": "米", "g": "克", "t": "吨", "l": "升", "h": "小时", "s": "秒"}
_UNIT = re.compile(
    r"(?:(?<![a-z])(km|cm|dm|mm|kg|ml|mg|min)|(?:^|(?<=[少每几/]))([mgtlhs]))(?:(?:\^|××)?([23²³]))?(?![a-z])"
)
_UNIT_SIGNS = re.compile("[㎡㎏㎞㎝]")
_SPELLED = {"㎡": "平方米", "㎏": "千克", "㎞": "千米", "㎝": "厘米"}
_RESPELLED = re.compile(
    r"[^一-鿿\d,.?:;%/()+=、-]|\(\)"
)  # most texts have none of these, and their pieces are their characters
_POWERS = {None: "", "2": "平方", "²": "平方", "3": "立方", "³": "立方"}
_ABOUT_PARTS = re.compile("分子|分母|分数单位|numerator|denominator")
_PARTS = re.compile(r"\(?(\d+)/(\d+)\)?")
_MEASURE = re.compile(MEASURE)
_PI = Fraction(314, 100).as_integer_ratio()


class Slot(NamedTuple):
    """A number that the decoder may copy."""

    value: Fraction
    shape: str
    span: tuple[int, int]


class Reading(NamedTuple):
    pieces: list[str]
    slots: list[Slot]
    positions: list[int]  # of each slot among the pieces
    is_chinese: bool


def read(text: str) -> Reading:
    found = scan(text)
    reading = Reading([], [], [], found.is_chinese)
    pieces, done, unit = reading.pieces, 0, ""
    plain = found.text.replace("，", ",")
    split = _split_english if not found.is_chinese else _split_chinese if _RESPELLED.search(plain) else str
    for mention in found.mentions:
        pieces += split(unit + plain[done : mention.start])
        for slot in _slots(mention, found):
            reading.positions.append(len(pieces))
            reading.slots.append(slot)
            pieces.append(slot.shape)
        done, unit = mention.end, mention.unit
    # People end a question with any mark or none.
    pieces += split(unit + plain[done:].rstrip(" .。?!｡﹖"))
    pieces.append(END)
    return reading


def shape_of(value: Fraction, notation: str = "number") -> str:
    top, bottom = value.as_integer_ratio()
    if top <= 0:
        return "[negative]" if top else "[zero]"
    if notation == "percent":
        return "[percent]" if top < bottom else "[large percent]"
    if notation != "number":
        return "[fraction]" if top < bottom else "[mixed]"
    if bottom > 1:
        return "[small decimal]" if top < bottom else "[pi]" if (top, bottom) == _PI else "[decimal]"
    if top < 10:
        return "[one]" if top == 1 else "[two]" if top == 2 else "[units]"
    if top in (10, 100, 1000, 10000):
        return "[power]"
    if top < 1000:
        return "[tens]" if top < 100 else "[hundreds]"
    return "[year]" if 1900 < top < 2100 and top % 50 else "[large]"


def _slots(mention: Mention, found: Scan) -> list[Slot]:
    """One slot, or three where a/b may be a division or the question is about its parts."""
    value, start, end, notation, _ = mention
    whole = Slot(value, shape_of(value, notation), found.span(start, end))
    if notation not in ("slash", "fraction"):
        return [whole]
    is_about_parts = _ABOUT_PARTS.search(found.text)
    parts = _PARTS.fullmatch(found.text[start:end]) if is_about_parts or notation == "slash" else None
    if not parts:
        return [whole]
    if not is_about_parts and ((value < 1 and value.denominator == int(parts[2])) or _MEASURE.match(found.text, end)):
        return [whole]
    top, bottom = (
        Slot(part := Fraction(int(parts[i])), shape_of(part), found.span(start + parts.start(i), start + parts.end(i)))
        for i in (1, 2)
    )
    return [top, whole._replace(shape="[slash]"), bottom]


def _split_english(text: str) -> Sequence[str]:
    return _PIECE.findall(text.replace("’", "'"))


def _split_chinese(text: str) -> Sequence[str]:
    """The pieces of a stretch between numbers, in one spelling of marks, blanks and units."""
    text = text.translate(_MARKS)
    if "(" in text or "_" in text:
        text = _BLANK.sub(lambda blank: "几分之几" if "/" in blank[0] else "多少", text)
    text = _UNIT_SIGNS.sub(lambda sign: _SPELLED[sign[0]], text).replace("÷", "/")
    if not _LETTER.search(text):
        return text
    return _PIECE.findall(_UNIT.sub(lambda unit: _POWERS[unit[3]] + _UNITS[unit[1] or unit[2]], text))
