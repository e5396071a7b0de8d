"""Equations and answers from cells that need more than parsing."""

import hashlib
import json
from fractions import Fraction

import pytest

from penjing.runtime.banks import read_bank


def row_of(tmp_path, **cells):
    (path := tmp_path / "bank.jsonl").write_text(json.dumps(cells))
    (row,) = read_bank(path)
    return row


@pytest.mark.parametrize(
    ("text", "solution", "answer", "equation"),
    [
        (
            "每天产50辆，12天完成，提前2天，每天产几辆？",
            "共50辆/天 * 12天 = 600辆。用10天（12天 - 2天），600辆 / 10天 = 60辆。",
            60,
            "50*12/(12-2)",
        ),
        ("5天修了350米，9天修多少米？", "将350米除以5天，得到每天70米。再用70米乘以9天。", 630, "350/5*9"),
        ("一本书看了3/8，剩下的比看了的多几分之几？", "剩下1 - 3/8 = 5/8，多5/8 - 3/8。", "1/4", "1-(3/8)-(3/8)"),
        ("每船坐7人，30人至少要几条船？", "30人 ÷ 7人/条，向上取整。", 5, "ceil(30/7)"),
        ("一圈250米，跑8圈是多少千米？", "250米 × 8 = 2000米，即2千米。", 2, "250*8/1000"),
        ("一个数的6倍是15，它是多少？", "设它为x，则6x = 15。", 2.5, "15/6"),
        ("有18架，飞走13架，还剩几架？", "原有的 - 飞走的 = 剩下的", 5, "None"),
        ("有18架，飞走13架，还剩几架？", "剩下5架，5架 × 1 = 5架", 5, "None"),
        ("有18架，飞走13架，还剩几架？", "18架 + 13架 = 31架", 5, "None"),
    ],
)
def test_prose_gives_an_equation_only_if_it_reaches_the_answer(tmp_path, text, solution, answer, equation):
    row = row_of(tmp_path, text=text, solution=solution, answer=answer)
    assert (str(row.equation), row.answer, row.faults) == (equation, Fraction(answer), ())


def test_a_solution_with_no_key_ends_on_its_last_result(tmp_path):
    row = row_of(tmp_path, text="每箱6个，共8箱，4人分，每人几个？", solution="6*8=48，48个 / 4人 = 12个。")
    assert (str(row.equation), row.answer) == ("6*8/4", 12)


@pytest.mark.parametrize(
    ("text", "written", "answer", "equation", "value"),
    [
        ("3支笔加6元是18元，一支几元？", "3x+6=18", 4, "(18-6)/3", 4),
        ("She gets 18 and has 30. How many at first?", "x:Her books; x+18=30", "12 (books)", "30-18", 12),
        ("47 cookies, 6 a bag. How many are left?", "47/6=7 r5", "5 (cookies)", "mod(47,6)", 5),
        ("47 cookies, 6 a bag. How many bags are needed?", "47/6=7 r5", "8 (bags)", "ceil(47/6)", 8),
        ("47个，每袋6个，能装几袋？", "47÷6=7（袋）……5（个）", None, "floor(47/6)", 7),
        ("143个，每袋9个，能装几袋？", "143/9", "15 r8", "floor(143/9)", 15),
        ("143个，每袋9个，能装几袋？", "143÷9=15余8", "15余8", "floor(143/9)", 15),
        ("10米分成3段，每段几米？", "10÷3≈3.33", "≈3.33", "round(10/3,2)", "3.33"),
        ("10米分成3段，每段几米？", "10÷3", "约3.3米", "round(10/3,1)", "3.3"),
        ("10米分成3段，每段几米？（保留两位小数）", "x = 10.0 / 3.0", [3.33], "round(10.0/3.0,2)", "3.33"),
        ("Packs of 7 and 17", "LCM[7,17]=119", "119", "lcm(7,17)", 119),
        (
            "840 cm and 330 cm in m",
            "840 (cm) + 330 (cm) = 1170 (cm); 1170/100 (cm/m) = 11.7 (m)",
            11.7,
            "(840+330)/100",
            "11.7",
        ),
        ("9 by 4", "[[var a = 9]]\n[[var b = (a % 4)]]\n[[question c = ['b']]]", 1, "mod(9,4)", 1),
        ("10 and 7", "[[var 10 = 7 + x]]\n[[question a = ['x']]]", 3, "10-7", 3),
        ("直径7米的圆，周长几米？", "x3_14*7", "21.98", "3.14*7", "21.98"),
        ("20米分成9段，每段几米？", "20/9", "2_2/9", "20/9", "20/9"),
        ("20米分成9段，每段几米？", "20/9", "2((2)/(9))", "20/9", "20/9"),
    ],
)
def test_equations_as_banks_write_them(tmp_path, text, written, answer, equation, value):
    row = row_of(tmp_path, text=text, equation=written, answer=answer)
    assert (str(row.equation), row.answer, row.faults) == (equation, Fraction(value), ())


@pytest.mark.parametrize(
    ("written", "answer", "cause"),
    [
        ("10/3", 3.33, "and the answer is 3.33"),
        ("47/6=7 r4", 7, "is not 7 with 4 left over"),
        ("47/6", "7 r4", "and the answer is"),
        ("x + y = 5 ; x - y = 1", [3], "several unknowns"),
        ("x * x = 9", [3, -3], "several answers"),
        (None, "180;4", "several answers"),
    ],
)
def test_a_label_that_does_not_hold_is_a_fault(tmp_path, written, answer, cause):
    assert cause in row_of(tmp_path, text="10和3", equation=written, answer=answer).faults[0]


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("math23k/valid.jsonl", "3256f100605c8a8b"),
        ("english/mawps_asdiv_train.csv", "2bb1920bc3394f3b"),
        ("gsm8k/train.jsonl", "3eed3f7ba406de6b"),
    ],
)
def test_the_rows_that_identify_a_stored_run_stay_the_same(public_data, name, digest):
    rows = [(row.text, str(row.equation), str(row.answer)) for row in read_bank(public_data / name)]
    assert hashlib.sha256(repr(rows).encode()).hexdigest()[:16] == digest
