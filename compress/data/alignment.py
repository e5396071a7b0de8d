"""Turning an equation into the tree that a decoder should write: its numbers become quantities or constants."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations

from penjing.runtime.expressions.grammar import Prefix, fits
from penjing.runtime.expressions.operators import OPERATORS
from penjing.runtime.expressions.tree import Tree, operation, walk
from penjing.runtime.text.reading import Slot

_RATIOS = ("[fraction]", "[mixed]", "[percent]", "[large percent]")
Factor = tuple[Tree, int]  # with the exponent 1 or -1


def ground(tree: Tree, slots: Sequence[Slot]) -> Tree:
    """The same value, written with the problem's own quantities wherever the equation spells one out.

    Banks write the quantity (2/5) as `*2/5`, 八折 as `8/10`, 3% as `3*0.01` and two dozen as `2*12`.
    """
    known = {slot.value for slot in slots}
    ratios = {slot.value for slot in slots if slot.shape in _RATIOS}

    def is_foreign(leaf: Tree) -> bool:
        return leaf.value not in known

    def visit(node: Tree) -> Tree:
        if not node.operator:
            return _respell(node, known, ratios)
        if node.operator not in OPERATORS:  # the solver rounds; the decoder doesn't
            return visit(node.operands[0])
        if node.operator in ("*", "/"):
            factors = _factors(node, 1)
            for i, j in sorted(combinations(range(len(factors)), 2), key=lambda pair: pair[1] - pair[0]):
                (a, a_power), (b, b_power) = factors[i], factors[j]
                if a.operator or b.operator or not b.value:
                    continue
                value = a.value * b.value ** (a_power * b_power)
                spelled = value in ratios and j == i + 1 and a_power != b_power and a.value.denominator == 1
                both = is_foreign(a) and is_foreign(b)
                if value in known and b.value != 1 and (both or (spelled and (is_foreign(a) or len(factors) == 2))):
                    if len(factors) > 2 and _holds(node, a, b):
                        break  # the pair is a subtree, which the recursion will reach
                    factors[i] = (Tree(value), a_power)
                    del factors[j]
                    return visit(_product(factors))
            if node.operator == "*" and node.operands[1].text == "100%":
                return visit(node.operands[0])
        return operation(node.operator, *map(visit, node.operands))

    return visit(tree)


def choose_constants(trees: Iterable[tuple[Tree, Sequence[Slot]]], least: int, most: int) -> list[Fraction]:
    """The numbers that equations most often need and their problems don't give. 1 is always among them."""
    counts = Counter({Fraction(1): 10**9})
    for tree, slots in trees:
        counts.update({node.value for node in walk(tree) if not node.operator} - {slot.value for slot in slots})
    ranked = sorted(counts, key=lambda value: (-counts[value], value))
    return [value for value in ranked[:most] if counts[value] >= least]


def to_prefix(
    tree: Tree, slots: Sequence[Slot], operators: Sequence[str], constants: Sequence[Fraction]
) -> Prefix | None:
    """None if the tree needs a number or an operator that the model lacks, or is too large."""
    candidates = {value: len(operators) + index for index, value in enumerate(constants)}
    candidates |= {
        slot.value: len(operators) + len(constants) + index for index, slot in reversed(list(enumerate(slots)))
    }
    try:
        prefix = tuple(operators.index(n.operator) if n.operator else candidates[n.value] for n in walk(tree))
    except (KeyError, ValueError):
        return None
    return prefix if fits(prefix, len(operators)) else None


def _respell(leaf: Tree, known: set[Fraction], ratios: set[Fraction]) -> Tree:
    if leaf.value not in known:
        if -leaf.value in known:
            return operation("-", Tree(Fraction(0)), Tree(-leaf.value))
        if leaf.value / 100 in ratios and leaf.value > 4:
            return operation("*", Tree(leaf.value / 100), Tree(Fraction(100)))
    return leaf


def _holds(node: Tree, a: Tree, b: Tree) -> bool:
    return any(len(n.operands) == 2 and n.operands[0] is a and n.operands[1] is b for n in walk(node))


def _factors(node: Tree, power: int) -> list[Factor]:
    if node.operator not in ("*", "/"):
        return [(node, power)]
    return _factors(node.operands[0], power) + _factors(node.operands[1], power if node.operator == "*" else -power)


def _product(factors: list[Factor]) -> Tree:
    tree = factors[0][0]  # the leftmost factor is never a divisor
    for factor, power in factors[1:]:
        tree = operation("*" if power > 0 else "/", tree, factor)
    return tree
