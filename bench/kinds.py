"""Kinds of problem, told by their words. A problem can be of several, and the patterns can miss or mistake one."""

import re
import unicodedata

OTHER = "other"
_N = "[0-9一二两三四五六七八九十百半几]"
_COUNTED = "(多少|几)[个辆条只次箱张间根块盒袋趟瓶套件本束]"
_PATTERNS = {
    "fractions": [r"\d\)?/\(?\d", "(?<![百千])分之", r"\\d?frac", r"\b(half|thirds?|quarters?|fifths?|fraction)\b"],
    "percent": [
        "%|百分|成数|利率|税率",
        r"[一二三四五六七八九几]折|打\d\.?\d?折",
        "[二三四五六七八九]成(?!绩)",
        "percent",
    ],
    "ratio": ["比例|比值|之比", r"[的量数度积长价]比[是为]|[比按]\d{1,3}:\d", r"\b(ratios?|proportion)\b"],
    "geometry": [
        "[面体容]积|[周边棱]长|[半直]径|[长正]方[形体]|[三直锐钝底顶内]角|[边梯扇]形|圆[柱锥形环]",
        r"\b(area|perimeter|volume|radius|diameter|triangle|rectang|angle)",
    ],
    "motion": [
        "速度|时速|相遇|追上|相[向背]|[顺逆][水流]|行驶|[米里]/[时小分秒h]|每(小?时|分钟?|秒钟?)可?以?[行走跑飞骑]",
        r"\b(speed|mph|(miles|kilometers|km|meters) (per|an) (hour|minute|second))\b",
    ],
    "work": [
        "单独|独[做修干]|合[做作修干]|[项件]工[程作]|工(作效率|效)|[进出]水管",
        r"\bwork(ing|s)? (together|alone)",
    ],
    "money": [rf"({_N}|多少)[万亿]? ?元|钱|[单售原现进定]价|利[润息]", r"[$¥£€]|\b(dollars?|cents?|costs?|price)\b"],
    "averages": ["平均(数|分[是为]|成绩|身高|体重|年龄|气温)", r"\baverage\b"],
    "whole things": [
        f"(至少[需应]?要?[用租运准备]{{0,2}}|最多[能可]以?.{{0,4}}){_COUNTED}",
        rf"{_COUNTED}.{{0,4}}才能|余数|还[剩余]几|,余\d",
        r"\b(remainder|left over|full (boxes|bags|groups))\b",
    ],
    "divisors": [
        "[公质][因约倍]数|[质合]数|的[因约倍]数|整除|都正好|[没无]有?剩余|(再次|下一?次).{0,4}同时",
        r"\b(divisible|divisors?|factors?|multiples? of|primes?)\b",
    ],
    "clock": [
        r"(?<![\d:比是为按])[012]?\d:[0-5]\d(?![\d:])|\d时\d{1,2}分|[时分]针",
        rf"([上下中]午|[早晚]上){_N}{{1,3}}[时点]",
        r"o'clock|\d ?[ap]\.?m\b",
    ],
    "plain arithmetic": [
        r"[乘除]以|的[和差积商][是为,除乘加减与]|[一这]个数|[甲乙]数",
        r"^(计算|求)?:?[\d(][-\d +*/×÷().=?]{2,}$",
        r"\b(sum|product|quotient) of\b",
    ],
}
# A problem converts units if it names two of one row. A row's longer names come before those that they contain.
_UNITS = (
    "平方千米|平方分米|平方厘米|平方毫米|平方米|公顷",
    "立方分米|立方厘米|立方米|毫升|升",
    "(?<!方)(?:千米|分米|厘米|毫米|米)",
    "千克|克|吨",
    "小时|分钟|秒",
    "元|角",
)
_ENGLISH_UNITS = ("hour|minute|second", "week|day", "dollar|cent", "mile|yard|f(?:oo|ee)t|inch", "pound|ounce")
_KINDS = {kind: re.compile("|".join(patterns)) for kind, patterns in _PATTERNS.items()}
_MEASURES = [re.compile(rf"(?:{_N}|多少|[每)(])\s?({names})") for names in _UNITS]
_MEASURES += [re.compile(rf"(?:\d|many|per) ({names})(?:e?s)?\b") for names in _ENGLISH_UNITS]
KINDS = (*_PATTERNS, "unit conversion", OTHER)


def kinds_of(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text).lower().replace("∶", ":")
    found = [kind for kind, pattern in _KINDS.items() if pattern.search(folded)]
    if any(len(set(units.findall(folded))) > 1 for units in _MEASURES):
        found.append("unit conversion")
    return found or [OTHER]
