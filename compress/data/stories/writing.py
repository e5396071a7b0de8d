"""Turn a template into a story: choose the wordings, then the numbers and the words."""

import re
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from .formulas import Values
from .noise import add_noise
from .numerals import CLOCKS, print_leaf, print_number
from .templates import Question, Template
from .wording import draw_wording

NOISY_SHARE = 0.33
ATTEMPTS = 5000
_VARIABLE = re.compile("[a-z]")
_TOTAL = re.compile("共|总|剩|余|现在|原|平均|合|这时|最后|还|找")
_TWO_FACTORS = re.compile(r"(\w+\()?\{.\}(\*|/|, )\{.\}\)?")
_LEADS = ("",) * 16 + ("问", "问：", "请问", "那么", "那么，", "算一算，", "请你算一算，", "想一想，")
_BLANKS = ("（ ）", "（　　）", "( )", "()", "____")


class Story(NamedTuple):
    text: str
    equation: str | None
    """None if the story cannot be answered."""
    kind: str
    template: str


@dataclass
class Draft:
    """A story whose numbers and words are still letters."""

    template: Template
    question: Question
    asked: str
    facts: list[str]
    echoes: list[str]


def write_story(template: Template, rng: Random) -> Story:
    draft = _draft(template, rng)
    values = _draw_values(draft, rng)
    leaves = {name: print_leaf(values[name], template.sampler.forms[name]) for name in draft.question.needs}
    return Story(_print(draft, values, rng), draft.question.equation.format_map(leaves), template.kind, template.name)


def write_unanswerable(template: Template, rng: Random) -> Story | None:
    """A story that lacks something its question needs, or None if this draft cannot safely be made so."""
    if template.kind == "enough":  # part of a cost may already settle a yes or no
        return None
    draft = _draft(template, rng)
    if "星期" in draft.asked:  # everyone knows how long a week is
        return None
    values = _draw_values(draft, rng)
    spoil = rng.choices((_blur_number, _drop_fact, _ask_of_stranger), (1, 4, 2))[0]
    if not spoil(draft, rng) or not _VARIABLE.search("".join(draft.facts) + draft.asked):
        return None
    draft.echoes.clear()
    return Story(_print(draft, values, rng), None, "unanswerable", template.name)


def _draft(template: Template, rng: Random) -> Draft:
    question = rng.choice(template.questions)
    asked = draw_wording(question.wording, rng)
    stated = set(_VARIABLE.findall(asked))
    facts: list[str] = []
    echoes = []
    movable = 0
    for fact in template.facts:
        text = draw_wording(fact.wording, rng)
        numbers = set(_VARIABLE.findall(text))
        if not text or (numbers and numbers <= stated):
            continue
        if "!" in fact.marks and not numbers <= question.needs:
            continue
        if "?" in fact.marks and not numbers & question.needs and rng.random() < 0.4:
            continue
        if "+" in fact.marks:
            echoes.append(text)
        if "~" in fact.marks:
            facts.insert(len(facts) - rng.randint(0, movable), text)
            movable += 1
        else:
            facts.append(text)
            movable = 0
    if missing := question.needs - stated - set("".join(facts)):
        raise ValueError(f"{template.name} does not print {sorted(missing)} for {asked}")
    return Draft(template, question, asked, facts, echoes)


def _draw_values(draft: Draft, rng: Random) -> Values:
    question = draft.question
    printed = set(_VARIABLE.findall("".join(draft.facts) + draft.asked))
    sign = rng.choice((-1, 1)) if draft.template.kind == "enough" else 1
    for _ in range(ATTEMPTS):
        values = draft.template.sampler.attempt(rng)
        if (
            values is not None
            and len({values[name] for name in printed} - question.constants) == len(printed)
            and all(constraint(values, rng) > 0 for constraint in question.constraints)
            and sign * question.answer(values, rng) > 1e-6
        ):
            return values
    raise ValueError(f"{draft.template.name} has no numbers for {question.equation}")


def _blur_number(draft: Draft, rng: Random) -> bool:
    name = rng.choice(sorted(draft.question.needs))
    form = draft.template.sampler.forms[name]
    text = "\n".join(draft.facts)
    if form in CLOCKS or name in draft.asked or text.count(name) != 1:
        return False
    if form:
        text = re.sub(f"(?<=的){name}(?![米千元吨克倍厘分])", "一部分", text) if form != "." else text
    unit = "(?:[U个本只棵张人元米朵支页岁箱吨]|千克|厘米|千米)"
    if rng.random() < 0.7:
        text = re.sub(f"(?<=[多少了有来出走高矮贵]){name}{unit}", rng.choice(("一些", "一些", "不少")), text)
    text = re.sub(
        f"{name}(?=[U个本只棵张人元米朵支页箱吨千厘倍名辆天块盒袋瓶])", rng.choice(("若干", "若干", "好几")), text
    )
    draft.facts = re.sub("(?<=[多少])不少", "一些", text).split("\n")
    return name not in text


def _drop_fact(draft: Draft, rng: Random) -> bool:
    open_ended = not draft.template.droppable or _TOTAL.search(draft.asked)
    if open_ended and not _TWO_FACTORS.fullmatch(draft.question.equation):
        return False
    name = rng.choice(sorted(draft.question.needs))
    kept = [fact for fact in draft.facts if name not in fact]
    if name in draft.asked or not kept or (kept[0] != draft.facts[0] and not draft.template.droppable):
        return False
    draft.facts = kept
    return True


def _ask_of_stranger(draft: Draft, rng: Random) -> bool:
    needed = "".join(fact for fact in draft.facts if draft.question.needs & set(fact))
    subjects = [letter for letter in "ABCXYZ" if letter in draft.asked and letter in needed]
    if not draft.template.droppable or not subjects or _VARIABLE.search(draft.asked):
        return False
    subject = rng.choice(subjects)
    stranger = "D" if subject in "ABC" else "W"
    if stranger in "".join(draft.facts) or not any(stranger in groups for groups, _ in draft.template.cast):
        return False
    draft.asked = draft.asked.replace(subject, stranger)
    return True


def _print(draft: Draft, values: Values, rng: Random) -> str:
    template, style = draft.template, rng.random()
    parts = [fact + ("，" if rng.random() < 0.7 else "。") for fact in draft.facts]
    if parts and rng.random() < 0.4:
        parts[-1] = parts[-1][:-1] + "。"
    if parts and rng.random() < NOISY_SHARE:
        parts = add_noise(template, parts, draft.asked, draft.echoes, values, rng)
    text = "".join(parts) + _phrase_question(draft.asked, bool(parts), rng)
    letters = set(text)
    table = {name: print_number(values[name], template.sampler.forms[name], style) for name in letters & values.keys()}
    for groups, rows in template.cast:
        if not letters.isdisjoint("".join(groups)):
            for group, row in zip(groups, rng.sample(rows, len(groups)), strict=True):
                table.update(zip(group, row, strict=False))
    text = text.translate(str.maketrans(table)).replace("的的", "的")
    marks = rng.random()
    return text.replace("。", "．") if marks < 0.15 else text.replace("，", ",") if marks < 0.2 else text


def _phrase_question(asked: str, led: bool, rng: Random) -> str:
    if "_" in asked and rng.random() < 0.07:
        return asked.replace("_", rng.choice(_BLANKS)) + rng.choice(("。", ""))
    asked = asked.replace("_", "多少" if rng.random() < 0.65 or asked.endswith("_") else "几")
    if asked.endswith("。"):
        return asked
    lead = rng.choice(_LEADS) if led and "，" not in asked else ""
    return lead + asked + rng.choice(("？", "？", "？", "?", "?", ""))
