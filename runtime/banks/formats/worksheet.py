"""Plain text: one problem a line, or problems with numbers, choices (as in Aiken), answer lines or a key at the end."""

import csv
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ..choices import find_choices
from .looks import is_arithmetic, is_heading, is_label, is_problem, is_question, is_value, is_worded
from .numbering import Number, key_entries, leading_number
from .record import Record
from .source import Source

_LABELS = {
    "answer": "(?:参考|正确|标准)?答案|答|得数|结果|(?:correct |final |the )?answer|ans|correct|key|result",
    "equation": "算式|列式|方程|equation|formula|expression",
    "solution": "答案解析|解析|解答|详解|分析|解题过程|解|solution|working|explanation|steps",
    "text": "题目|题干|问题|问|question|problem|q",
    "other": "难度|题型|知识点|考点|分值|点评|difficulty|topic|points|marks|feedback",
}
_NAMES = "|".join(f"(?P<{role}>{names})" for role, names in _LABELS.items())
_FIELD = re.compile(
    rf"(?:[【\[]|\*\*)?(?:{_NAMES})(?:\s?\d{{1,4}}(?=[:：]))?\s?"
    r"(?:[】\]][:：]?|[:：](?:\*\*)?|\*\*[:：]"
    r"|(?:(?<=答案)|(?<=answer))(?:[是为]| is\b| ?=)?(?=\s{0,3}(?:[\d$]|[A-H]$)))\s*",
    re.I,
)
_INLINE = re.compile(
    rf"(?<=[?？。．.)）\s])[(（]?[【\[]?(?:{_LABELS['answer']})\s?[】\]:：][:：]?([^?？\n]{{1,60}})$", re.I
)
_TRAILING = re.compile(r"(?<=[?？])\s{1,9}([\d./%]{1,20})$")
_CHOICE = re.compile(r"[(（]?([A-Ha-hＡ-Ｈ])\s?[.．、)）:：]\s*(\S.*)")
_KEY_HEADING = re.compile(
    r"[-=#*【\[\s]{0,12}(?:附[:：]?)?(?:.{0,12}?参考答案|(?:标准|练习|习题)?答案"
    r"|answers|answer key|answer sheet|key|solutions)"
    r"(?:[与及和]解析)?[-=*】\]:：\s]{0,12}(?![^\d(（①第])",
    re.I,
)


@dataclass
class _Problem:
    line: int
    number: int | None
    parts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    last: str = "text"  # the role of its latest line
    asks: bool = False
    key_fault: str = ""

    def add(self, role: str, words: str) -> None:
        self.last = role
        if role == "text" and (inline := _INLINE.search(words)) and re.search(r"\d|[A-H]", inline[1]):
            words, answer = words[: inline.start()].strip(), inline[1].strip()
            self.add("answer", answer.rstrip(")）") if inline[0][0] in "(（" else answer)
        elif role == "text" and (trailing := _TRAILING.search(words)) and is_worded(words):
            words = words[: trailing.start()]
            self.add("answer", trailing[1])
        if words:
            self.parts[role].append(words)
            self.asks |= role == "text" and is_question(words)

    def record(self) -> Record:
        cells: dict[str, object] = {role: "\n".join(lines) for role, lines in self.parts.items() if lines}
        if len(answers := self.parts["answer"]) > 1:
            cells["answer"] = tuple(answers)
        if len(choices := self.parts["choices"]) == 1 and not answers and not find_choices(choices[0])[1]:
            cells["answer"] = str(cells.pop("choices"))[2:]  # Q: … A: 210
        return Record(f"line {self.line}", cells | {"id": self.number}, key_fault=self.key_fault)


def read_worksheet(head: list[str], source: Source, is_quoted: bool) -> Iterator[Record]:
    """Problems wait for the end of the file only where a key may stand there."""
    sheet, held = _Sheet([line.strip() for line in head]), list[_Problem]()
    waits = bool(sheet.style) or any(_KEY_HEADING.match(line.strip()) for line in source)
    for number, line in enumerate(source, 1):
        line = line.strip()
        if is_quoted and len(line) < csv.field_size_limit() and re.fullmatch(r'".*"[,;]*', line):
            line = next(csv.reader([line.rstrip(",;")]))[0]
        held += sheet.read(number, line)
        if not waits:
            yield from (problem.record() for problem in held)
            held.clear()
    held += sheet.close()
    _give_keys(held, sheet.keys)
    yield from (problem.record() for problem in held)
    if sheet.headings:
        shown = ", ".join(map(str, sheet.headings[:5])) + ", …" * (len(sheet.headings) > 5)
        logging.getLogger("penjing").info("%s: skipped as a heading: line %s", source.path, shown)


class _Sheet:
    """Reads a line at a time, and gives each problem once it is complete."""

    def __init__(self, head: list[str]) -> None:
        self.keys: list[tuple[int | None, str]] = []
        self.headings: list[int] = []
        self.style = _style(head)
        self._is_structured = bool(self.style) or any(_FIELD.match(line) or _CHOICE.match(line) for line in head)
        self._has_problems = any(map(is_problem, head))
        self._problem: _Problem | None = None
        self._number = self._count = self._unanswered = 0
        self._is_key = self._follows_blank = False

    def read(self, number: int, line: str) -> list[_Problem]:
        follows_blank, self._follows_blank = self._follows_blank, not line
        if not line or self._read_key(line):
            return []
        problem, label, own = self._problem, _FIELD.match(line), self._own_number(line)
        if own or (label and label["text"] and not (problem and problem.last == "text" and not problem.asks)):
            return self._start(number, own.rest if own else line, own)
        if problem and (role := self._role(line, label, problem, follows_blank)):
            problem.add(role, line[label.end() :] if label else line)
            return []
        is_title = not self._count and self._has_problems and not is_problem(line) and not is_question(line)
        is_title |= self._has_problems and is_label(line)
        if is_heading(line) or (is_title and not is_arithmetic(line) and not line.endswith(("，", ","))):
            self.headings.append(number)
            return self.close()
        return self._start(number, line, None)

    def close(self) -> list[_Problem]:
        problem, self._problem = self._problem, None
        self._unanswered += bool(problem and not problem.parts["answer"])
        return [problem] if problem else []

    def _start(self, line: int, words: str, own: Number | None) -> list[_Problem]:
        done = self.close()
        self._problem, self._count = _Problem(line, own.value if own else None), self._count + 1
        self._number = own.value if own else self._number
        self._problem.add("text", words[label.end() :] if (label := _FIELD.match(words)) and label["text"] else words)
        return done

    def _own_number(self, line: str) -> Number | None:
        own = leading_number(line)
        if not own or own.style != self.style:
            return None
        return own if own.is_clear or (own.value in (1, self._number + 1) and is_worded(own.rest)) else None

    def _role(self, line: str, label: re.Match[str] | None, problem: _Problem, follows_blank: bool) -> str:
        """What the line is to the problem above it, if anything."""
        if label:
            return label.lastgroup or ""
        if (
            _CHOICE.match(line)
            and (problem.last == "choices" or line.lstrip("(（")[0] in "AaＡ")
            and not is_question(line)
        ):
            return "choices"
        if not problem.parts[problem.last]:  # a label or a number on a line of its own
            return problem.last
        if problem.asks and is_worded(problem.parts["text"][-1]) and not is_question(line):
            if is_value(line.lstrip("=＝ ")) and not problem.parts["answer"]:
                return "answer"
            if is_arithmetic(line) and re.search("[=＝]", line):
                return "equation" if problem.last == "equation" else "solution"
        if is_heading(line) or (problem.asks and is_label(line) and (follows_blank or problem.last == "text")):
            return ""
        if problem.last == "text":
            runs_on = problem.parts["text"][-1].endswith(("，", ",", "：", ":"))
            is_part = problem.number is not None and (leading_number(line) or not is_problem(line))
            is_unfinished = not problem.asks and (problem.number is not None or not follows_blank)
            return "text" if is_part or (is_unfinished and (self._is_structured or runs_on)) else ""
        is_next = (is_problem(line) and is_question(line)) or (
            problem.number is None and (follows_blank or is_problem(line))
        )
        return "" if is_next else problem.last if problem.last in ("solution", "equation") else "other"

    def _read_key(self, line: str) -> bool:
        """Whether the line belongs to the key, which lasts until the next problem."""
        own, heading = leading_number(line), _KEY_HEADING.match(line)
        rest = line[heading.end() :] if heading else line
        if (heading and self._problem and not self._problem.parts["answer"]) or (heading and self._unanswered):
            is_own = _FIELD.match(line) and (len(list(key_entries(rest))) < 2 if rest else not self._unanswered)
            self._is_key |= not is_own
        elif own and self._unanswered and own.value == 1 < self._number and own.style == self.style:
            is_entry = re.fullmatch("[A-H]", own.rest) or is_value(own.rest) or len(list(key_entries(line))) > 1
            self._is_key |= bool(is_entry) and not is_question(line) and (own.is_clear or bool(self.headings))
        if self._is_key and is_problem(line) and (re.search("[?？]", line) or (is_question(line) and "=" not in line)):
            self._is_key = False
        if self._is_key and rest and not is_heading(rest):
            entries = list(key_entries(rest))
            if not self.style and (own := leading_number(rest)) and not own.is_clear and len(entries) == 1:
                entries = []
            if entries or not self.keys or self.keys[-1][0] is None:
                self.keys += entries or [(None, rest)]
            elif not self.keys[-1][1] or ((label := _FIELD.match(rest)) and label["answer"]):
                self.keys[-1] = self.keys[-1][0], rest
        return self._is_key


def _style(head: list[str]) -> str:
    """How the problems are numbered, if they are."""
    numbers = [own for line in head if (own := leading_number(line)) and (not own.rest or not is_value(own.rest))]
    for own in numbers:
        alike = [other.value for other in numbers if other.style == own.style]
        counts = sum(b == a + 1 for a, b in pairwise(alike))
        is_clear = any(other.is_clear for other in numbers if other.style == own.style)
        if own.is_clear or (own.value == 1 and (counts > 1 or (counts and is_clear)) and 2 * counts >= len(alike) - 1):
            is_part = own.style in ("bracketed", "circled") and 1 in alike[1:] and not is_problem(own.rest)
            return "" if is_part else own.style
    return ""


def _give_keys(problems: list[_Problem], keys: list[tuple[int | None, str]]) -> None:
    """By number, or else by order. Where the counts differ, no problem gets a key that may be another's."""
    if not keys:
        return
    waiting, found = defaultdict[int | None, list[_Problem]](list), defaultdict[int | None, list[str]](list)
    is_ordered = any(number is None for number, _ in keys) and not any(number for number, _ in keys)
    for index, problem in enumerate(problems, 1):
        waiting[None if is_ordered else problem.number or index].append(problem)
    for number, key in keys:
        found[number].append(key)
    has_gaps = not any(p.number for p in problems) and not is_ordered and waiting.keys() != found.keys() - {None}
    for number, own in waiting.items():
        own = own if len(own) == len(found[number]) else [problem for problem in own if not problem.parts["answer"]]
        for index, problem in enumerate(own):
            if len(own) == len(found[number]) and not has_gaps:
                key = found[number][index]
                problem.add("answer", key[label.end() :] if (label := _FIELD.match(key)) and label["answer"] else key)
            elif found[number] or has_gaps:
                problem.key_fault = "the key at the end doesn't have one entry for each problem; number both alike"
