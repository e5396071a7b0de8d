"""Numbers in Chinese text. cn2an gives a numeral's value; the forms here decide which numerals are quantities."""

from fractions import Fraction
from functools import lru_cache

from . import digits
from .forms import Form, Scanner

_DIGIT = "零〇一二两三四五六七八九"
_PLACE = r"(?:[十百万亿]|千(?![米克瓦卡]))"
_SINGLE = "[二两三四五六七八九十]"
# A digit after the last place (两百五, 三十六) belongs to the numeral, unless it is 两, the weight.
_COMPOUND = (
    rf"(?:十(?:[一二三四五六七八九]?[万亿](?:零?[{_DIGIT}]{_PLACE}+){{0,8}})?|(?:零?[{_DIGIT}]{_PLACE}{{1,3}}){{1,12}})"
)
_WHOLE = rf"(?:{_COMPOUND}(?:零?[一二三四五六七八九])?|[{_DIGIT}])"
_POINT = rf"{_WHOLE}点[{_DIGIT}]{{1,12}}+(?![十刻]|分(?!米))"
_ANY = rf"(?:{digits.DECIMAL}|{_POINT}|{_WHOLE})"
_RUN = rf"[{_DIGIT}十]{{1,3}}"
MEASURE = (
    "(?:[个位名人口只头匹条根支枝棵颗株朵片块张本册页篇首道题份件套双副对把台部辆艘架列节座栋幢间层楼所家户"
    "种类样项次回遍趟圈场局轮步段截排行组队班批群堆捆束串包袋箱盒筐篮桶瓶罐杯碗盘盆缸壶勺车船盏枚粒顶封幅卷筒笼"
    "元角分毛年天日周月时秒点岁米克吨斤两升亩里尺寸度瓦倍半边面侧旁端地城村镇港站校仓库厂店数科门字票球刀孔格股管门"
    "餐顿晚夜代届集期笔句声下户笼窝级]|千[米克瓦卡]|小[时组队段块]|公[里斤顷]|[厘毫][米升克]|平方|立方|星期|等[份分]|季度)"
)
_HALVED = "(?:小时|分钟|千[米克]|公[里斤]|[个年天周米吨斤升倍岁圈桶瓶袋箱杯碗块页])"
_NOT_HALF = "(?![径圆球成决导岛])"
_OPERATION = "(?:[加减乘除比与和]|等于|的(?:[和差积商倒平立]|一半|.{1,5}(?:倍|分之)))"


@lru_cache(maxsize=4096)
def numeral(text: str) -> Fraction | None:
    """The exact value of a number in digits or in Chinese numerals, or None if it is malformed."""
    if text[0].isdecimal():
        return digits.decimal(text)
    import cn2an  # importing it takes longer than a hundred answers, and most problems never need it

    whole, _, tail = text.partition("点")
    try:
        value = Fraction(int(cn2an.cn2an("一" + whole if whole[0] in "百千万" else whole, "normal")))
        return value + Fraction(int(cn2an.cn2an(tail, "normal")), 10 ** len(tail)) if tail else value
    except (ValueError, KeyError):
        return None


def _fraction(whole: str | None, denominator: str, numerator: str) -> Fraction | None:
    units, bottom, top = numeral(whole or "0"), numeral(denominator), numeral(numerator)
    return None if units is None or top is None or not bottom else units + top / bottom


def _tenths(first: str, second: str | None = None) -> Fraction | None:
    """八折 and 8成 are 8/10; 七五折, 75折, 7.5折 and 七成五 are 75/100."""
    value = numeral(first + (second or ""))
    return None if value is None else value / (100 if value > 10 else 10)


def _and_a_half(whole: str) -> Fraction | None:
    value = numeral(whole)
    return None if value is None else value + Fraction(1, 2)


_NOT_QUANTITIES = [
    rf"第{_WHOLE}(?:[、和至到]{_RUN}(?![个{_DIGIT}]))*",
    r"(?:星期|礼拜|(?<![每一两\d])周)[一二三四五六](?![十百千个次天节元]|小时|分)",
    r"[一二三四五六七八九](?:[、，,和至到与]?[一二三四五六七八九]){0,5}(?:年级|年[一二三四五六(\d]+\)?班)",
    r"(?:十[一二]?|[一二三四五六七八九])(?:[、和至到](?:十[一二]?|[二三四五六七八九]))*月(?:[一二三]?十?[一二三四五六七八九]?[日号])?",
    r"[一二三四五六七八九](?:[、和][二三四五六七八九])*(?:等[奖品]|车间|季度|号|[中小](?:学|的|有))",
    r"(?<![成为了共有])[一二三四五六七八九]{1,2}(?:[、和][二三四五六七八九])*(?:班|[中大]队)",
    r"(?<![成为了共有])二(?:[队组期厂店仓营级]|小[队组])",
    r"三角(?=[形板尺旗巾铁架函锥洲区地])|[三四五六七八]边形|[三四六]棱|[三四]轮[车汽摩]|四舍五入|四则|四季|三好|十字|[二三四]维",
    r"[十百千万]+分位|(?<![\d二三四五六七八九有了共])[十百千万]+位(?=[上数是和与的比，,.]|$)",
    r"十分(?![钟米之的后到钱]|[^一-鿿]|$)|十一(?=[”\"]|期间|黄金|国庆|长假|假期|节(?![课车]))|双十[一二]",
    r"(?<![每一两\d])(?:张三|李四|王五|赵六)(?![十百千元角分]|点[一二三四五六七八九])",
    rf"(?:{_WHOLE}|[百千万])分之几",
    r"[上下前后]半|[二两三四五六七八九]位小?数",
]
_FORMS = [
    digits.plain_integer(rf"[ 折成百千分]|{_HALVED}半"),
    *digits.FRACTIONS,
    Form(rf"()([百千万])分之({_ANY}|百)", _fraction, "percent"),
    Form(rf"(?:({_ANY})又)?({_ANY})分之({_ANY})", _fraction, "fraction"),
    Form(rf"(\d\d?(?:\.\d)?|[{_DIGIT}]点?[{_DIGIT}]?)(?P<unit>折)(?![叠痕断线]|后?[来去]?[量测])", _tenths, "percent"),
    Form(
        rf"(\d(?:\.\d)?|[{_DIGIT}十])(?P<unit>成)(?![立人员本绩功都为年品活])([1-9一二三四五六七八九](?![\d十百]|{MEASURE}))?",
        _tenths,
        "percent",
    ),
    Form(rf"(?<!第)({_ANY})(?P<unit>{_HALVED})半{_NOT_HALF}", _and_a_half),
    Form(rf"({digits.DECIMAL})千(?![米克瓦卡纸])", lambda n: digits.decimal(n) * 1000),
    Form(rf"({digits.DECIMAL})百(?![分货合科])", lambda n: digits.decimal(n) * 100),
    *digits.DECIMALS,
    *map(Form, _NOT_QUANTITIES),
    Form(rf"一半{_NOT_HALF}|半(?={MEASURE}|价){_NOT_HALF}", lambda: Fraction(1, 2), "fraction"),
    Form(rf"([一二][{_DIGIT}]{{3}})(?=年)", numeral),
    Form(rf"({_POINT})", numeral),
    Form(rf"(?!十(?![一二三四五六七八九万亿]))({_COMPOUND}(?:零?[一二三四五六七八九])?)", numeral),
    Form(rf"(?<![{_DIGIT}几])({_SINGLE})(?=多?{MEASURE}|{_OPERATION})", numeral),
    Form(r"(?<=[、和][二三四五六七八九])([两三四五六])(?=个)", numeral),  # the last numeral of 四、五、六三个年级
    Form(r"(?<=[加减乘除以上去比是于得负])([一二三四五六七八九十])(?![一-鿿])", numeral),
    Form(r"(?<=[加减乘除以上去比负])([二三四五六七八九十])(?=[是得等再后])", numeral),
    Form(rf"(一)(?=[加减乘除比][上去以]?[{_DIGIT}十])", numeral),
]
# These common characters seldom start a form, and the next one tells.
_OPENINGS = (
    f"一(?=[{_DIGIT}十百千万亿点半折成又分加减乘除比、，,和至到与年月等车季号中小班大]|.{{1,2}}半|[^一-鿿]|$)"
    "|[百千万](?=[十百千万分位])|[上下前后]半|周[一二三四五六]|张三|李四|王五|赵六|星期|礼拜|双十"
)
SCANNER = Scanner(f"[{digits.FIRST}零〇二两三四五六七八九十半第]|{_OPENINGS}", _FORMS)
