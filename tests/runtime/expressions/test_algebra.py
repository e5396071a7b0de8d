from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from penjing.runtime.expressions.algebra import parse_sum, solve_equation


@pytest.mark.parametrize(
    ("equation", "working", "value"),
    [
        ("4x+9=37", "(37-9)/4", 7),
        ("３ｘ－６＝１８", "(18+6)/3", 8),
        ("45-y=17", "45-17", 28),
        ("□×7=56", "56/7", 8),
        ("72÷( )=9", "72/9", 8),
        ("3 x 4=__+5", "3*4-5", 7),
        ("5x+3x=64", "64/(5+3)", 8),
        ("x-20%x=16", "16/(1-20%)", 20),
        ("7x-4=3x+20", "(20-(-4))/(7-3)", 6),
        ("2(x+3)=14", "14/2-3", 4),
        ("2/3x=10", "10/(2/3)", 15),
        ("12÷4x=1", "12/1/4", 3),
        ("x:6=5:2", "5/2*6", 15),
        ("1/2:x=3/4:6", "(1/2)/((3/4)/6)", 4),
        ("x:(x+4)=3:5", "4*3/(5-3)", 6),
        ("-x=3", "(-3)", -3),
    ],
)
def test_equations_are_solved_with_their_working(equation, working, value):
    tree = solve_equation(equation)
    assert (str(tree), tree.value) == (working, value)


@pytest.mark.parametrize(
    ("equation", "cause"),
    [
        ("x*x=4", "not linear"),
        ("x²=4", "not linear"),
        ("x+y=4", "one unknown"),
        ("()+()=4", "one unknown"),
        ("x+1=x+2", "no one solution"),
        ("0*x=4", "division by zero"),
        ("6/x=0", "division by zero"),
        ("0/x=4", "division by zero"),
    ],
)
def test_other_equations_name_the_cause(equation, cause):
    with pytest.raises(ValueError, match=cause):
        solve_equation(equation)


@given(*[st.integers(0, 40)] * 5)
def test_any_linear_equation_gets_its_root(a, b, c, d, e):
    assume(a != c)
    assert solve_equation(f"{a}(x+{b})-{e}={c}x+{d}").value == Fraction(d + e - a * b, a - c)


@pytest.mark.parametrize(("text", "value"), [("3/4÷1/2", "3/2"), ("12/3/2", 2), ("1/2:1/4", 2), ("6÷1又1/2", 4)])
def test_a_fraction_is_one_number_beside_a_division_sign(text, value):
    assert parse_sum(text).value == Fraction(value)
