"""The characters in which numbers are typed."""

import string
from fractions import Fraction
from functools import lru_cache

VULGAR = "¼-¾⅐-⅞"
# One character for one, so that offsets survive. The wide comma stays, since it never marks thousands.
FOLD = {code: chr(code - 0xFEE0).lower() for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
FOLD |= str.maketrans(string.ascii_uppercase + "−–﹣﹪∕﹙﹚", string.ascii_lowercase + "---%/()")  # type: ignore[arg-type]


@lru_cache(maxsize=4096)
def decimal(text: str) -> Fraction:
    whole, _, tail = text.replace(",", "").partition(".")
    return Fraction(int(whole + tail), 10 ** len(tail))
