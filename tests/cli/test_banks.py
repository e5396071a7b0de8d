import io
import json
from fractions import Fraction

import openpyxl
import pytest

from penjing.cli.output import print_cells

ROPE = "一根绳子长7米，平均剪成2段，每段长多少米？"


def test_data_check_counts_what_training_would_lose_by_cause(run, tmp_path):
    rows = [
        (ROPE, "7/2", 3.5),
        ("", "7/2", 3.5),
        ("有3个" + "很" * 400, "3+1", 4),
        ("没有数的题", "1+1", 2),
        ("，".join(map(str, range(40))), "3+4", 7),
        ("有8个", "", ""),
        ("有3行", "+".join("3" * 40), 120),
        ("有3列", "+".join("3" * 20), 60),
        ("买了5本", "", 5),
        ("卖出6箱", "6", 6),
        ("运来9吨", "9+1", 11),
        ("走了4里", "20+30", 50),
    ]
    lines = ["题目,算式,答案", *(",".join(map(str, row)) for row in rows)]
    (bank := tmp_path / "bank.csv").write_text("\n".join(lines), encoding="utf-8")
    losses, totals = map(json.loads, run("data", "check", "--json", bank)[1].splitlines()[-2:])
    once = ("unreadable", "too_long", "no_quantity", "too_many_quantities", "no_answer")
    assert losses == {
        "dropped": dict.fromkeys(once, 1) | {"tree_too_large": 2},
        "needs_search": {"no_equation": 1, "bare_number": 1, "misses_answer": 1, "no_number_of_text": 1},
    }
    assert totals == {"rows": 12, "unusable": 5, "with_faults": 3, "near_duplicates": 0}
    shown = run("data", "check", bank)[1].splitlines()
    assert "2 dropped by training: the equation is over the limits" in shown
    assert "1 learned only if a search finds a tree: the equation is a bare number" in shown


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        *((cell, cell) for cell in ("1000", "-5", "4*250", "(3+4)/2", "row 3")),
        *((cell, " " + cell) for cell in ("7/2", "3-4", "12/3/4", "-7/2")),
        *((cell, "'" + cell) for cell in ("=1+1", "@a", "+a", "-a row 2", '"=1+1"')),
    ],
)
def test_a_cell_stays_text_in_a_spreadsheet(capsys, cell, written):
    print_cells("a", cell, None)
    assert capsys.readouterr().out == f"a\t{written}\t\n"


def test_a_sheets_name_is_no_formula_and_a_fraction_still_parses(run, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("=1+1")
    sheet.append(["题目"])
    sheet.append([ROPE])
    book.save(path := tmp_path / "bank.xlsx")
    place, _, answer, *_ = run("solve", "--input", path)[1].split("\t")
    assert (place, Fraction(answer)) == ("'=1+1 row 2", 3.5)


def test_a_damaged_workbook_gets_one_line(run, tmp_path):
    (path := tmp_path / "bank.xlsx").write_bytes(b"PK\x03\x04" + bytes(100))
    status, out, errors = run("data", "check", path)
    assert (status, out, errors.count("\n"), "not a whole .xlsx" in errors) == (1, "", 1, True)


def test_piped_input_is_utf8_whatever_the_locale(run, monkeypatch):
    piped = f"\ufeff{ROPE}\n".encode() + ROPE.encode("gb18030")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped), encoding="cp1252"))
    first, second = map(json.loads, run("solve", "--json")[1].splitlines())
    assert (first["answer"], second["answer"], "not UTF-8" in second["reason"]) == ("7/2", None, True)
