"""Turning an equation into the tree that a decoder should write: its numbers become quantities or constants."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice, product

from penjing.runtime.expressions.grammar import Prefix, fits
from penjing.runtime.expressions.operators import OPERATORS
from penjing.runtime.expressions.tree import Tree, operation, walk
from penjing.runtime.judging.conversions import as_asked, rounded
from penjing.runtime.marking.answers import agree
from penjing.runtime.text.reading import Reading
from penjing.runtime.text.slots import Slot

_RATIOS = ("[fraction]", "[mixed]", "[percent]", "[large percent]")
_FACTORS = {*(10**power for power in range(10)), 2, 3, 4, 7, 12, 60, 500, 3600}  # between two units
_MOST_WAYS = 64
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


def align(equation: Tree, answer: Fraction | None, reading: Reading) -> Tree | None:
    """The tree to learn: the equation in the reading's own quantities and units, if it then gives the answer."""
    is_converted = any(slot.conversion for slot in reading.slots) or reading.worked != reading.asked
    known = {slot.value for slot in reading.slots}
    try:
        tree = ground(equation, [*reading.slots, *(own for slot in reading.slots for own, _ in _terms(slot))])
    except ValueError:
        return None
    trees = _unconverted(tree, reading.slots, known) if is_converted else [tree]
    trees = [own for tree in trees for own in (tree, *whole_divisions(tree)) if reaches(own, answer, reading)]
    trees = [
        own for own in trees if (own.operator or is_converted) and any(node.value in known for node in _leaves(own))
    ]
    return min(trees, key=lambda own: sum(1 + 2 * (node.value not in known) for node in _leaves(own)), default=None)


def reaches(tree: Tree, answer: Fraction | None, reading: Reading) -> bool:
    """Whether a model's tree gives a bank's answer, in the unit asked, and rounded or not if the text asks for that."""
    if reading.request.is_clock and agree(tree.value, answer):  # a time of day in hours
        return True
    tree, rounding = as_asked(tree, reading), reading.request.rounding
    return agree(tree.value, answer) or (rounding is not None and rounded(tree, *rounding).value == answer)


def whole_divisions(tree: Tree) -> list[Tree]:
    """Banks write 26/4 where the answer is 6, 7 or the remainder."""
    is_inexact = tree.operator == "/" and tree.value > 1 and tree.value.denominator > 1
    return [operation(operator, *tree.operands) for operator in ("floordiv", "ceildiv", "mod") if is_inexact]


def _unconverted(node: Tree, slots: Sequence[Slot], known: set[Fraction]) -> list[Tree]:
    """The ways to write a tree with converted quantities for printed ones, and without its own conversions."""
    printed = {leaf.value for leaf in _leaves(node)}
    ways = [
        Tree(slot.value)
        for slot in slots
        if slot.conversion and slot.value and _is_factor(node.value / slot.value)
        if not node.operator
        or (not printed & (known - {slot.value}) and printed & {own.value for own, _ in _terms(slot)})
    ]
    if not node.operator:
        return [*ways, node]
    lefts, rights = (_unconverted(operand, slots, known) for operand in node.operands)
    for index, operand in enumerate(node.operands if node.operator in ("*", "/") else ()):
        if not operand.operator and _is_factor(operand.value) and (index or node.operator == "*"):
            ways += lefts if index else rights
    for left, right in islice(product(lefts, rights), _MOST_WAYS):
        with suppress(ValueError):
            ways.append(operation(node.operator, left, right))
    return ways[:_MOST_WAYS]


def _is_factor(value: Fraction) -> bool:
    return value > 0 and max(value, 1 / value) in _FACTORS


def _terms(slot: Slot) -> Sequence[tuple[Slot, Fraction]]:
    return slot.conversion.terms if slot.conversion else ()


def _leaves(tree: Tree) -> list[Tree]:
    return [node for node in walk(tree) if not node.operator]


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
