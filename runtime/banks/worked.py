"""One equation from a worked solution, by putting each step in the place where a later one uses its result."""

import re
from fractions import Fraction

from ..expressions.notation import FOLD
from ..expressions.parsing import MAX_CHARACTERS, MAX_OPERATORS, parse_equation
from ..expressions.tree import Tree, operation, walk
from ..marking.answers import agree
from ..text.quantities import find_quantities

_MARKED = re.compile(r"<<([^<>]*)>>")
_PLAIN = re.compile(
    r"(?<![\d.(\[])[(\[]*+\.?\d(?:[\d.%()\[\]+\-*/×÷^ ]|,(?=\d{3})|x(?= ?[\d(]))*+"
    r"(?:= ?\$?[\d(][\d.%/]*+(?:,\d{3})*+(?<![./]))?"
)


def join_steps(worked: str, problem: str, answer: Fraction | None) -> Tree | None:
    """The last step that gives the answer, or with no answer the last step. None if there is no such step."""
    text = worked[:MAX_CHARACTERS].translate(FOLD)
    given = {quantity.value for quantity in find_quantities(problem[:MAX_CHARACTERS])}
    results: dict[Fraction, Tree] = {}
    fresh: set[Fraction] = set()  # results that no step has used yet

    def expand(node: Tree) -> Tree:
        if node.operator:
            return operation(node.operator, *map(expand, node.operands))
        if node.value in results and (node.value in fresh or not (node.value in given or node.value in (1, 2))):
            fresh.discard(node.value)
            return results[node.value]
        return node

    last = None
    for step in _MARKED.findall(text) or [step for step in _PLAIN.findall(text.replace("$", "")) if "=" in step]:
        try:
            tree = parse_equation(step)
            whole = expand(tree) if tree.operator else None
        except ValueError:
            continue
        if whole and all(index <= 2 * MAX_OPERATORS for index, _ in enumerate(walk(whole))):
            results[whole.value] = whole
            fresh.add(whole.value)
            last = whole if answer is None or agree(whole.value, answer) else last
    return last
