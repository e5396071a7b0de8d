"""Sample a template's numbers, and print them for the text and for the equation."""

import re
from dataclasses import dataclass
from fractions import Fraction
from random import Random

from .formulas import Formula, Values, compile_formula, is_whole

CLOCKS = ("@", "#")
_PERIODS = ((5, "凌晨"), (8, "早上"), (12, "上午"), (13, "中午"), (18, "下午"), (24, "晚上"))


@dataclass(frozen=True)
class Sampler:
    """Assignments and constraints (which have no name) in order, and each variable's form."""

    steps: tuple[tuple[str, Formula], ...]
    forms: dict[str, str]

    @classmethod
    def parse(cls, source: str) -> "Sampler":
        steps, forms = [], {}
        for step in source.split(";") if source else ():
            if found := re.fullmatch(r"\s*([a-z])([.%/@#]?)=(.+)", step):
                forms[found[1]] = found[2]
                steps.append((found[1], compile_formula(found[3])))
            else:
                steps.append(("", compile_formula(step)))
        return cls(tuple(steps), forms)

    def attempt(self, rng: Random) -> Values | None:
        """One draw, or None if it breaks a constraint or gives a number that its form cannot print."""
        values: Values = {}
        for name, formula in self.steps:
            value = formula(values, rng)
            if value <= 0:
                return None
            if name:
                form = self.forms[name]
                if form != "/" and not is_whole(value * 100 if form in (".", "%") else value):
                    return None
                values[name] = round(value, 12)
        return values


def print_leaf(value: float, form: str) -> str:
    """The number as an equation holds it."""
    if form == "%":
        return f"{value * 100:.0f}%"
    if form == "/":
        return f"({Fraction(value).limit_denominator(200)})"
    return f"{value:.2f}".rstrip("0").rstrip(".")


def print_number(value: float, form: str, style: float) -> str:
    """The number as a story prints it. `style`, from 0 to 1, keeps one story's clock times alike."""
    if form in CLOCKS:
        return _print_clock(round(value * 60 if form == "#" else value), style)
    leaf = print_leaf(value, form)
    return leaf.strip("()") if style < 0.7 else leaf


def _print_clock(minutes: int, style: float) -> str:
    day, hour, minute = minutes // 1440, minutes // 60 % 24, minutes % 60
    digits = int(style * 1000)
    prefix = ("次日" if digits % 3 == 0 else "第二天") if day else ""
    if digits % 10 < 6:
        prefix += next(name for end, name in _PERIODS if hour < end)
        hour -= 12 * (hour > 12)
    if style < 0.5:
        return f"{prefix}{hour}{'：' if style < 0.08 else ':'}{minute:02}"
    return f"{prefix}{hour}{'时' if style < 0.85 else '点'}" + (f"{minute}分" if minute else "")
