from pathlib import Path

import pytest

from penjing.runtime import check_answer

LINES = (Path(__file__).parent / "answers.txt").read_text("utf-8").splitlines()[1:]


@pytest.mark.parametrize("line", LINES, ids=range(2, len(LINES) + 2))
def test_each_kind_of_answer(line):
    verdict, key, answers = line.split(" | ")
    allowed = ("wrong", "unreadable") if verdict == "no" else (verdict,)
    checks = {given: check_answer(given, key) for given in answers.split(" ¦ ")}
    assert {given: check for given, check in checks.items() if check.verdict not in allowed} == {}
