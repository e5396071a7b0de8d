"""The value that an equation gives its unknown."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction

_PROBES = (Fraction(10007, 13), Fraction(20011, 17), Fraction(30011, 19))  # where no school equation divides by zero


def solved(difference: Callable[[Fraction], Fraction], guesses: Iterable[Fraction]) -> Fraction | None:
    """Where `difference` is zero. That is found for (ax+b)/(cx+d), as in 3x+6=18 and 12÷x=4, and else guessed."""
    (a, fa), (b, fb), (c, fc) = ((probe, difference(probe)) for probe in _PROBES)
    near, far = fb * (fa - fc) * (a - b), fc * (fa - fb) * (a - c)  # such a function keeps cross-ratios
    roots = [(near * c - far * b) / (near - far)] if near != far else []
    for root in (*roots, *guesses):
        with suppress(ValueError):
            if not difference(root):
                return root
    return None
