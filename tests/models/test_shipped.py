import pytest

from penjing.bench.accuracy import right_answers
from penjing.runtime import Solver
from penjing.runtime.banks import read_bank
from penjing.runtime.bundle import Bundle, locate


@pytest.fixture(scope="module")
def rows(public_data):
    return list(read_bank(public_data / "math23k/valid.jsonl"))


def test_the_student_is_small_and_has_a_card():
    assert sum(path.stat().st_size for path in locate("zh").iterdir()) <= 5_000_000
    assert "Math23K" in (locate("zh") / "README.md").read_text("utf-8")


def test_the_master_quantises_to_the_shipped_weights(root):
    master, shipped = Bundle.open(root / "models/master-zh").int8(), Bundle.open("zh").arrays()
    assert all((master[name] == weights).all() for name, weights in shipped.items())


def test_the_student_keeps_its_validation_accuracy(solver, rows):
    assert sum(right_answers(solver.solve_many(row.text for row in rows), rows)) >= 780


def test_int8_gives_fp32s_answers(root, solver, rows):
    texts = [row.text for row in rows[:200]]
    wanted = Solver.load(root / "models/master-zh", engine="torch").solve_many(texts)
    assert sum(a.answer == b.answer for a, b in zip(solver.solve_many(texts), wanted, strict=True)) >= 196
