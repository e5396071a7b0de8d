import json
from fractions import Fraction
from pathlib import Path

import cn2an
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penjing.runtime import find_quantities
from penjing.runtime.text.reading import read
from penjing.runtime.text.vocabulary import SPECIAL, UNKNOWN, Vocabulary

CASES = [
    json.loads(line) for line in (Path(__file__).parents[2] / "cases/quantities.jsonl").read_text("utf-8").splitlines()
]
MORE = {
    "买了两百五十本，又买了一万二千张": "250 12000",
    "一百零八将，十二个月，十分钟": "108 12 10",
    "他十分高兴，走了三点五千米": "7/2",
    "四月三日星期五，第三小组的二班同学": "",
    "四、五、六三个年级": "3",
    "百货商店的零件，四舍五入到十分位，上半年": "",
    "最大的三位数": "",
    "用了一个半小时，又过了3个半月": "3/2 7/2",
    "一个半径是2米的圆和两个半圆": "2 2",
    "打8.5折，再打85折，增产三成五": "17/20 17/20 7/20",
    "二又三分之一，千分之五，百分之12.5，十分之几": "7/3 1/200 1/8",
    "捐了3千元，走了3千米": "3000 3",
    "每张三元，张三买了五张": "3 5",
    "三加五等于几": "3 5",
    "最低气温-5℃，最高是-2度，3℃-8℃": "-5 -2 3 8",
    "甲数-5=12-7": "5 12 7",
    "胜3场负2场": "3 2",
    "2024.3.5和2024/3/5的8:30": "2024 3 5 2024 3 5 8 30",
    "480/3/2，294/2.8，5/0": "480 3 2 294 14/5 5 0",
    "((7)/(13))和(1/(15))与(1+(2/3))": "7/13 1/15 1 2/3",
    "面积12m2，体积5cm^3，长3m2dm": "12 5 3 2",
    "相距3,500米，得分100，200": "3500 100 200",
    "共\u200b12\u3000个": "12",
    "2$\\frac{1}{4}$千克": "9/4",
    "He bought two dozen eggs, half a dozen pears and a hundred nuts": "24 6 100",
    "She ran two and a half miles, one-third of the way": "5/2 1/3",
    "He has three quarters and each one is worth 25 cents": "3 25",
    "Two third graders met on the twenty-first day": "2",
    "The town has 1.5 million people and twenty percent vote": "1500000 1/5",
    "It fell to negative 4 degrees on days 3-5": "-4 3 5",
}


def values(text):
    return [quantity.value for quantity in find_quantities(text)]


@pytest.mark.parametrize(
    ("text", "wanted"), [(c["text"], c["values"]) for c in CASES] + [(t, v.split()) for t, v in MORE.items()]
)
def test_each_kind_of_quantity(text, wanted):
    assert values(text) == [Fraction(value) for value in wanted]


@given(st.integers(11, 10**10))
def test_chinese_numerals_have_their_value_and_the_tokens_of_digits(number):
    words, digits = read(f"共有{cn2an.an2cn(number)}个"), read(f"共有{number}个")
    assert [slot.value for slot in words.slots] == [number]
    assert words.pieces == digits.pieces


@given(
    st.lists(
        st.sampled_from([case["text"] for case in CASES if "一" <= case["text"][0] <= "鿿"]), min_size=1, max_size=3
    ),
    st.randoms(),
)
def test_spaces_between_chinese_words_change_nothing(parts, rng):
    text = "，".join(parts)
    spaced = "".join(
        a + (" " if rng.random() < 0.5 and not (a.isdecimal() and b.isdecimal()) else "")
        for a, b in zip(text, text[1:] + " ", strict=True)
    )
    assert values(spaced) == values(text)
    assert [q.text.replace(" ", "") for q in find_quantities(spaced)] == [
        q.text.replace(" ", "") for q in find_quantities(text)
    ]


@given(
    st.text("0123456789.,/()%- 一二两三十百千万亿零点分之又半折成个年负½m²\\{}frac one half and", max_size=40)
    | st.text(max_size=40)
)
def test_spans_are_in_order_and_point_into_the_text(text):
    done = 0
    for quantity in find_quantities(text):
        start, end = quantity.span
        assert done <= start < end <= len(text)
        assert quantity.text == text[start:end]
        done = end
    reading = read(text)
    assert [reading.pieces[position] for position in reading.positions] == [slot.shape for slot in reading.slots]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("用去3/4，还剩多少?", "用去(3/4)，还剩多少．"),
        ("用去四分之三,还剩多少", "用去（３／４），还剩多少？"),
        ("长5km，还剩（  ）kg。", "长5千米，还剩多少千克"),
        ("面积是48m²，用了____㎡", "面积是48平方米，用了多少平方米"),
        ("打八折", "打8折"),
    ],
)
def test_spellings_of_one_problem_are_read_alike(typed, clean):
    assert read(typed).pieces == read(clean).pieces


def test_a_bare_division_offers_its_parts():
    assert [(slot.value, slot.span) for slot in read("1800/9的商").slots] == [
        (1800, (0, 4)),
        (200, (0, 6)),
        (9, (5, 6)),
    ]
    assert [slot.value for slot in read("(3/5)的分子加上6").slots] == [3, Fraction(3, 5), 5, 6]


def test_word_pieces_keep_quantities_in_place():
    vocabulary = Vocabulary([*SPECIAL, "apple", "##s", "and"])
    tokens, positions = vocabulary.encode(read("apples 12 and pears 7"))
    assert [vocabulary.name(token) for token in tokens] == [
        "apple",
        "##s",
        "[tens]",
        "and",
        SPECIAL[UNKNOWN],
        "[units]",
        "[SEP]",
    ]
    assert positions == [2, 5]


def test_segmented_public_texts_have_the_same_quantities(public_data):
    rows = [json.loads(line) for line in (public_data / "math23k/valid.jsonl").read_text("utf-8").splitlines()]
    rows = [row for row in rows if row["segmented_text"].replace(" ", "") == row["original_text"]]
    assert len(rows) > 900
    assert [values(row["segmented_text"]) for row in rows] == [values(row["original_text"]) for row in rows]
