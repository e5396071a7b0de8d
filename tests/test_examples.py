import json
import subprocess
import sys
from fractions import Fraction

import pytest

from penjing.runtime import Solver, find_quantities, parse_equation
from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.bundle import locate


def output(root, name, *arguments):
    return subprocess.check_output([sys.executable, root / "examples" / name, *arguments], text=True).splitlines()


def test_embedding(root):
    lines = output(root, "embed.py")
    assert " = 90 " in lines[-5]
    assert [line.split()[1] for line in lines[-4:]] == ["correct", "wrong_form", "wrong", "unreadable"]


def test_escalating(root, tiny_run):
    lines = output(root, "escalate.py", tiny_run / "teacher")
    assert ([line.split()[0] for line in lines[:2]], lines[2]) == (["ok", "unsure"], "1 of 2 went to the teacher")


def test_adapting(root, tmp_path):
    before, after = output(root, "adapt.py", tmp_path)[-2:]
    assert (before == "before: 483", after) == (False, "after: 483")
    change = json.loads((tmp_path / "run/report.json").read_text("utf-8"))["differences"][-1]
    assert change["over"] == "starting model"
    assert change["sets"]["bank.csv (held out)"]["low"] > 0
    assert change["sets"]["built-in samples"]["value"] > -0.15


def test_javascript_gives_pythons_answers(root):
    if not (root / "examples/javascript/node_modules").is_dir():
        pytest.skip("needs Node.js, and `npm install` in examples/javascript")
    texts = [row.text for row in sample_rows("zh", 48, seed=2)] + [
        "一袋米重2.5千克，吃了2/5，还剩多少千克？",
        "圆的半径是３米，面积是多少平方米。",
    ]
    texts = [text for text in texts if all(quantity.text[0].isdecimal() for quantity in find_quantities(text))]
    lines = subprocess.check_output(
        ["node", root / "examples/javascript/main.js", locate("zh"), *texts], text=True
    ).splitlines()
    wanted = [solution.answer for solution in Solver.load("zh", engine="onnx", beam=1).solve_many(texts)]
    assert [Fraction(json.loads(line)["answer"]) for line in lines] == wanted
    assert [parse_equation(json.loads(line)["equation"]).value for line in lines] == wanted
