"""Model-written problems that ship with the package, for where there is no bank.

The tiny recipe trains on them, export checks its graphs on them, and the benchmarks time them. They are far more
uniform than a workbook, so accuracy on them says little.
"""

import random
from fractions import Fraction

from ..expressions.parsing import parse_equation
from . import Row

# a, b and c are drawn freely, ab is their product, s is their sum, and p is a percentage.
_TEMPLATES = {
    "zh": [
        ("{who}有{a}{unit}{thing}，{other}又送给他{b}{unit}，{who}现在一共有多少{unit}{thing}？", "{a}+{b}"),
        ("{place}原来有{s}{unit}{thing}，上午卖出了{b}{unit}，{place}里还剩多少{unit}{thing}？", "{s}-{b}"),
        ("{place}运来{b}箱{thing}，每箱有{a}{unit}，{place}一共运来多少{unit}{thing}？", "{b}*{a}"),
        ("{who}把{ab}{unit}{thing}平均分给{b}个小朋友，每个小朋友可以分到多少{unit}？", "{ab}/{b}"),
        ("{who}有{a}{unit}{thing}，{other}的{thing}是{who}的{b}倍，他们一共有多少{unit}{thing}？", "{a}+{a}*{b}"),
        ("{who}去{place}买了{b}{unit}{thing}，每{unit}{c}元，他付给售货员100元，应找回多少元？", "100-{b}*{c}"),
        ("{place}去年卖出{a}00{unit}{thing}，今年比去年多卖出{p}%，今年卖出多少{unit}{thing}？", "{a}00*(1+{p}%)"),
        ("{place}有{a}00{unit}{thing}，第一天卖出了总数的{p}%，还剩下多少{unit}{thing}没有卖出？", "{a}00*(1-{p}%)"),
        ("{who}{b}天做了{ab}{unit}{thing}，照这样计算，他{c}天可以做多少{unit}{thing}？", "{ab}/{b}*{c}"),
        (
            "{who}和{other}从两地同时出发相向而行，{who}每分钟走{a}米，{other}每分钟走{s}米，{c}分钟后相遇，两地相距多少米？",
            "({a}+{s})*{c}",
        ),
        ("{place}门前有一块长方形草地，长是{s}米，宽是{b}米，这块草地的周长是多少米？", "({s}+{b})*2"),
        ("{place}上午卖出{a}{unit}{thing}，下午卖出的比上午的{b}倍少{c}{unit}，下午卖出多少{unit}？", "{a}*{b}-{c}"),
    ],
    "en": [
        ("{who} has {a} {thing}. {other} gives him {b} more. How many {thing} does {who} have now?", "{a}+{b}"),
        ("The {place} had {s} {thing} and sold {b} of them. How many {thing} are left?", "{s}-{b}"),
        ("The {place} gets {b} boxes with {a} {thing} in each box. How many {thing} does it get in all?", "{b}*{a}"),
        ("{who} shares {ab} {thing} equally among {b} friends. How many {thing} does each friend get?", "{ab}/{b}"),
        ("{who} buys {b} {thing} for ${c} each and pays with $100. How much change does he get?", "100-{b}*{c}"),
        (
            "{who} had {s} {thing}. He gave {b} to {other} and then found {c} more. How many does he have now?",
            "{s}-{b}+{c}",
        ),
    ],
}
_WORDS = {
    "zh": (
        "小明 小军 小刚 小亮 李老师 王叔叔 张师傅 爷爷 爸爸 哥哥",
        "个:皮球 本:练习本 支:铅笔 朵:红花 个:风筝 张:卡片 块:蛋糕 把:雨伞",
        "商店 超市 学校 市场",
    ),
    "en": (
        "Tom Sam Jack Paul Dan Fred Mike Ben",
        ":apples :pencils :marbles :cards :books :stickers :cakes",
        "shop school market",
    ),
}


def sample_rows(language: str, count: int, seed: int = 0) -> list[Row]:
    rng, rows = random.Random(seed), []
    people, things, places = (words.split() for words in _WORDS[language])
    for index in range(count):
        text, equation = _TEMPLATES[language][index % len(_TEMPLATES[language])]
        a, (b, c) = rng.randint(12, 60), rng.sample(range(3, 10), 2)
        (who, other), (unit, thing) = rng.sample(people, 2), rng.choice(things).split(":")
        numbers = {"a": a, "b": b, "c": c, "ab": a * b, "s": a + b, "p": rng.randrange(10, 60, 5)}
        tree = parse_equation(equation.format(**numbers))
        problem = text.format(who=who, other=other, unit=unit, thing=thing, place=rng.choice(places), **numbers)
        rows.append(Row(f"sample {index + 1}", problem, tree, Fraction(tree.value)))
    return rows
