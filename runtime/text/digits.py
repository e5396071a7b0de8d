"""The values of numbers written in digits, in any language. `words/digits.toml` has their forms."""

import unicodedata
from fractions import Fraction
from functools import lru_cache

from ..expressions.notation import decimal
from .forms import Rule


@lru_cache(maxsize=1024)
def _mixed(whole: str | None, numerator: str, denominator: str) -> Fraction | None:
    bottom = decimal(denominator)
    return decimal(whole or "0") + decimal(numerator) / bottom if bottom else None


@lru_cache(maxsize=1024)
def _percent(text: str) -> Fraction:
    return decimal(text) / 100


def vulgar(whole: str | None, sign: str) -> Fraction | None:
    return _mixed(whole, *unicodedata.normalize("NFKC", sign).split("⁄"))


RULES: dict[str, Rule] = {
    "decimal": decimal,
    "mixed": _mixed,
    "vulgar": vulgar,
    "percent": _percent,
    "per_mille": lambda text: decimal(text) / 1000,
}
