"""MathCAMPS's programs: `[[var a = 3]] [[question b = ['a + 1']]]`."""

import re

from ..expressions.parsing import MAX_CHARACTERS, parse_equation
from ..expressions.tree import Tree, operation

_STATEMENT = re.compile(r"\[\[(var|question) (\w{1,80}) ?= ?(?:\['([^'\[\]]*)'\]|([^\[\]]*))\]\]")
_NAME = re.compile(r"[^\W\d]\w*")
_REMAINDER = re.compile(r"\(?([^%()]+)%([^%()]+)\)?")


def is_program(text: str) -> bool:
    return text.startswith(("[[var ", "[[question "))


def run_program(program: str) -> Tree:
    """The tree of the one thing that it asks. Raises ValueError for any other program."""
    statements = _STATEMENT.findall(program[:MAX_CHARACTERS])
    if len(statements) != program.count("[[") or [kind for kind, *_ in statements].count("question") != 1:
        raise ValueError("the program is not a list of variables and one question")
    known: dict[str, str] = {}

    def substitute(expression: str) -> Tree:
        if sum(len(known.get(name, "")) for name in _NAME.findall(expression)) > MAX_CHARACTERS:
            raise ValueError("the program is too long")
        return parse_equation(_NAME.sub(lambda name: known.get(name[0], f"{name[0]}_"), expression))

    for kind, name, asked, assigned in statements:
        if name[0].isdigit():
            raise ValueError("the program has an unknown")
        expression = (asked or assigned).strip()
        if "%" not in expression:
            tree = substitute(expression)
        elif (parts := _REMAINDER.fullmatch(expression)) and not re.search("[-+*/]", expression):
            tree = operation("mod", substitute(parts[1]), substitute(parts[2]))
        else:
            raise ValueError(f"the program has a remainder inside a longer expression: {expression[:40]}")
        known[name] = f"({tree})"
        if kind == "question":
            break
    return tree
