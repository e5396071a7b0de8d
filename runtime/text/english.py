"""Numbers in English text. text2num gives a numeral's value; the forms here decide which are quantities."""

from fractions import Fraction
from functools import lru_cache

from text_to_num import text2num

from . import digits
from .forms import Form, Scanner

_UNITS = "(?:one|two|three|four|five|six|seven|eight|nine)"
_TEENS = "(?:ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen)"
_TENS = "(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)"
_SMALL = rf"(?:{_TENS}(?:[- ]{_UNITS}\b)?|{_TEENS}|{_UNITS}|zero)\b"
_SCALE = r"(?:hundred|thousand|million|billion|trillion)\b"
_WHOLE = rf"\b(?:(?:{_SMALL}|a(?= {_SCALE}))(?:(?:[- ]{_SCALE}){{1,2}}(?:,? (?:and )?{_SMALL})?){{0,8}}|{_SCALE})"
_ANY = rf"(?:{digits.DECIMAL}|{_WHOLE})"
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7}
_PARTS |= {"eighth": 8, "ninth": 9, "tenth": 10, "twelfth": 12, "sixteenth": 16, "twentieth": 20, "hundredth": 100}
_PART = "|".join(_PARTS)
_SAFE_PART = "|".join(part for part in _PARTS if part not in ("quarter", "halve"))  # not coins or pieces
_OF = r"(?= (?:of|as|the|more|less|off|full|an?)\b)"


@lru_cache(maxsize=4096)
def _numeral(text: str) -> Fraction | None:
    if text[0].isdecimal():
        return digits.decimal(text)
    words = " ".join("one" if word in ("a", "an") else word for word in text.replace(",", "").split())
    try:
        return Fraction(text2num(words.replace("-", " "), "en"))
    except ValueError:
        return None


def _times(text: str, factor: Fraction | int | None) -> Fraction | None:
    value = _numeral(text)
    return None if value is None or factor is None else value * factor


def _fraction(count: str, part: str) -> Fraction | None:
    return _times(count, Fraction(1, _PARTS[part]))


def _mixed(whole: str, count: str, part: str) -> Fraction | None:
    units, rest = _numeral(whole), _fraction(count, part)
    return None if units is None or rest is None else units + rest


def _point(whole: str, tail: str) -> Fraction | None:
    units = _numeral(whole)
    return None if units is None else units + digits.decimal("." + "".join(str(_numeral(w)) for w in tail.split()))


_FORMS = [
    digits.plain_integer(r" ?(?:[\d%‰¼-¾⅐-⅞]|per ?cent|and|dozen|hundred|thousand|[a-z]+illion)"),
    *digits.FRACTIONS,
    Form(rf"({_ANY}) and (an?|{_UNITS})[- ]({_PART})s?\b(?! grade)", _mixed, "fraction"),
    Form(rf"({digits.DECIMAL}) ({_SCALE})", lambda number, scale: _times(number, _numeral("a " + scale))),
    Form(r"\bhalf(?: an?|-)? ?dozen\b", lambda: Fraction(6)),
    Form(rf"(?:({_ANY}|\ba) |\b)dozen\b", lambda count: _times(count or "one", 12)),
    *digits.DECIMALS,
    Form(rf"\b{_TENS}[- ](?:first|second(?!s)|third|[a-z]+th)\b|\b(?:first|second|other|last) half\b"),
    Form(
        r"\b(?:each|every|no|any|this|that|which|the|another|other|first|second|last) one\b(?![- ](?:hundred|thousand))"
    ),
    Form(r"\bone another\b"),
    Form(rf"\b({_SMALL})-({_PART})s?\b", _fraction, "fraction"),
    Form(rf"\b({_SMALL}) ({_SAFE_PART})s\b", _fraction, "fraction"),
    Form(rf"\b(an?|{_SMALL}) ({_PART})s?{_OF}", _fraction, "fraction"),
    Form(rf"\b(one) ({_SAFE_PART})\b(?![- ]grade)", _fraction, "fraction"),
    Form(r"\b(?:a )?half\b", lambda: Fraction(1, 2), "fraction"),
    Form(rf"({_WHOLE}) (?:percent|per cent)\b", lambda number: _times(number, Fraction(1, 100)), "percent"),
    Form(rf"({_WHOLE}) point((?: (?:{_UNITS}|zero)\b)+)", _point),
    Form(rf"({_WHOLE})", _numeral),
]
SCANNER = Scanner(rf"[{digits.FIRST}]|\b[a-z]", _FORMS)
