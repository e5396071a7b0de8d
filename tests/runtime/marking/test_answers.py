from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penjing.runtime import check_answer
from penjing.runtime.marking.answers import agree

VERDICTS = {
    "correct": [
        *(
            "3.5",
            "x=3.5",
            "X = 7/2",
            "3又1/2",
            "3 1/2",
            "3(1/2)",
            "3½",
            "350%",
            "7/2 米",
            "3.5（千克）",
            "3.50",
            "+3.5",
        ),
        *(
            "三点五",
            "三又二分之一",
            "二分之七",
            "３．５",
            "3。5",
            "答：3.5元。",
            "$3.50",
            "3.5 dollars",
            "3.5m²",
            "3.5千米/时",
        ),
        *(
            "7÷2=3.5",
            "three and a half",
            "\\frac{7}{2}",
            "$\\frac{7}{2}$",
            "(7/2)",
            "三点五千米",
            "百分之三百五十",
            "3.5平方米",
            "3米5分米",
        ),
    ],
    "wrong_form": ["14/4", "7÷2", "3+0.5", "3又2/4", "四分之十四", "x=1.75*2", "14/4米", "(14/4)", "7/2+0"],
    "wrong": ["3", "-3.5", "负三点五", "3.49", "3.5001", "35%", "2/7", "三", "1+1", "0", "3.51"],
    "unreadable": [
        "",
        "  ",
        "不知道",
        "3.5或4",
        "3.5, 4",
        "1/0",
        "三四",
        "3.5左右",
        "9^9^9",
        "x",
        "3.5.1",
        "1" * 300,
        None,
    ],
}


@pytest.mark.parametrize(
    ("typed", "verdict"), [(typed, verdict) for verdict, all_typed in VERDICTS.items() for typed in all_typed]
)
def test_what_pupils_type(typed, verdict):
    assert check_answer(typed, "7/2").verdict == verdict


@pytest.mark.parametrize(
    ("typed", "key", "verdict"),
    [
        ("0.1", 0.1, "correct"),
        ("1/3", 1 / 3, "correct"),
        ("0.33", Fraction(1, 3), "wrong"),
        ("2.5", Decimal("2.50"), "correct"),
        ("一", 1, "correct"),
        ("十二个", 12, "correct"),
        ("两千克", 2, "correct"),
        ("1,200", "1200", "correct"),
        ("4万", 40000, "correct"),
        ("4万元", 4, "correct"),
        ("四万", "4万", "correct"),
        ("4亿", "4万", "wrong"),
        ("4/1", 4, "wrong_form"),
        ("8/2", 4, "wrong_form"),
        ("2/4", "2/4", "correct"),
        ("八折", "80%", "correct"),
        ("-1/2", -0.5, "correct"),
        ("62 (push-ups)", 62, "correct"),
        ("3:4", "3:4", "correct"),
    ],
)
def test_keys_of_every_kind(typed, key, verdict):
    assert check_answer(typed, key).verdict == verdict


@pytest.mark.parametrize("key", ["", "apples", float("nan"), None, True])
def test_an_unreadable_key_is_the_callers_error(key):
    with pytest.raises(ValueError, match="the key can't be read"):
        check_answer("1", key)


@given(st.fractions(-1000, 1000, max_denominator=500), st.integers(2, 9))
def test_fractions_are_marked_by_value_and_form(value, factor):
    assert check_answer(str(value), value).verdict == "correct"
    assert check_answer(f"{value.numerator * factor}/{value.denominator * factor}", value).verdict == "wrong_form"
    assert check_answer(str(value + Fraction(1, 10**7)), value).verdict == "wrong"


@given(st.text("0123456789./()%-= x又分之点三十万米半e", max_size=12) | st.text(max_size=12))
def test_nothing_a_pupil_types_raises(typed):
    assert check_answer(typed, 1).verdict in VERDICTS


def test_banks_answers_agree_within_the_usual_tolerance_but_tiny_ones_must_be_close():
    assert agree(Fraction(1, 3), Fraction("0.33333"))
    assert not agree(Fraction(1, 3), Fraction("0.333"))
    assert not agree(Fraction(1, 500_000), Fraction(1, 900_000))
    assert not agree(None, None)


def test_a_mixed_number_as_math23k_writes_it_is_no_product():
    assert check_answer("2((7)/(120))", "247/120").verdict == "correct"
