"""Other trees with the same value: equivalent forms of a target, and a tree solved for one of its leaves."""

from collections.abc import Iterator

from penjing.runtime.expressions.grammar import Prefix, fits, right_children
from penjing.runtime.expressions.operators import OPERATORS

ADD, SUBTRACT, MULTIPLY, DIVIDE = map(OPERATORS.index, "+-*/")
_FAMILY = {ADD: (ADD, SUBTRACT), SUBTRACT: (ADD, SUBTRACT), MULTIPLY: (MULTIPLY, DIVIDE), DIVIDE: (MULTIPLY, DIVIDE)}


def equivalent_forms(prefix: Prefix, leaf: int, most: int) -> list[Prefix]:
    """The tree itself, then those that the fewest rewrites reach."""
    forms, seen = [prefix], {prefix}
    for form in forms:
        for other in _rewrites(form, leaf):
            if len(forms) >= most:
                return forms
            if other not in seen and fits(other, leaf):
                seen.add(other)
                forms.append(other)
    return forms


def solve_for(prefix: Prefix, leaf: int, number: int) -> Prefix | None:
    """The tree that gives `number`, when `number` stands for the value of the whole. None unless it occurs once."""
    if prefix.count(number) != 1:
        return None
    known: Prefix = (number,)
    while len(prefix) > 1:
        operator, left, right = _split(prefix, leaf)
        if operator not in _FAMILY:
            return None
        forward, inverse = _FAMILY[operator]
        if number in left:
            known, prefix = (inverse if operator == forward else forward, *known, *right), left
        else:
            known, prefix = (inverse, *known, *left) if operator == forward else (inverse, *left, *known), right
    return known if fits(known, leaf) else None


def _split(prefix: Prefix, leaf: int) -> tuple[int, Prefix, Prefix]:
    middle = right_children(prefix, leaf)[0]
    return prefix[0], prefix[1:middle], prefix[middle:]


def _rewrites(prefix: Prefix, leaf: int) -> Iterator[Prefix]:
    """Trees one rewrite away. Each rule is written for + and -, and holds for * and / as well."""
    if len(prefix) == 1:
        return
    operator, left, right = _split(prefix, leaf)
    if family := _FAMILY.get(operator):
        forward, inverse = family
        if operator == forward and left != right:
            yield (operator, *right, *left)
        if left[0] in family:
            inner, a, b = _split(left, leaf)
            yield (inner, operator, *a, *right, *b)  # (a-b)+c = (a+c)-b
            yield (inner, *a, forward if inner == operator else inverse, *b, *right)  # (a-b)+c = a-(b-c)
        if right[0] in family:
            inner, b, c = _split(right, leaf)
            yield (forward if inner == operator else inverse, operator, *left, *b, *c)  # a-(b-c) = (a-b)+c
        yield from _distributed(operator, left, right, leaf)
    yield from ((operator, *other, *right) for other in _rewrites(left, leaf))
    yield from ((operator, *left, *other) for other in _rewrites(right, leaf))


def _distributed(operator: int, left: Prefix, right: Prefix, leaf: int) -> Iterator[Prefix]:
    one = (leaf,)  # the first constant is always 1
    if operator in (ADD, SUBTRACT) and right[0] in (MULTIPLY, DIVIDE):
        inner, c, d = _split(right, leaf)
        if inner == MULTIPLY and left in (c, d):
            yield (MULTIPLY, *left, operator, *one, *(d if left == c else c))  # a-a*p = a*(1-p)
        if left[0] == inner:
            _, a, b = _split(left, leaf)
            if b == d:
                yield (inner, operator, *a, *c, *b)  # a*n+c*n = (a+c)*n
            elif a == c and inner == MULTIPLY:
                yield (inner, *a, operator, *b, *d)
    elif operator == MULTIPLY and len(left) == 1 and right[0] in (ADD, SUBTRACT) and right[1:2] == one:
        yield (right[0], *left, MULTIPLY, *left, *right[2:])
