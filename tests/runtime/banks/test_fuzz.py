"""Seeded noise: a bank gives rows or a ValueError, whatever it holds."""

import json
from random import Random

import pytest

from penjing.runtime.banks import read_bank

PROBLEM = "书架有6层，每层放35本书，一共放多少本书？"
COMMON = [PROBLEM, "How many?", "210", "6*35", "=", "1.", "2.", " ", "\n", "\n", "\n\n", "A.", "B.", "B", "0", "(", ")"]
SIGNS = "x + - / ÷ ^ % ; : , ≈ r 余 …… 米 米/秒 乘以 除以 π 99999 3/4 . \\frac{1}{2} << >> #### gcd [ ] 答案是 number0"
CELL = [*COMMON, *SIGNS.split(), "[[var a = ", "]]", "[[question b = ['a']]]", "[[var 7 = "]
PIECES = {
    "a.csv": [*COMMON, "题目,算式,答案\n", "题目", "答案", "选项", "A,B", ",", ",", ";", "\t", '"', "单位", "\r", "\0"],
    "a.txt": [
        *COMMON,
        "答案：",
        "参考答案\n",
        "ANSWER: ",
        "解析：",
        "Q:",
        "1-2 AB",
        "（1）",
        "①",
        "第2单元",
        "---",
        "\t",
    ],
    "a.gift": [*COMMON, "::", "{", "}", "{#", "{=", "~", "#", "%50%", "..", "\\", "//", "[html]", "<p>", "&#", "T"],
    "a.xml": [
        *COMMON,
        "{1:NM:=",
        "{:MC:",
        "}",
        "~",
        "&lt;sup&gt;",
        "&lt;/sup&gt;",
        "&amp;#",
        "<b/>",
        "<![CDATA[<p>]]>",
    ],
}
KEYS = ["question", "answer", "equation", "solution", "options", "A", "B", "id", "body", "numbers", "data", "messages"]
KEYS += ["columns", "text", "label", "role", "content"]
NAMES = [*PIECES, "a.json", "a.jsonl"]


def noise(random, pieces, most=14):
    return "".join(random.choices(pieces, k=random.randint(0, most)))


def value(random, depth):
    kind = random.randrange(6 if depth else 3)
    if kind < 3:
        return (noise(random, CELL, 4), PROBLEM, random.choice([None, True, 2, 1e308, "user", "B"]))[kind]
    values = [value(random, depth - 1) for _ in range(random.randrange(4))]
    return values if kind == 3 else dict(zip(random.sample(KEYS, len(values)), values, strict=True))


def generated(random, name):
    if name == "a.json":
        text = json.dumps(value(random, 4), indent=random.choice([None, 0, 1]))
        return text[: random.choice([None, None, None, len(text) // 2])]
    if name == "a.jsonl":
        cells = {role: noise(random, CELL, 10) for role in random.sample(KEYS[:5], 2)} | {"text": PROBLEM}
        return json.dumps({"answer": 210} | cells)
    if name == "a.xml":
        kind, text, key = random.choice(["cloze", "numerical", ""]), *(noise(random, PIECES[name]) for _ in "ab")
        inner = f"<questiontext><text>{text}</text></questiontext><answer fraction='100'>{key}</answer>"
        return f"<quiz><question type='{kind}'>{inner if random.random() < 0.8 else text}</question></quiz>"
    return noise(random, PIECES[name], 30)


def rows_or_error(path):
    try:
        return list(read_bank(path, encoding="utf-8"))
    except ValueError:
        return []


@pytest.mark.parametrize("name", NAMES)
def test_every_row_has_an_answer_or_says_why_not(tmp_path, name):
    random, path, count = Random(0), tmp_path / name, 0
    for _ in range(400):
        path.write_bytes(generated(random, name).encode())
        for row in rows_or_error(path):
            assert row.faults or (row.text and row.answer is not None)
            count += 1
    assert count > 100
