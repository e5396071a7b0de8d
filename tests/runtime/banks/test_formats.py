"""The same three problems, as people save them."""

import json
import zipfile
from random import Random

import openpyxl
import pytest

from penjing.runtime.banks import read_bank

A, B, C = TEXTS = [
    "书架有6层，每层放35本书，一共放多少本书？",
    "96千克大米，吃了28千克，还剩多少千克？",
    "把72块饼干平均分给8个小朋友，每人分到多少块？",
]
WANTED = [(A, 210, ()), (B, 68, ()), (C, 9, ())]
ROWS = [(A, "6*35", 210), (B, "96-28", 68), (C, "72/8", 9)]


def each(template, joiner="\n"):
    """`w` is a wrong answer."""
    return joiner.join(template.format(n=n, t=t, e=e, a=a, w=a + 1) for n, (t, e, a) in enumerate(ROWS, 1))


def read(tmp_path, name, content):
    (path := tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return [(row.text, row.answer, row.faults) for row in read_bank(path)]


def quiz(kind, rest, text="<![CDATA[<p dir='ltr'><span>{t}</span><br></p>]]>"):
    question = (
        f'<question type="{kind}"><questiontext format="html"><text>{text}</text></questiontext>{rest}</question>'
    )
    category = '<question type="category"><category><text>$course$/第2单元</text></category></question>'
    return f'\n<?xml version="1.0" encoding="GBK"?>\n<quiz>{category}\n{each(question)}</quiz>'


def answer(share, text):
    return f'<answer fraction="{share}"><text>{text}</text><feedback><text>第3页</text></feedback></answer>'


@pytest.mark.parametrize(
    "content",
    [
        each("{t}\nA. {w}\nB. {a}\nANSWER: B"),
        each("{n}. {t}\nA) {a}本\nB) {w}本\nC) 都不对\nAnswer: a", "\r\n\r\n"),
        each("{n}、{t}（  ）\nA．{w}  B．{a}  C．0\n【答案】B\n【解析】{e}={a}"),
        each("{t}（ ） A.{w} B.{a} C.0 答案：B"),
        each("{t}\n答案：{a}"),
        each("{t}\n答案：\n{a}", "\n\n"),
        each("{t}\n{a}"),
        each("问：{t}\n答案 {a}"),
        each("{t}\nThe answer is {a}."),
        each("{t} {a}"),
        each("{t}\n{e}={a}（本）\n答：{a}本。", "\n\n"),
        each("{t}（答案：{a}）"),
        each("题目：{t}\n算式：{e}\n答案：{a}\n难度：2"),
        each("Q: {t}\nA: {a}"),
        each("Q{n}: {t}\nAnswer: {a}"),
        each("Question {n}\n{t}\n\nAnswer: {a}", "\n\n"),
        each("第{n}题 {t}\n参考答案：{a}"),
        each("（{n}）{t}\n答案：{a}"),
        each("{n}.{t}\n答案：{a}"),
        "期末复习\n姓名：____ 班级：____\n一、解决问题（每题5分，共15分）\n" + each("{n}. {t}\n答案：{a}", "\n-----\n"),
        "# Week 3\nSolve each problem. Show your work.\n\n" + each("{n}) {t}\n   Answer: {a}"),
        each("{n}. {t}") + "\n\n参考答案\n" + each("{n}. {a}"),
        each("{n}.{t}") + "\n答案：\n" + each("{n}.{a}", " "),
        each("{n}、{t}") + "\n答案：" + each("{n}、{a}", "；"),
        each("{n}. {t}") + "\n\nAnswer Key:\n3) 9\n1) 210\n2) 68",
        each("{n}. {t}") + "\n------\n" + each("{n}. {a}"),
        each("{n}. {t}") + "\n参考答案与解析\n" + each("{n}. 答案：{a}\n解析：{e}={a}"),
        each("{n}. {t}\nA. {w}\nB. {a}") + "\n【参考答案】\n1-3 BBB",
        each("{t}") + "\n\nAnswers\n" + each("{a}"),
        each("{t}") + "\n\n答案\n" + each("{n}. {a}"),
        f"第一单元\n1. {A}\n2. {B}\n第二单元\n1. {C}\n参考答案\n第一单元\n1. 210\n2. 68\n第二单元\n1. 9",
        "$CATEGORY: top/三年级\n\n"
        + each("// {n}\n::Q{n}::[html]<p>{t}</p>{{#\n\t=%100%{a}:0#对\n\t=%50%{w}:0\n}}", "\n\n"),
        each("{t} {{~{w}#不对 ={a} ~0}}"),
        each("::{n}::\n{t}{{={a} ={a}本 ####{e}\\={a}}}", "\n\n"),
        each("{t}答：{{#{a}..{a}}}本", "\n\n"),
        each("{t}\t{a}"),
        "```\n| 题目 | 答案 |\n|---|--:|\n" + each("| {t} | {a} |") + "\n```",
        "2026年秋季三年级期中复习，共3题，满分30分\n" + each("{t}\n答案：{a}", "\n\n继续加油\n"),
        each("{n}|{t}|{e}|{a}"),
        "练习\n" + each("{t},{a}"),
    ],
)
def test_text(tmp_path, content):
    assert read(tmp_path, "bank.txt", content) == WANTED


@pytest.mark.parametrize(
    "content",
    [
        "题干,选项A,选项B,正确答案\n" + each("{t},{w},{a},b"),
        "question,option_1,option_2,correct\n" + each("{t},{a},{w},(A)"),
        "question,options,answer\n" + each("{t},A. {w} B. {a},Ｂ"),
        "question,choices,answer\n" + each("{t},{w}|{a},B"),
        "题目,答案\n" + each("{t} A.{w} B.{a} C.0,B"),
        "题目,答案\n" + each('"{t}\n(A) {a}\n(B) {w}",A. {a}'),
        "题目,选项,,答案\n,A,B,\n" + each("{t},{w},{a},B"),
        "基本信息,,答案\n题号,题目,\n" + each("{n},{t},{a}"),
        "题目,答案,\n,单位,数值\n" + each("{t},本,{a}"),
        "题目,算式,答案\n" + each("{t},{e},\n,,{a}"),
        f"题目,答案\n{A},210\n第二单元,\n\nid,answer,equation,question\n2,68,96-28,{B}\n3,9,72/8,{C}",
        "题型,题目,答案\n" + each("应用题,{t},{a}"),
        each("{t},{a}"),
        each("{n},{t},{a},{e}"),
        each("应用题;{a};{t};{e}"),
        each("{t},{w},{a},0,B"),
        "三年级题库\n\n" + each("{t},{e},{a}"),
        "input,target\n" + each("{t},{a}"),
        "题目,算式,答案\n" + each("{t},\\({e}={a}\\),${a}$"),
    ],
)
def test_tables(tmp_path, content):
    assert read(tmp_path, "bank.csv", content) == WANTED


@pytest.mark.parametrize(
    "content",
    [
        quiz("numerical", answer(50, "{w}") + answer(100, "{a}") + answer(0, "*")),
        quiz("shortanswer", answer(100, "{a}本") + answer(100, "{a}"), "&lt;p&gt;{t}&amp;nbsp;&lt;/p&gt;"),
        quiz("multichoice", answer(-33.3, "{w}") + answer("100.0", "<![CDATA[<p>{a}</p>]]>")),
        quiz("cloze", "", "{t}{{1:NUMERICAL:={a}:0~%50%{w}}}本"),
        "<?xml version='1.0'?><Set>" + each("<P ID='{n}'><Question>{t}</Question><Answer>{a}</Answer></P>") + "</Set>",
    ],
)
def test_xml(tmp_path, content):
    assert read(tmp_path, "bank.xml", content) == WANTED


ITEMS = [{"question": t, "answer": a} for t, _, a in ROWS]


@pytest.mark.parametrize(
    "value",
    [
        {"title": "第2单元", "data": dict(zip("abc", ITEMS, strict=True))},
        {"单元一": ITEMS[:1], "单元二": {"questions": ITEMS[1:]}},
        {"version": 1, "1": ITEMS[0], "2": ITEMS[1], "3": ITEMS[2]},
        {"question": TEXTS, "answer": [210, 68, 9]},
        {"question": dict(enumerate(TEXTS)), "answer": {2: 9, 1: 68, 0: 210}},
        [["answer", "question"], *([a, t] for t, _, a in ROWS)],
        [{"instruction": t, "input": "", "output": f"{e}={a}，答案是{a}。"} for t, e, a in ROWS],
        [{"instruction": "解答", "input": t, "output": a} for t, _, a in ROWS],
        [{"query": t, "response": f"算得\\boxed{{{a}}}"} for t, _, a in ROWS],
        [{"stem": t, "options": {"A": 0, "B": a}, "answer": "B"} for t, _, a in ROWS],
        [{"Problem": t, "options": f"a ) 0 , b ) {a} , c ) 1", "correct": "b"} for t, _, a in ROWS],
        [{"question": {"stem": t, "choices": [{"label": "B", "text": a}]}, "answerKey": "B"} for t, _, a in ROWS],
        [{"question": t, "answer": {"value": a, "unit": "本"}} for t, _, a in ROWS],
        [{"messages": [{"role": "user", "content": t}, {"role": "assistant", "content": a}]} for t, _, a in ROWS],
    ],
)
def test_json(tmp_path, value):
    assert read(tmp_path, "bank.json", value) == WANTED


def test_a_key_of_json_is_the_problems_id(tmp_path):
    read(tmp_path, "bank.json", {"q1": ITEMS[0], "q2": {"answer": 3}, "q3": ITEMS[2] | {"id": 7}})
    assert [(r.id, bool(r.text)) for r in read_bank(tmp_path / "bank.json")] == [("q1", 1), ("q2", 0), ("7", 1)]


def test_one_line_of_json_may_be_over_a_mebibyte(tmp_path):
    items = [{**item, "note": "长" * 130_000} for item in ITEMS]
    assert read(tmp_path, "bank.json", json.dumps(items, ensure_ascii=False)) == WANTED


def workbook(tmp_path, rows, merges=""):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merges.split():
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "bank.xlsx")
    return path


@pytest.mark.parametrize(
    ("rows", "merges"),
    [
        ([["题库"], ["题目", "参考答案"], [None, "算式", "得数"], *ROWS], "A1:C1 A2:A3 B2:C2"),
        ([["题目", "答案"], [A], [None, 210], [B, 68], [], [C], [], [None, 9]], "A2:A3 A4:A5 B4:B5 A6:A8"),
        ([["题目", "算式", "答案"], [A, "3*35=105", 105], [None, "105*2=210", 210], *ROWS[1:]], "A2:A3"),
        ([["单元", "题目", "答案"], ["一", A, 210], [None, B, 68], ["第二单元"], ["二", C, 9]], "A2:A3 A4:C4"),
        (ROWS, ""),
    ],
)
def test_workbooks(tmp_path, rows, merges):
    assert [(r.text, r.answer, r.faults) for r in read_bank(workbook(tmp_path, rows, merges))] == WANTED


def test_a_merged_story_belongs_to_each_of_its_questions(tmp_path):
    rows = [["题干", "问题", "答案"], ["有6箱，每箱5个。", "共几个？", 30], [None, "2箱几个？", 10]]
    assert [(row.text, row.answer) for row in read_bank(workbook(tmp_path, rows, "A2:A3"))] == [
        ("有6箱，每箱5个。 共几个？", 30),
        ("有6箱，每箱5个。 2箱几个？", 10),
    ]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (f"三年级数学第2单元练习（共3题）\n{A}\n练习二\n{B}", [A, B]),
        ("1.5米的绳子剪成3段，每段多长？\n2.5吨煤烧了1吨，还剩多少？", None),
        ("A、B两地相距90千米，3小时走完，每小时走多少？\n甲从A、B、C三地各运5吨，共几吨？", None),
        ("12+30=\n7*8\n45/9=?", None),
        (f"{A}\n小明有5个苹果，吃了2个。\n{B}", None),
        ("Tom has 3 pens, and buys 2. How many now?\nAnn has 1,200 beads, 5 red. How many are not?", None),
        (
            "1. 有6箱苹果，\n每箱5个。\n(1)共几个？\n(2)2箱几个？\n2. " + A,
            ["有6箱苹果，\n每箱5个。\n(1)共几个？\n(2)2箱几个？", A],
        ),
    ],
)
def test_only_headings_and_numbering_are_left_out_of_plain_text(tmp_path, content, texts):
    assert [text for text, _, _ in read(tmp_path, "bank.txt", content)] == (texts or content.split("\n"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", f"题目,答案\n{A},B", "has no choice B"),
        ("a.csv", f"题目,A,B,答案\n{A},210,211,AB", "several answers"),
        ("a.csv", f"题目,A,B,答案\n{A},210,211,1", "count from 0 or 1"),
        ("a.csv", f"{A},210\n题目,答案\n{B},68", "above the header"),
        ("a.txt", f"{A}\n{B}\n答案\n210", "one entry for each"),
        ("a.txt", f"{A}{{#200..220}}", "a range"),
        ("a.txt", f"::1::{A}{{TRUE}}", "true-or-false"),
        ("a.txt", f"{A}{{=210 =68}}", "several answers"),
        ("a.txt", f"{A}{{~%50%210 ~%50%68}}", "full marks"),
        ("a.xml", quiz("calculated", answer(100, "{{x}}")), "'calculated'"),
    ],
)
def test_a_key_that_is_open_to_doubt_is_a_fault(tmp_path, name, content, cause):
    _, value, faults = read(tmp_path, name, content)[0]
    assert value is None
    assert cause in faults[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", each("{t},{a},3"), "column 2 or 3 may or may not be the answer"),
        ("a.csv", each("{a},{t}"), "column 1 may or may not"),
        ("a.xml", '<!DOCTYPE quiz [<!ENTITY a "b">]><quiz>&a;</quiz>', "declares entities"),
        ("a.xml", "<quiz><question>", "XML is broken"),
    ],
)
def test_a_file_that_is_open_to_doubt_is_refused(tmp_path, name, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, name, content)


def test_a_damaged_workbook_is_a_value_error(tmp_path):
    whole = (path := workbook(tmp_path, [["题目", "算式", "答案"], *ROWS])).read_bytes()
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for name in ("xl/workbook.xml", "xl/worksheets/sheet1.xml", "xl/styles.xml"):
        with zipfile.ZipFile(path, "w") as archive:
            for own, part in parts.items():
                archive.writestr(own, part[:-150] if own == name else part)
        with pytest.raises(ValueError, match=r"not a whole \.xlsx"):
            list(read_bank(path))
    for at in Random(0).sample(range(4, len(whole)), 30):
        path.write_bytes(whole[:at] + b"\xff" * 8 + whole[at + 8 :])
        try:
            assert [(row.text, row.answer, row.faults) for row in read_bank(path)] == WANTED
        except ValueError as error:
            assert "not a whole .xlsx" in str(error)
