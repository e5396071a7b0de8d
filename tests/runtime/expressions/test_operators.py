from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from penjing.runtime import Solution, parse_equation
from penjing.runtime.expressions.operators import OPERATORS
from penjing.runtime.expressions.tree import Tree, operation


def applied(symbol, left, right):
    try:
        return operation(symbol, left, right)
    except ValueError:
        assume(False)


TREES = st.recursive(
    st.sampled_from([2, 3, 24, 360, "2.5", "1/3"]).map(lambda value: Tree(Fraction(value))),
    lambda trees: st.builds(applied, st.sampled_from(OPERATORS), trees, trees),
    max_leaves=6,
)


def test_an_unknown_operator_is_an_error_and_no_power():
    with pytest.raises(ValueError, match="unknown operator '@'"):
        operation("@", Tree(Fraction(2)), Tree(Fraction(3)))


@given(TREES)
def test_every_operator_is_written_so_that_it_parses_back(tree):
    assert parse_equation(str(tree)).value == tree.value


@pytest.mark.parametrize(
    ("equation", "value", "working"),
    [
        ("floor(26/4)", 6, "26 ÷ 4 = 6……2"),
        ("ceil(26/4)", 7, "26 ÷ 4 = 6……2, 6 + 1 = 7"),
        ("ceil(24/4)", 6, "24 ÷ 4 = 6"),
        ("mod(26,4)", 2, "26 ÷ 4 = 6……2"),
        ("ceil(11.5/0.8)", 15, "11.5 ÷ 0.8 ≈ 15"),
        ("gcd(24,360)", 24, "(24, 360) = 24"),
        ("gcd(1.2, 0.8)", Fraction(2, 5), "(1.2, 0.8) = 0.4"),
        ("LCM[4,6,10]", 60, "[4, 6] = 12\n[12, 10] = 60"),
        ("round(200/3,1)", Fraction(667, 10), "200 ÷ 3 = 200/3\n200/3 ≈ 66.7"),
        ("round(2.5)", 3, "2.5 ≈ 3"),
        ("round(12500,-3)", 13000, "12500 ≈ 13000"),
    ],
)
def test_each_operator_has_its_value_and_its_working(equation, value, working):
    assert parse_equation(equation).value == value
    assert Solution(Fraction(value), equation, 1.0, "ok").working() == working


def test_a_remainder_inside_a_combined_expression_has_its_own_line():
    solution = Solution(Fraction(25), "ceil((186+9)/45)*5", 1.0, "ok")
    assert solution.working(combined=True) == "(186 + 9) ÷ 45 = 4……15, 4 + 1 = 5\n5 × 5 = 25"
