import pytest

from penjing.runtime.text.parts import SPLITTERS
from penjing.runtime.text.passage import Passage
from penjing.runtime.text.quantities import scan


def questions(text):
    passage = Passage(scan(text))
    return [passage.printed(part.own).strip(",.? ") for part in SPLITTERS[passage.is_chinese].split(passage)]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("男生46人，女生38人。（1）共多少人？（2）相差多少人？", ["共多少人", "相差多少人"]),
        ("每个3元。①买5个要多少元 ②付20元，找回多少元", ["买5个要多少元", "付20元,找回多少元"]),
        ("六(1)班有40人，六(2)班有38人。共多少人？相差几人？", ["共多少人", "相差几人"]),
        ("38个草莓，每盘放7个，可以放几盘，还剩几个？", ["可以放几盘", "还剩几个"]),
        ("16和40的最大公因数和最小公倍数各是多少？", ["16和40的最大公因数是多少", "16和40的最小公倍数是多少"]),
        ("每个3元，买5个要多少元？买8个呢？", ["买5个要多少元", "买8个要多少元"]),
        ("共72个，比是5:4。足球和排球各有多少个？", ["足球有多少个", "排球有多少个"]),
        ("共45人，比是5:4，男、女生各多少人？", ["男生多少人", "女生多少人"]),
        ("和是40，甲是乙的3倍，甲乙两数分别是多少？", ["甲数是多少", "乙数是多少"]),
        ("果园里桃树和梨树共120棵，桃树是梨树的3倍，两种树各多少棵？", ["桃树多少棵", "梨树多少棵"]),
        (
            "Tom has 5 and Sam has 8. How many in all? How many more has Sam?",
            ["how many in all", "how many more has sam"],
        ),
    ],
)
def test_each_thing_asked_is_a_part(text, wanted):
    assert questions(text) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "修了几天后，剩下320米，修了的是剩下的5倍，这条路全长多少米？",
        "每车装7吨，有106吨，前几车都装满，最后一车装几吨？",
        "有60个草莓，每7个放一盘，可以放几盘？列式为多少",
        "Tom earns $60. Sam earns half of what Tom earns. How much does Sam earn?",
        "每袋装6个或每袋装8个，装满几袋后都剩1个。至少有多少个？",
        "48人围成正方形，每边各有几名学生？",
        "买足球和排球各5个，足球每个60元，排球每个40元，一共多少元？",
    ],
)
def test_one_question_stays_whole(text):
    assert len(questions(text)) == 1
