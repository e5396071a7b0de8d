"""Telling a problem from a heading, a number or an equation, where the file doesn't say which is which."""

import re

_MAX_HEADING = 120
_QUESTION = re.compile(
    r"[?？]|多少|多[长远大高重宽深久]|几(?!何)|(?<![要需请追])求(?!解题)|[=＝][.．。]?$|[(（]\s{0,12}[)）](?![班年])"
    r"|\b(?:how (?:many|much|far|long|old)|what (?:is|was|are)|find the|calculate the|work out the)\b",
    re.I,
)
_NUMBER = re.compile(
    r"[\d一二两三四五六七八九十半]|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|half)\b", re.I
)
_NOTE = re.compile(r"[(（【\[][^()（）【】\[\]]*[)）】\]]")
_RULE = re.compile(r"[-=_*~#—·\s]+$|#{1,6} |第?\s?\d{1,4}\s?页|page \d", re.I)
_FORM = re.compile(
    r"(?:姓名|班级|学校|学号|日期|得分|成绩|时间|满分|总分|说明|要求|注意?|备注|命题人|来源"
    r"|name|class|date|score|time|total|instructions?|directions?|notes?|source)\s{0,3}[:：_]",
    re.I,
)
_MARKS = re.compile(
    r"共\s?\d{1,3}\s?道?小?题|满分\s?\d|每小?题\s?\d{1,2}\s?分|\(\d{1,3} (?:questions|problems|marks|points)", re.I
)
_SECTION = re.compile(r"[一二三四五六七八九十]{1,3}[、.．]|[IVX]{1,4}\. |(?:part|section) \w{1,3}\b", re.I)
_TITLE = re.compile(
    r"^第.{1,3}(?:单元|章|节|课|部分|讲)|(?:练习|习题|[用算择空合高础展]题|问题|题库|试?卷|测[试验]|作业|单元|[上下]册)\s?[\d一二三四五六七八九十]{0,3}$"
    r"|\b(?:worksheet|word problems|homework|quiz|(?:unit|grade|chapter|lesson|exercise|year) \d)",
    re.I,
)
_LABEL = re.compile(r"[【\[]?(?:[一-鿿]{2,12}|[A-Za-z]+(?: [A-Za-z]+){0,4})[】\]:：]?")
_SENTENCE = re.compile(r"[，。；]|[a-z\d][.,;](?: |$)")
_VALUE = re.compile(r"[≈约$¥￥£€'\-]{0,2}\s?\d[\d.,/又余:% ]{0,30}(?:[(（]?(?:[^\W\d]|[/²³]){1,8}[)）]?)?[。.]?")
_ARITHMETIC = re.compile(r"[\d)）%x] ?(?:[-+*/×÷^＋－=＝]|\\times|\\div|\\cdot|x(?= ?\d)) ?[\d(（x\\]|\\d?frac")
_WORDS = re.compile(r"[一-鿿]|(?<![\\a-z])[a-z]{2,}", re.I)


def is_question(text: str) -> bool:
    return _QUESTION.search(text) is not None


def is_problem(text: str) -> bool:
    """Words with a number, that ask something or run on as a story does."""
    if len(text) < 6 or not _NUMBER.search(text) or not is_worded(text) or is_heading(text):
        return False
    return is_question(text) or (len(text) > 15 and _SENTENCE.search(_NOTE.sub("", text)) is not None)


def is_worded(text: str) -> bool:
    return sum(1 for _ in zip(range(3), _WORDS.finditer(_NOTE.sub("", text)), strict=False)) == 3


def is_heading(text: str) -> bool:
    """A title, a section's name, a rule or a line for the pupil's name."""
    if len(text) > _MAX_HEADING or re.search("[?？]|多少", text):
        return False
    if _RULE.match(text) or _FORM.match(text) or (_MARKS.search(text) and not is_question(text) and "。" not in text):
        return True
    bare = _NOTE.sub("", text).strip(" :：")
    if _SECTION.match(bare) and not re.search(r"\d", bare[10:]) and not re.search(r"\d(?![分题])\D", bare[:10]):
        return True
    return not _SENTENCE.search(bare) and not is_question(bare) and _TITLE.search(bare) is not None


def is_label(text: str) -> bool:
    """A few words with no number and no mark, which among problems can only head a group of them."""
    return _LABEL.fullmatch(text) is not None and not _NUMBER.search(text) and not is_question(text)


def is_value(text: str) -> bool:
    """One number, with at most a unit."""
    return _VALUE.fullmatch(text) is not None and not is_question(text)


def is_arithmetic(text: str) -> bool:
    return _ARITHMETIC.search(text) is not None and not is_worded(text)
