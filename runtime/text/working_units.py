"""Choosing the unit that a problem is worked in."""

import re
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from .measures import POWERS, Measure, Measures
from .passage import Passage
from .units import Unit

_DECIMALS = 10**6  # a value with more places than this is awkward


def working_units(language: Measures, passage: Passage, text: str, measures: list[Measure]) -> dict[str, Unit]:
    """By dimension."""
    groups = defaultdict[str, list[Measure]](list)
    for measure in measures:
        groups[measure.unit.dimension].append(measure)
    fixed = [name for name, pattern in language.words["fixed"].items() if re.search(pattern, text)]
    targets = {name: _target(language, passage, group) for name, group in groups.items()}
    targets |= {unit.dimension: unit for name in fixed for unit in language.units.named(name)}
    spatial = [name for name in POWERS if name in groups]
    if len(spatial) > 1 and re.search(language.words["shapes"], text):
        targets |= _shared_base(language, passage, {name: groups[name] for name in spatial}, targets)
    return targets


def _target(language: Measures, passage: Passage, group: list[Measure]) -> Unit:
    """A rate's unit, which has no number to convert; else the unit asked, if that is neat; else the smallest."""
    if rates := [m for m in group if m.role == "implied"]:
        slashed = [m for m in rates if m.lead == "/"]
        smaller = [m for m in group if m.role == "amount" and m.unit.size < rates[0].unit.size]
        if slashed or not smaller or any(m.lead != language.words["one"] for m in rates):
            return min((m.unit for m in slashed or rates), key=lambda unit: unit.size)
    amounts = [m for m in group if m.role == "amount"]
    stated = [unit for m in amounts for _, unit in m.terms if unit.name] or [group[0].unit]
    asked = [m.unit for m in group if m.role == "asked"] or [m.unit for m in amounts if len(m.terms) > 1]
    if asked and any(unit.size == asked[-1].size for unit in stated) and _are_neat(passage, amounts, asked[-1]):
        return asked[-1]
    return min(stated, key=lambda unit: unit.size)


def _shared_base(
    language: Measures, passage: Passage, groups: dict[str, list[Measure]], targets: dict[str, Unit]
) -> dict[str, Unit]:
    """Units of length, area and volume that are powers of one length."""
    bases = [
        {name: unit for name in groups if (unit := language.units.sized(name, length.size ** POWERS[name]))}
        for length in language.units.of("length")
    ]
    bases = [base for base in bases if len(base) == len(groups)]
    if "volume" in groups and "length" in groups and targets["length"].size > 1 and len(groups["length"]) < 2:
        return {}  # litres for so many kilometres

    def cost(base: dict[str, Unit]) -> tuple[int, int, int]:
        moved = [m for name, group in groups.items() for m in group if m.unit.size != base[name].size]
        awkward = sum(not _are_neat(passage, [m], base[m.unit.dimension]) for m in moved if m.role == "amount")
        return awkward, sum(m.role == "implied" for m in moved), sum(2 - (m.role == "asked") for m in moved)

    return min(bases, key=cost, default={})


def _are_neat(passage: Passage, amounts: Sequence[Measure], target: Unit) -> bool:
    """Whether they come to short decimals in that unit."""
    values = (
        sum((passage[mark].value if mark else 1) * unit.size for mark, unit in measure.terms) / target.size
        for measure in amounts
        if len(measure.terms) > 1 or measure.unit.size != target.size
    )
    return all(_DECIMALS % Fraction(value).denominator == 0 for value in values)
