import json
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from penjing.runtime import parse_equation
from penjing.runtime.expressions.tree import Tree, literal, operation

CASES = [
    json.loads(line) for line in (Path(__file__).parents[2] / "cases/equations.jsonl").read_text("utf-8").splitlines()
]
MORE = {
    "ceil(26/4)": "7",
    "floor(26/4)+1": "7",
    "14+16=30(元)": "30",
    "10/3=3.33": "10/3",
    "3 x 4": "12",
    "2(3+4)": "14",
}
MORE |= {
    "1,200*5‰": "6",
    "5²+2¾": "111/4",
    "x=3又1/2*2": "7",
    "2^-1": "1/2",
    "1-(-2)": "3",
    "y = {[2+3]*2}": "10",
    "2π": "6.28",
}


@pytest.mark.parametrize(("text", "value"), [(case["equation"], case["value"]) for case in CASES] + list(MORE.items()))
def test_each_kind_of_equation(text, value):
    if value is None:
        with pytest.raises(ValueError, match=r"zero|large|bracket|apples|empty|exponent"):
            parse_equation(text)
    else:
        assert parse_equation(text).value == Fraction(value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1+1=3", "sides of the equation differ"),
        ("2x+3=6", "unexpected 'x'"),
        ("(1+2]", "unbalanced"),
        ("3+", "ends where a number"),
        ("__import__('os')", "unknown name"),
        ("0^-1", "division by zero"),
        ("(" * 500 + "1" + ")" * 500, "nested too deeply"),
        ("1" + "+1" * 300, "more than 200 operators"),
        ("1" * 20_000, "too long"),
        ("9" * 5000, "too large"),
        ("2" + "(2)" * 300, "more than 200 operators"),
    ],
    ids=lambda text: text[:20],
)
def test_errors_name_their_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_equation(text)


def _join(parts):
    try:
        return operation(*parts)
    except ValueError:
        assume(False)


LEAVES = st.builds(
    lambda v, n: Tree(v, text=literal(v, n)),
    st.fractions(-50, 50, max_denominator=20),
    st.sampled_from(["number", "fraction", "percent"]),
)


@given(st.recursive(LEAVES, lambda trees: st.tuples(st.sampled_from("+-*/^"), trees, trees).map(_join), max_leaves=8))
def test_a_printed_tree_parses_back_to_its_value(tree):
    assert parse_equation(str(tree)).value == tree.value


@given(st.text("0123456789.+-*/^()[]%=x ,又½²", max_size=25) | st.text(max_size=10))
def test_any_text_gives_a_fraction_or_a_value_error(text):
    try:
        tree = parse_equation(text)
    except ValueError as error:
        assert str(error)
    else:
        assert parse_equation(str(tree)).value == tree.value
