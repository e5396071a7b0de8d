"""Numbers written in digits, in any language."""

import unicodedata
from fractions import Fraction
from functools import lru_cache

from ..expressions.notation import VULGAR, decimal
from .forms import Form

# Groups of three are thousands unless they sit in a longer list. Two points make a date, not a decimal.
DECIMAL = r"(?:(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)|\d++)(?:(?<!\d\.\d)(?<!\d\.\d\d)\.\d++(?!\.\d))?+"
_DIVISOR = r"0*[1-9]\d*+"
_SLASH = rf"(\d++)[/⁄]({_DIVISOR})(?![./]\d|[%‰])"
_LATEX = rf"\\[dt]?frac ?\{{(\d+)\}} ?\{{({_DIVISOR})\}}"


@lru_cache(maxsize=1024)
def _mixed(whole: str | None, numerator: str, denominator: str) -> Fraction:
    return Fraction(int(whole or 0) * int(denominator) + int(numerator), int(denominator))


@lru_cache(maxsize=1024)
def _percent(text: str) -> Fraction:
    return decimal(text) / 100


def _vulgar(whole: str | None, sign: str) -> Fraction:
    return _mixed(whole, *unicodedata.normalize("NFKC", sign).split("⁄"))


# Most numbers are a short integer that a plain word or mark follows. Trying this first skips all other forms.
def plain_integer(not_before: str) -> Form:
    return Form(rf"(\d++)(?![.,/⁄(\\$%‰又{VULGAR}]|{not_before})", decimal)


FRACTIONS = [
    Form(r"(?<![a-z])[kcdm]?m(?:\^|\*\*)?[23](?![\da-z./]|[厘分毫]米)"),  # the exponent of a unit
    Form(rf"(?<!/)(\d++)(?:又| (?=\d{{1,2}}/)){_SLASH}", _mixed, "fraction"),
    Form(rf"(?:(\d++)又?)?\(\(?(\d++)\)?/\(?({_DIVISOR})(?:(?<=\(\d)\)|(?<=\(\d\d)\))?\)", _mixed, "fraction"),
    Form(rf"(\d++)?\$?{_LATEX}", _mixed, "fraction"),
    Form(rf"(?:(\d++)[ 又]?)?([{VULGAR}])", _vulgar, "fraction"),
    Form(rf"(?<!\d/){_SLASH}", lambda top, bottom: _mixed(None, top, bottom), "slash"),
    Form(rf"({DECIMAL}|(?<![\w.])\.\d+) ?(?:\\?%|percent\b|per cent\b)", _percent, "percent"),
    Form(rf"({DECIMAL}) ?‰", lambda n: decimal(n) / 1000, "percent"),
]
DECIMALS = [Form(rf"({DECIMAL}|(?<![\w.)])\.\d+)", decimal)]
FIRST = rf"\d.(\\$kcdm{VULGAR}"
