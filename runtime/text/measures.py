"""Putting a problem's measures into one unit for each dimension, so that the model needs no conversions.

Compounds (2元8角) and clock times become one quantity each. The unit asked is rewritten too, and the result is
converted back. A problem whose units agree is left as it is.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from . import words
from .clocks import Clock, Clocks
from .passage import QUANTITY, Passage
from .slots import Slot, shape_of
from .units import CHINESE, ENGLISH, Unit, Units

_POWERS = {"length": 1, "area": 2, "volume": 3}
_DAY = 24 * 3600
_DECIMALS = 10**6  # a value with more places than this is awkward


class Measure(NamedTuple):
    start: int
    end: int
    role: Literal["amount", "implied", "asked"]
    lead: str  # 每 or 多少
    terms: tuple[tuple[str, Unit], ...]  # a mark, or nothing for a 1, and its unit; several in a compound

    @property
    def unit(self) -> Unit:
        return self.terms[0][1]


class Unified(NamedTuple):
    text: str
    worked: Unit | None = None  # the unit of the model's result, and the one to give it in, where units were rewritten
    asked: Unit | None = None
    has_clocks: bool = False


class Measures:
    def __init__(self, language: str, units: Units) -> None:
        self._words, self._units, self.clocks = words.load("measures")[language], units, Clocks(language)
        self._gap = " " * (language == "english")
        leads = "|".join(f"({self._words[role]})" for role in ("amount", "implied", "asked"))
        scale, gap = (
            f"([{''.join(self._words['scales'])}]?)" if self._words["scales"] else "()",
            "[ -]?" * len(self._gap),
        )
        self._measure = re.compile(f"(?:{leads}){gap}{scale}({units.pattern})(?!{self._words['not_unit']})")
        self._joint, self._marks, self._shapes = (re.compile(self._words[n]) for n in ("joint", "marks", "shapes"))
        self._only_joined, self._sure = (re.compile(self._words[name]) for name in ("only_joined", "sure"))
        self._tail = re.compile(f"({QUANTITY.pattern}|[{self._words['digits']}])(?={self._words['ends']})")
        self._gate = re.compile(
            "|".join([self.clocks.gate.pattern, self._words["money"], *self._words["fixed"].values()])
        )

    def unify(self, passage: Passage, text: str, asks_clock: bool) -> Unified:
        if "sign" in self._words and "cent" in text:
            text = re.sub(self._words["sign"][0], r"\1" + self._words["sign"][1], text)
        matches = list(self._measure.finditer(text))
        if self._are_plain(matches) and not self._gate.search(text):
            return Unified(text)
        clocks = self.clocks.find(passage, text)
        matches = [m for m in matches if not any(clock.start <= m.start() < clock.end for clock in clocks)]
        measures = self._measures(passage, text, matches, bool(clocks))
        if asks_clock:
            measures = [m for m in measures if m.role != "asked"]
        targets = self._targets(passage, text, measures, clocks)
        edits = [(m.start, m.end, self._rewrite(passage, text, m, targets.get(m.unit.dimension))) for m in measures]
        edits += [(c.start, c.end, self._rewrite_clock(passage, text, c, targets["time"])) for c in clocks]
        worked, asked = self._result_units(text, measures, targets, asks_clock and bool(clocks))
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return Unified(text, worked, asked, bool(clocks))

    def unit_meant(self, text: str, clause: str) -> str:
        """For a question such as 多长 in a text whose units agree: that unit, or its square or cube."""
        wanted = next((name for name, pattern in self._words["vague"].items() if re.search(pattern, clause)), "")
        stated = [
            unit
            for match in self._measure.finditer(text)
            if match[1] and not match[4]
            for unit in self._units.named(match[5])
        ]
        units = {unit for unit in stated if unit.dimension == wanted and not unit.is_loose}
        if not units and wanted in _POWERS:
            sizes = {unit.size ** _POWERS[wanted] for unit in stated if unit.dimension == "length"}
            units = {unit for size in sizes if (unit := self._units.sized(wanted, size))}
        return self._units.plural(units.pop()) if len(units) == 1 else ""

    def _are_plain(self, matches: Sequence[re.Match[str]]) -> bool:
        """Most problems: one spelling for each dimension, and no number straight after a unit."""
        seen: dict[str, str] = {}
        for match in matches:
            for unit in self._units.named(match[5]):
                if seen.setdefault(_family(unit), spelled := match[4] + unit.name) != spelled:
                    return False
            if self._tail.match(match.string, match.end()) or QUANTITY.match(match.string, match.end()):
                return False
        return True

    def _measures(self, passage: Passage, text: str, matches: list[re.Match[str]], has_clocks: bool) -> list[Measure]:
        present = {unit.dimension for m in matches for unit in self._units.named(m[5]) if not unit.is_loose}
        present |= {"time"} if has_clocks or re.search(self._words["time"], text) else set()
        present -= set() if re.search(self._words["money"], text) else {"money"}
        measures, has_whole_days = list[Measure](), re.search(self._words["whole_days"], text)
        for match in matches:
            last = measures[-1] if measures and self._joint.fullmatch(text, measures[-1].end, match.start()) else None
            unit = self._unit(passage, match, present, last)
            if unit is None:
                continue
            if has_whole_days and unit.dimension == "days":
                unit = unit._replace(dimension="time", size=unit.size * _DAY)
            role: Literal["amount", "implied", "asked"] = "amount" if match[1] else "implied" if match[2] else "asked"
            if (
                last
                and last.lead in ("", self._words["one"], match[3])
                and _continues(passage, last, role, match[1], unit)
            ):
                terms = (*last.terms, (match[1] or "", unit))
                measures[-1] = last._replace(end=match.end(), terms=terms, role=role)
            else:
                measures.append(Measure(*match.span(), role, match[2] or match[3] or "", ((match[1] or "", unit),)))
        barred = [dimension for dimension, pattern in self._words["unless"].items() if re.search(pattern, text)]
        return [
            self._with_tail(passage, text, measure)
            for measure in measures
            if measure.unit.dimension not in barred and (measure.role, measure.unit.dimension) != ("implied", "money")
        ]

    def _unit(self, passage: Passage, match: re.Match[str], present: set[str], last: Measure | None) -> Unit | None:
        """A loose spelling takes the dimension of the measure that it continues, or of the text's other units."""
        units = self._units.named(match[5])
        if units[0].is_loose and not self._sure.match(match.string, match.start(5)):
            joined = [unit for unit in units if last and unit.dimension == last.unit.dimension]
            if not (
                joined or self._marks.search(match.string) or self._only_joined.match(match.string, match.start(5))
            ):
                joined = sorted((u for u in units if u.dimension in present), key=lambda u: u.dimension != "time")
            units = joined
        if not units or (match[1] and passage[match[1]].shape in ("[percent]", "[large percent]")):
            return None
        if match[1] and units[0].dimension == "months" and passage[match[1]].value > 1000:  # 2023年
            return None
        scale = self._words["scales"].get(match[4], 1)
        return units[0]._replace(name=match[4] + units[0].name, size=units[0].size * scale)

    def _with_tail(self, passage: Passage, text: str, measure: Measure) -> Measure:
        """1米35 and 3元5 leave their last unit out."""
        tail = self._tail.match(text, measure.end)
        if (
            not tail
            or measure.role == "asked"
            or len(measure.terms) > 1
            or measure.unit.name not in self._words["tailed"]
        ):
            return measure
        mark, places = tail[1], len(passage.printed(tail[1]))
        if mark in self._words["digits"]:
            digit = Fraction(self._words["digits"].index(mark))
            mark = passage.mark(Slot(digit, shape_of(digit), (0, 0)), mark)
        if passage[mark].value not in range(1, 100) or places > 2:
            return measure
        unit = measure.unit._replace(name="", size=measure.unit.size / 10**places)
        return measure._replace(end=tail.end(), role="amount", terms=(*measure.terms, (mark, unit)))

    def _targets(self, passage: Passage, text: str, measures: list[Measure], clocks: list[Clock]) -> dict[str, Unit]:
        """The unit to work in, for each dimension."""
        groups = defaultdict[str, list[Measure]](list)
        for measure in measures:
            groups[measure.unit.dimension].append(measure)
        fixed = [self._units.named(name)[0] for name, words_ in self._words["fixed"].items() if re.search(words_, text)]
        targets = {name: self._target(passage, text, group) for name, group in groups.items()}
        targets |= {unit.dimension: unit for unit in fixed}
        if clocks and "time" not in targets:
            targets["time"] = self._units.named(self.clocks.units[any(clock.minute for clock in clocks)])[0]
        spatial = [name for name in _POWERS if name in groups]
        if len(spatial) > 1 and self._shapes.search(text):
            targets |= self._shared_base(passage, {name: groups[name] for name in spatial}, targets)
        return targets

    def _target(self, passage: Passage, text: str, group: list[Measure]) -> Unit:
        """A rate's unit, which has no number to convert; else the unit asked, if that is neat; else the smallest."""
        if rates := [m for m in group if m.role == "implied"]:
            slashed = [m for m in rates if m.lead == "/"]
            smaller = [m for m in group if m.role == "amount" and m.unit.size < rates[0].unit.size]
            if slashed or not smaller or any(m.lead != self._words["one"] for m in rates):
                return min((m.unit for m in slashed or rates), key=lambda unit: unit.size)
        amounts = [m for m in group if m.role == "amount"]
        stated = [unit for m in amounts for _, unit in m.terms if unit.name] or [group[0].unit]
        asked = [m.unit for m in group if m.role == "asked"] or [m.unit for m in amounts if len(m.terms) > 1]
        if asked and any(unit.size == asked[-1].size for unit in stated) and _are_neat(passage, amounts, asked[-1]):
            return asked[-1]
        return min(stated, key=lambda unit: unit.size)

    def _shared_base(
        self, passage: Passage, groups: dict[str, list[Measure]], targets: dict[str, Unit]
    ) -> dict[str, Unit]:
        """Units of length, area and volume that are powers of one length."""
        bases = [
            {name: unit for name in groups if (unit := self._units.sized(name, length.size ** _POWERS[name]))}
            for length in self._units.of("length")
        ]
        bases = [base for base in bases if len(base) == len(groups)]
        if "volume" in groups and "length" in groups and targets["length"].size > 1 and len(groups["length"]) < 2:
            return {}  # litres for so many kilometres

        def cost(base: dict[str, Unit]) -> tuple[int, int, int]:
            moved = [m for name, group in groups.items() for m in group if m.unit.size != base[name].size]
            awkward = sum(not _are_neat(passage, [m], base[m.unit.dimension]) for m in moved if m.role == "amount")
            return awkward, sum(m.role == "implied" for m in moved), sum(2 - (m.role == "asked") for m in moved)

        return min(bases, key=cost, default={})

    def _rewrite(self, passage: Passage, text: str, measure: Measure, target: Unit | None) -> str:
        printed = text[measure.start : measure.end]
        if target is None or (len(measure.terms) == 1 and measure.unit.size == target.size):
            return printed
        name = self._gap + self._units.plural(target)
        if measure.role == "asked":
            return measure.lead + name
        terms = [(mark, unit.size / target.size) for mark, unit in measure.terms]
        if measure.role == "amount":
            return passage.convert(terms, printed, name) + name
        is_question = re.search(self._words["asked"], re.split("[,.;?]", text[measure.end :], maxsplit=1)[0])
        lead = self._words["each"] * (measure.lead != self._words["one"] and not (is_question and passage.is_chinese))
        return lead + passage.convert(terms, f"1{self._gap}{measure.unit.name}", name) + name

    def _rewrite_clock(self, passage: Passage, text: str, clock: Clock, target: Unit) -> str:
        hour, minute = (self._units.named(name)[0].size / target.size for name in self.clocks.units)
        terms = [(clock.hour, hour), *[("", clock.more_hours * hour)] * bool(clock.more_hours)]
        terms += [(clock.minute, minute)] if clock.minute and passage[clock.minute].value else []
        name = self.clocks.word if hour == 1 else self._gap + self._units.plural(target)
        return passage.convert(terms, text[clock.start : clock.end], name, "[tens]", True) + self.clocks.word

    def _result_units(
        self, text: str, measures: list[Measure], targets: dict[str, Unit], is_clock: bool
    ) -> tuple[Unit | None, Unit | None]:
        if is_clock:
            return targets["time"], self._units.named(self.clocks.units[1])[0]
        if asked := [measure.unit for measure in measures if measure.role == "asked"]:
            return targets[asked[-1].dimension], asked[-1]
        for dimension, pattern in self._words["vague"].items():
            if dimension in targets and re.search(pattern, text):
                main = self._units.named(self._words["unit_of_money"])[0]
                is_change = main.dimension == dimension and targets[dimension].size < main.size
                return targets[dimension], main if is_change else targets[dimension]
        return None, None


def _family(unit: Unit) -> str:
    return "length" if unit.dimension in _POWERS else "time" if unit.dimension == "days" else unit.dimension


def _continues(passage: Passage, last: Measure, role: str, mark: str | None, unit: Unit) -> bool:
    """Whether a measure is the smaller part of the one before it, as the 8角 of 2元8角 or the 几角 of 几元几角."""
    larger = last.terms[-1][1]
    if larger.dimension != unit.dimension or larger.size <= unit.size or role == "implied":
        return False
    if "asked" in (role, last.role):
        return role == last.role
    return passage[mark or ""].value * unit.size < larger.size


def _are_neat(passage: Passage, amounts: Sequence[Measure], target: Unit) -> bool:
    """Whether they come to short decimals in that unit."""
    values = (
        sum((passage[mark].value if mark else 1) * unit.size for mark, unit in measure.terms) / target.size
        for measure in amounts
        if len(measure.terms) > 1 or measure.unit.size != target.size
    )
    return all(_DECIMALS % Fraction(value).denominator == 0 for value in values)


MEASURES = {True: Measures("chinese", CHINESE), False: Measures("english", ENGLISH)}  # by whether a text is Chinese
