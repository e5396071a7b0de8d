from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from penjing.runtime import check_working, parse_equation
from penjing.runtime.expressions.operators import INFIX
from penjing.runtime.expressions.working import steps_of, write_combined
from penjing.runtime.marking.working import MAX_CHARACTERS, MAX_LINES

LINES = (Path(__file__).parent / "working.txt").read_text("utf-8").splitlines()[1:]
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@pytest.mark.parametrize("line", LINES, ids=range(2, len(LINES) + 2))
def test_each_kind_of_working(line):
    wanted, key, working = line.split(" | ")
    check = check_working(working.split(" ¦ "), key)
    assert " ".join(str(own) for own in (check.verdict, check.line, check.expected) if own) == wanted, (line, check)


def test_the_first_wrong_line_comes_with_its_text_and_exact_value():
    check = check_working("25×4=100\r\n\r\n 100÷8 = 12 \r\n12+1=14", 13.5)
    assert (check.verdict, check.line, check.text, check.value) == ("wrong", 3, " 100÷8 = 12 ", Fraction(25, 2))
    assert check.reason == "100÷8 is 12.5, not 12"


def test_limits_and_the_callers_errors():
    assert check_working(["1+1=2"] * MAX_LINES, 2).verdict == "correct"
    assert f"{MAX_LINES} lines" in check_working(["1+1=2"] * (MAX_LINES + 1), 2).reason
    assert f"limit is {MAX_CHARACTERS}" in check_working("1" * (MAX_CHARACTERS + 1), 2).reason
    assert "numbers and = signs" in check_working("1=" * 300 + "1", 1).reason
    with pytest.raises(ValueError, match="the key can't be read"):
        check_working(["1+1=2"], "apples")
    with pytest.raises(TypeError):
        check_working([2], 2)


LEAVES = st.sampled_from(["2", "7", "26", "360", "1234", "2.5", "0.08", "20%", "(2/5)", "(7/3)", "(-4)"])
FORMS = ["({}+{})", "({}-{})", "({}*{})", "({}/{})", "floor({}/{})", "ceil({}/{})", "mod({},{})", "gcd({},{})"]
FORMS += ["lcm({},{})", "round({}/{},2)", "ceil({}*{})", "floor({}+{})", "round(1234*26+{}*{},-2)", "({}+{})^2"]
EQUATIONS = st.recursive(LEAVES, lambda own: st.builds(str.format, st.sampled_from(FORMS), own, own), max_leaves=5)


@seeded
@given(EQUATIONS, st.booleans())
def test_the_solvers_own_working_is_correct(equation, latex):
    try:
        tree = parse_equation(equation)
    except ValueError:
        assume(False)
    assume(not any(step.operator not in INFIX and step.result.endswith("%") for step in steps_of(tree)))  # 4% ≈ 100%
    for lines in ([format(step, "latex" * latex) for step in steps_of(tree)], write_combined(tree, latex)):
        assert not lines or check_working(lines, tree.value).verdict == "correct", lines


@seeded
@given(st.lists(st.tuples(st.sampled_from("+-×"), st.integers(2, 99)), min_size=1, max_size=6), st.data())
def test_one_false_result_is_found_wherever_it_is(steps, data):
    false, lines, value, right = data.draw(st.integers(1, len(steps))), [], 50, None
    for number, (sign, operand) in enumerate(steps, 1):
        result = {"+": value + operand, "-": value - operand, "×": value * operand}[sign]
        right, result = (result, result + 1) if number == false else (right, result)
        lines.append(f"({number}) {value}{sign}{operand}={result}（个）")
        value = result
    check = check_working(lines, value)
    assert (check.verdict, check.line, check.value) == ("wrong", false, right)
