from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penjing.runtime.text.reading import read
from penjing.runtime.text.units import CHINESE


def seen(text):
    """The text as the model reads it, with its numbers."""
    reading = read(text)
    return reading.text.replace("#", "{}").format(*(slot.value for slot in reading.slots))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("彩带长4米，用去135厘米，还剩多少厘米？", "彩带长400厘米,用去135厘米,还剩多少厘米"),
        ("每圈400米，跑5圈是多少千米？", "每圈400米,跑5圈是多少米"),
        ("每小时行24km，25分钟行多少千米？", "每小时行24千米,5/12小时行多少千米"),
        ("每分钟走70米，1.5小时走多少米？", "每分钟走70米,90分钟走多少米"),
        ("每分钟漏3克，每小时漏多少克？", "每分钟漏3克,60分钟漏多少克"),
        ("速度是72千米/时，行30分钟，行多少千米？", "速度是72千米/时,行1/2小时,行多少千米"),
        ("每百米重23千克，3千米重多少千克？", "每百米重23千克,30百米重多少千克"),
        ("每本2元8角，5本多少元？", "每本14/5元,5本多少元"),
        ("每本一元五角，5本多少元？", "每本3/2元,5本多少元"),
        ("每本三块五，5本多少钱？", "每本7/2元,5本多少钱"),
        ("每本1元零5分，4本多少元？", "每本21/20元,4本多少元"),
        ("身高1米35，又长了4厘米，现在多少厘米？", "身高135厘米,又长了4厘米,现在多少厘米"),
        ("用了2小时15分，又用了5分钟，共多少分钟？", "用了135分钟,又用了5分钟,共多少分钟"),
        ("有3万元，用去5000元，还剩多少元？", "有30000元,用去5000元,还剩多少元"),
        ("长80厘米，宽5分米，高0.4米，能装多少升？", "长8分米,宽5分米,高4分米,能装多少升"),
        ("地长300米，宽200米，是多少公顷？", "地长300米,宽200米,是多少平方米"),
        ("每天写15个，3周写多少个？", "每天写15个,21天写多少个"),
        ("每月存50元，一年存多少元？", "每月存50元,12个月存多少元"),
        ("六月份用电150度，平均每天多少度？", "六月份30天用电150度,平均每天多少度"),
        ("每小时漏3克，一天漏多少克？", "每小时漏3克,一天24小时漏多少克"),
        ("本金500元，年利率3%，存6个月，利息多少元？", "本金500元,年利率3/100,存1/2年,利息多少元"),
        ("绳长24米，对折两次，每段多少米？", "绳长24米,平均分成4份,每段多少米"),
        ("原价80元，打对折，现价多少元？", "原价80元,打1/2折,现价多少元"),
        ("买3打铅笔，共多少支？", "买36个铅笔,共多少支"),
        ("行了2天6小时，每小时30千米，共多少千米？", "行了54小时,每小时30千米,共多少千米"),
        ("每分钟播240个字，3分半钟播多少个？", "每分钟播240个字,7/2分钟播多少个"),
        ("9:30停入，15:30开走，每小时4元，应付多少元？", "19/2时停入,31/2时开走,每小时4元,应付多少元"),
        ("8:50开始，9:30结束，共多少分钟？", "530时开始,570时结束,共多少分钟"),
        ("上午9时开门，下午5时关门，开放几小时？", "9时开门,17时关门,开放几小时"),
        ("下午2:30开始，4点结束，共多少分钟？", "870时开始,960时结束,共多少分钟"),
        ("21:00出发，第二天6:00到达，用了几小时？", "21时出发,30时到达,用了几小时"),
        ("晚上9点半睡觉，早上6点半起床，睡了几小时？", "43/2时睡觉,61/2时起床,睡了几小时"),
        ("It costs 3 dollars and 5 cents. How many cents is that?", "it costs 305 cents . how many cents is that"),
    ],
)
def test_measures_come_to_one_unit(text, wanted):
    assert seen(text) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "每天工作8小时,5天工作多少小时",
        "每周上5天课,3周上多少天",
        "每天绕操场跑3周,5天跑多少周",
        "行100千米耗油8升,行250千米耗油多少升",
        "他得了97分,有130元,用去59元,还剩多少元",
        "甲与乙的比是3:40,甲是6,乙是多少",
        "2023年每月存50元,3个月存多少元",
        "一个两位小数精确到十分位是7,它最大是多少",
        "10元3个,买6个要多少元",
    ],
)
def test_what_only_looks_convertible_stays(text):
    assert seen(text) == text


PAIRS = [
    (a, b) for name in ("length", "area", "volume", "mass", "time") for a in CHINESE.of(name) for b in CHINESE.of(name)
]


@given(st.sampled_from(PAIRS), st.integers(1, 999), st.integers(1, 999))
def test_a_sum_in_two_units_keeps_its_amount(pair, first, second):
    one, other = pair
    reading = read(f"有{first}{one.name}，又有{second}{other.name}，一共是多少{other.name}？")
    scale = reading.worked.size / reading.asked.size if reading.asked else 1
    assert sum(slot.value for slot in reading.slots) * scale == Fraction(first) * one.size / other.size + second
