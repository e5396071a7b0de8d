import csv
import datetime
import io
import json
from fractions import Fraction

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penjing.runtime.banks import Columns, read_bank
from penjing.runtime.banks.wording import near_duplicates

BANK = [
    ["小明有5个苹果，吃了2个，还剩多少个？", "5-2", "3"],
    ['一根"红"绳长7米,剪成2段;每段多少米？', "x=7÷2", "3.5"],
    ["果园有1200棵树，\n其中25%是梨树，梨树多少棵？", "1200*25%", "300"],
]
WANTED = [(text, Fraction(answer), Fraction(answer), ()) for text, _, answer in BANK]


def rows_of(path, *options):
    return [
        (r.text.replace("\r", ""), r.equation and r.equation.value, r.answer, r.faults)
        for r in read_bank(path, *options)
    ]


def table(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def write(tmp_path, content, name="bank.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(content.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("header", [["题目", "算式", "答案"], [" Question", "EQUATION ", "Answer (units)"]])
@pytest.mark.parametrize("above", [[], [["三年级题库, 2026"], [], ["", "", ""]]])
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, encoding, separator, header, above):
    rows = [*above, header, BANK[0], ["", "", ""], *BANK[1:], []]
    assert rows_of(write(tmp_path, table(rows, separator), encoding=encoding)) == WANTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize(
    "layout",
    [
        lambda items, dump: dump(items),
        lambda items, dump: dump(items, indent=2),
        lambda items, dump: dump({"name": "bank", "data": items}, indent=1),
        lambda items, dump: "\r\n\r\n".join(map(dump, items)),
        lambda items, dump: "\n".join(dump(item, indent=4) for item in items),
        lambda items, dump: "[\n" + ",\n".join(map(dump, items)) + "\n]",
    ],
)
def test_json_reads_the_same_in_every_layout(tmp_path, encoding, layout):
    items = [{"Problem": text, "formula": equation, "答案": json.loads(answer)} for text, equation, answer in BANK]
    content = layout(items, lambda value, **options: json.dumps(value, ensure_ascii=False, **options))
    assert rows_of(write(tmp_path, content, "bank.json", encoding)) == WANTED


def test_a_workbook_reads_every_sheet_with_a_header(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["这是说明"])
    for title, rows in (("甲", BANK[:1]), ("乙", BANK[1:])):
        sheet = book.create_sheet(title)
        for row in [["题库"], [], [None, "题目", "算式", "答案"], *([None, t, e, float(a)] for t, e, a in rows)]:
            sheet.append(row)
    sheet.append([None, "4的1/8是多少？", None, datetime.datetime(2026, 1, 2)])
    book.save(path := tmp_path / "bank.xlsx")
    assert rows_of(path)[:3] == WANTED
    last = list(read_bank(path))[-1]
    assert (last.place, last.answer) == ("乙 row 6", None)
    assert "Excel" in last.faults[0]


@pytest.mark.parametrize(
    "date", ["1月2日", "2-Jan", "Jan-02", "2026/1/2", "1/2/2026", "2026-01-02 00:00:00", "02.01.2026"]
)
def test_an_answer_that_became_a_date_is_named(tmp_path, date):
    (row,) = read_bank(write(tmp_path, table([["题目", "答案"], ["4的1/8是多少？", date]])))
    assert row.answer is None
    assert "is a date" in row.faults[0]


@pytest.mark.parametrize(
    ("answer", "equation", "wanted"),
    [
        ("3,5", "", "3.5"),
        ("1.234,5", "", "1234.5"),
        ("1 200", "", "1200"),
        ("1,250", "5/4", "1.25"),
        ("1,250", "5*250", "1250"),
        ("1,250", "", None),
    ],
)
def test_decimal_commas_are_read_unless_ambiguous(tmp_path, answer, equation, wanted):
    (row,) = read_bank(write(tmp_path, table([["question", "equation", "answer"], ["5和4", equation, answer]], ";")))
    assert row.answer == (wanted and Fraction(wanted))
    assert wanted or "may be 1.250 or 1250" in row.faults[0]


def test_bad_rows_are_kept_in_place_and_stop_nothing(tmp_path):
    lines = [
        "题目,算式,答案",
        '"有3个,3,3',
        "有4个,4+,4",
        ",1+1,2",
        "有5个,多出,来的,格",
        "有6个,6+1,8",
        "有7个,,",
        "有8个,4+4,8",
    ]
    rows = list(read_bank(write(tmp_path, "\n".join(lines))))
    assert [row.place for row in rows] == [f"row {number}" for number in range(2, 9)]
    causes = [
        "never closed",
        "equation can't be read",
        "text is empty",
        "4 cells",
        "gives 7, and the answer is 8",
        "neither",
    ]
    assert all(cause in row.faults[0] for cause, row in zip(causes, rows, strict=False))
    assert (rows[-1].answer, rows[-1].faults) == (8, ())
    lines = [
        '{"text": "有1个", "ans": 1}',
        '{"text": "有2',
        "[" * 100_000,
        "7",
        '{"ans": 3}',
        '{"text": "有4个", "ans": NaN}',
        '{"text": "有5个", "ans": 5}',
    ]
    rows = list(read_bank(write(tmp_path, "\n".join(lines), "bank.jsonl")))
    assert [(row.place, bool(row.faults)) for row in rows] == [(f"line {n}", 1 < n < 7) for n in range(1, 8)]


@pytest.mark.parametrize(
    ("item", "equation"),
    [
        (
            {
                "question": "He sold 48, then half as many. Total?",
                "answer": "48/2=<<48/2=24>>24\n<<48+24=72>>72\n#### 72",
            },
            "48+48/2",
        ),
        (
            {"题目": "有48个，卖出一半，又运来6个", "解析": "48÷2=24（个）\n24+6=30（个）\n答：30个", "答案": "30个"},
            "48/2+6",
        ),
        ({"题目": "有48个，卖出一半，又运来6个", "算式": "48÷2=24；24+6=30"}, "48/2+6"),
        (
            {
                "Question": "number0 rows of number1",
                "Numbers": "27.0 -1.5",
                "Equation": "* number0 - 1 number1",
                "Answer": 67.5,
            },
            "27*(1-(-1.5))",
        ),
        ({"sQuestion": "56 books on 9 shelves", "lEquations": ["56*9=x"], "lSolutions": [504.0]}, "56*9"),
        (
            {"Body": "Paul made $14.", "Question": "And 16 more?", "Formula": "14+16=30", "Answer": "30 (dollars)"},
            "14+16",
        ),
    ],
)
def test_worked_steps_and_public_formats_give_one_equation(tmp_path, item, equation):
    (row,) = read_bank(write(tmp_path, json.dumps(item), "bank.jsonl"))
    assert (str(row.equation), row.answer, row.faults) == (equation, row.equation.value, ())


def test_columns_may_be_named_and_missing_ones_are_errors(tmp_path):
    path = write(tmp_path, table([["内容", "过程式", "值"], *BANK]))
    assert rows_of(path, Columns("内容", "过程式", "值")) == WANTED
    with pytest.raises(ValueError, match=r"'内容', '过程式', '值'.*--text-column"):
        rows_of(path)
    with pytest.raises(ValueError, match="no column '得'"):
        rows_of(path, Columns("内容", answer="得"))
    with pytest.raises(ValueError, match="two columns"):
        rows_of(write(tmp_path, "题目,答案,答案\n有3个,3,4"))
    with pytest.raises(ValueError, match="empty"):
        rows_of(write(tmp_path, "\n"))


def test_a_text_file_has_one_problem_a_line(tmp_path):
    assert [row.text for row in read_bank(write(tmp_path, "有3个,吃1个\n\n有4个\n", "bank.txt"))] == [
        "有3个,吃1个",
        "有4个",
    ]


@given(
    st.lists(
        st.text('有个,;"\n\t 3a', min_size=1, max_size=12).filter(lambda text: text == text.strip()),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(",;\t"),
)
def test_any_cells_survive_a_round_trip(tmp_path, texts, separator):
    path = write(tmp_path, table([["题目", "答案"], *([text, 1] for text in texts)], separator))
    assert [row.text for row in read_bank(path)] == texts


def test_near_duplicates_differ_in_numbers_or_a_name():
    first = "小明家养了12只公鸡，母鸡的只数是公鸡的3倍，鸭子比母鸡少5只，他家一共养了多少只鸭子？"
    texts = [
        first,
        "一辆汽车3小时行驶180千米，每小时行多少千米？",
        first.replace("12", "40"),
        first.replace("小明", "李华"),
    ]
    assert near_duplicates(texts) == [0, 1, 0, 0]
    assert near_duplicates(texts, 1) == [0, 1, 0, 3]


@pytest.mark.parametrize(
    ("name", "count", "least"),
    [
        ("math23k/test.json", 1000, 1000),
        ("english/svamp_test.json", 1000, 1000),
        ("english/mawps_asdiv_train.csv", 3138, 3138),
        ("gsm8k/test.jsonl", 1319, 1190),
    ],
)
def test_public_files_are_read_as_they_are(public_data, name, count, least):
    if not (public_data / name).exists():
        pytest.skip(f"{name} is absent")
    rows = list(read_bank(public_data / name))
    assert len(rows) == sum(bool(row.text) and row.answer is not None for row in rows) == count
    assert sum(row.equation is not None for row in rows) >= least


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        ([";2.550", ";1,250", ";3,5"], ["2550", "5/4", "7/2"]),
        ([";2.550", ";3.5", ";1.200.000"], ["51/20", "7/2", "1200000"]),
        (["1200+1350;2.550", "51/20;2.550"], ["2550", "51/20"]),
    ],
)
def test_points_and_commas_follow_the_equation_or_the_files_style(tmp_path, cells, wanted):
    (path := tmp_path / "bank.csv").write_text("\n".join(["text;equation;answer", *(f"What?;{c}" for c in cells)]))
    assert [(str(row.answer), row.faults) for row in read_bank(path)] == [(answer, ()) for answer in wanted]


def test_sums_in_utf_8_are_not_taken_for_another_encoding(tmp_path):
    sums = ["25×4=", "36÷4="]
    assert [row.text for row in read_bank(write(tmp_path, "\n".join(sums), "sums.txt"), labels=False)] == sums
