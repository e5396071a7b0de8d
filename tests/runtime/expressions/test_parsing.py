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
MORE |= {
    r"12 \times 3 \div 4": "9",
    r"$6 \cdot 7$": "42",
    r"\frac15+\dfrac 2 5": "3/5",
    r"2 \frac{1}{3}\times3": "7",
    r"2{\frac{1}{3}}": "7/3",
    r"6\div\frac{1+2}{4}": "8",
    r"\frac{\frac{1}{2}}{3}": "1/6",
    r"\left(3+4\right)\times 2^{10}": "7168",
    r"\left\{[2+3]\times2\right\}-1": "9",
    r"{1+2}\times3": "9",
    r"\(x=1{,}200\times 5\%+1\,000\)": "1060",
    r"\[2\pi\times3^{2}\]": "1413/25",
    r"10^{-2}=\boxed{0.01}": "1/100",
    r"14+16=30\text{（元）}": "30",
    "2⁴+10¹²": "1000000000016",
    "2⁻¹+π²": "25899/2500",
    "20÷7≈2.86": "20/7",
    r"20\div7\approx3": "20/7",
    "x=1/3≈33.3%": "1/3",
    "398×5≈2000": "1990",
    "-20÷7≈-2.86": "-20/7",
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
        ("20÷7≈2.96", "sides of the equation differ"),
        ("20÷7=3", "sides of the equation differ"),
        ("398×5≈3000", "sides of the equation differ"),
        (r"0.\dot{3}", "unexpected"),
        (r"\sqrt{4}", "stands where a number should"),
        (r"\frac{1}", "stands where a number should"),
        (r"\frac{1}{0}", "division by zero"),
        ("2" + "⁹" * 2000, "too large"),
        ("1" + "=1" * 100, "more than 32 sides"),
        ("^{" * 2000, "LaTeX commands"),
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


@given(st.text("0123456789.+-*/^()[]%=x ,又½²⁴⁻≈{}$\\", max_size=25) | st.text(max_size=10))
def test_any_text_gives_a_fraction_or_a_value_error(text):
    try:
        tree = parse_equation(text)
    except ValueError as error:
        assert str(error)
    else:
        assert parse_equation(str(tree)).value == tree.value
