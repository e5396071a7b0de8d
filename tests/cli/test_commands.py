import io
import json

import pytest

CABBAGES = "菜场运来4车白菜，每车250千克，一共运来多少千克？"


def test_solve_prints_the_working_or_json(run):
    status, out, _ = run("solve", "一根绳子长7米，平均剪成2段，每段长多少米？")
    assert (status, out.splitlines()[:3]) == (0, ["7 ÷ 2 = 3.5", "answer    7/2", "equation  7/2"])
    assert run("solve", "--latex", "一根绳子长7米，平均剪成2段，每段长多少米？")[1].startswith(r"7 \div 2 = 3.5")
    assert list(json.loads(run("solve", "--json", CABBAGES)[1]))[:6] == [
        "answer",
        "equation",
        "confidence",
        "status",
        "reason",
        "steps",
    ]
    assert json.loads(run("solve", "--json", "")[1])["status"] == "refused"
    assert json.loads(run("solve", "--json", "--key", "62.5", CABBAGES)[1])["answer"] == "125/2"


def test_with_no_text_each_line_is_a_problem(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{CABBAGES}\n\n你好\n"))
    assert [json.loads(line)["answer"] for line in run("solve", "--json")[1].splitlines()] == ["1000", None]


def test_each_row_of_a_bank_gets_one_result_in_order(run, tmp_path):
    rows = [f"{n},菜场运来{n}车白菜，每车250千克，一共运来多少千克？" if n % 100 else f"{n}," for n in range(3, 603)]
    (bank := tmp_path / "bank.csv").write_text("\n".join(["编号,题目", *rows]), encoding="gb18030")
    results = [json.loads(line) for line in run("solve", "--json", "--input", bank)[1].splitlines()]
    assert [result["id"] for result in results] == [str(n) for n in range(3, 603)]
    assert [(r["place"], r["reason"]) for r in results if r["status"] == "refused"][:1] == [
        ("row 99", "the text is empty")
    ]
    assert run("solve", "--input", bank)[1].splitlines()[1].split("\t")[:3] == ["row 3", "ok", "1000"]


def test_data_check_lists_each_finding_by_row(run, tmp_path):
    rows = [
        "题目,算式,答案",
        f"{CABBAGES},4*250,1000",
        f"{CABBAGES.replace('4', '5')},5*250,1000",
        "没有数的题,1+1,2",
        "4的\x1b[2J八分之一,,1月2日",
    ]
    (bank := tmp_path / "bank.csv").write_text("\n".join(rows), encoding="utf-8")
    lines = run("data", "check", bank)[1].splitlines()
    assert [line.split(": ")[:2] for line in lines[:4]] == [
        ["row 3", "fault"],
        ["row 4", "unusable"],
        ["row 5", "unusable"],
        ["row 3", "near-duplicate"],
    ]
    assert lines[-1] == "4 rows: 2 unusable, 1 more with faults, 1 near-duplicates"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "--model", "nowhere", "5加3"], "no model at nowhere"),
        (["solve", "--engine", "tpu", "5加3"], "invalid choice"),
        (["solve", "--beam", "99", "5加3"], "beam must be"),
        (["solve", "--input", "missing.csv"], "missing.csv"),
        (["solve", "--input", "."], "directory"),
        (["compress", "huge", "--out", "run"], "no recipe 'huge'"),
        (["compress", "zh", "--out", "run"], "give --data"),
        (["compress", "zh", "--data", ".", "--out", "run"], "penjing data fetch"),
        (["export", "zh", "--to", "onnx", "--out", "."], "won't replace"),
        (["bench", "latency", "--chart", "x.svg"], "go with --peers"),
        ([], "required"),
    ],
)
def test_an_error_is_one_line_on_standard_error(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.txt").touch()
    status, out, errors = run(*arguments)
    assert (status != 0, out, errors.count("\n")) == (True, "", 1)
    assert message in errors
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_a_bank_can_have_its_closing_sentences_and_reasons_in_chinese(run, tmp_path):
    (bank := tmp_path / "bank.txt").write_text("38÷7=（ ）……（ ）\n5÷0=\n", encoding="utf-8")
    first, second = run("solve", "--input", bank, "--sentences", "--language", "zh")[1].splitlines()
    assert first.split("\t")[1:] == ["ok", "3", "mod(38,7)", "", "答：5；3。"]
    assert "算不出来" in second
