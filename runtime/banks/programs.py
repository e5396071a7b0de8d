"""MathCAMPS's programs: `[[var a = 3]] [[question b = ['a + 1']]]`."""

import re

from ..expressions.algebra import solve_equation
from ..expressions.parsing import parse_equation
from ..expressions.tree import Tree, operation

_MAX_CHARACTERS = 2000
_STATEMENT = re.compile(r"\[\[(var|question) (\w{1,80}) ?= ?(?:\['([^'\[\]]*)'\]|([^\[\]]*))\]\]")
_NAME = re.compile(r"[^\W\d]\w*")
_REMAINDER = re.compile(r"\(?([^%()]+)%([^%()]+)\)?")


def is_program(text: str) -> bool:
    return text.startswith(("[[var ", "[[question "))


def run_program(program: str) -> Tree:
    """The tree of the one thing that it asks. Raises ValueError for any other program."""
    statements = _STATEMENT.findall(program[:_MAX_CHARACTERS])
    if len(statements) != program.count("[[") or [kind for kind, *_ in statements].count("question") != 1:
        raise ValueError("the program is not a list of variables and one question")
    known: dict[str, str] = {}
    for kind, name, asked, assigned in statements:
        expression = (asked or assigned).strip()
        unknowns = set(_NAME.findall(expression)) - known.keys()
        if name[0].isdigit() and len(unknowns) == 1:  # [[var 10 = 7 + x]]
            name, total = unknowns.pop(), name
            tree = solve_equation(f"{_filled(expression, known | {name: '(x)'})}={total}")
        elif name[0].isdigit():
            raise ValueError(f"the program has no one unknown in {expression[:40]}")
        elif "%" not in expression:
            tree = parse_equation(_filled(expression, known))
        elif (parts := _REMAINDER.fullmatch(expression)) and not re.search("[-+*/]", expression):
            tree = operation("mod", *(parse_equation(_filled(part, known)) for part in parts.groups()))
        else:
            raise ValueError(f"the program has a remainder inside a longer expression: {expression[:40]}")
        known[name] = f"({tree})"
        if kind == "question":
            break
    return tree


def _filled(expression: str, known: dict[str, str]) -> str:
    names = _NAME.findall(expression)
    if missing := [name for name in names if name not in known]:
        raise ValueError(f"the program gives no value for {missing[0][:40]}")
    if sum(len(known[name]) for name in names) > _MAX_CHARACTERS:
        raise ValueError("the program is too long")
    return _NAME.sub(lambda name: known[name[0]], expression)
