"""What a problem asks for, as far as its wording shows. The model always writes a tree; these rules say when not to trust it."""

import re
from typing import NamedTuple

from .text.reading import Reading


class Question(NamedTuple):
    fault: str = ""  # why no answer may be shown
    counts: bool = False  # the answer is a number of whole things
    rounding: str = ""  # "ceil" or "floor", where the wording tells which way a count goes
    insists: bool = False  # and tells it outright: at least, at most
    is_ratio: bool = False  # the answer may well be an awkward fraction
    is_signed: bool = False  # the answer may well be negative
    novelty: float = 0.0  # the share of the question's words that the rest of the text lacks


ASKS_NOTHING = "the text asks no question"

_ASKS = re.compile(r"多少|几(?!何|乎)|多[长高远宽重大久深厚快]|(?<![要需请追])求|=(?:$|[?,.;])|[是为得于]:?(?:$|\?)|[计简口]算|化简|算一算|算出|哪|什么|何[时数]|[□○△☆?](?=.)")
_ARITHMETIC = re.compile(r"(?:\[[a-z ]+\]|[-+×/^()=,.:…])+")
_UNIT = re.compile(r"(?:多少|(?<!之)几)(?!分之)([一-鿿]{0,4})|多([长高远宽重大久深厚])")
_THINGS = re.compile(
    "(?![个位](?:小时|月|星期|百分|单位|钟头)|分|平方|立方|台阶|个?[十百千万]|点|度|米|千|对应)"
    "(?:[个位名人只头匹条根支枝棵颗株朵片块张本册页篇首道题件套双副对把台部辆艘架列节座栋幢间层楼所家户种次趟"
    "段排行组队班捆束串包袋箱盒筐篮桶瓶罐杯碗盘盆车船盏枚粒顶封幅份]|小[组朋段]|学生|同学)(?!钱)"
)
_SHARED = re.compile("平均|每[天时小分秒周月年]|相当于|[占是]")
_AT_LEAST, _AT_MOST = re.compile("至少|最少|起码|才[能够可]"), re.compile("最多|至多")
_NEEDS, _ALLOWS = re.compile("需|要|准备|应"), re.compile("可|能|够")
_RATIO = re.compile(r"分之|几倍|多少倍|率|比[值是例=]|\[(?:fraction|mixed|slash)\]")
_SIGNED = re.compile(r"\[negative\]|温|℃|零下|海拔|负|相反数|数轴|temperature|degrees|below|elevation|balance")
# What a question can ask for, and the words of which the statement must have one for its numbers to tell.
_DIMENSIONS = [
    (re.compile(asked), re.compile(stated), name)
    for asked, stated, name in [
        ("周?岁", "岁|年", "an age"),
        ("[万亿]?[元角]|块?钱", "[元角分钱价费块万币]", "a price"),
        ("[千毫]?克|万?吨|公?斤|重", "[克吨斤重两磅]|[kg]", "a weight"),
        ("[千厘分毫]?米|公里|[高远宽深厚]", "[米里尺寸丈步长宽高径]|m", "a length"),
        ("[平立]方|公顷|亩|毫?升", "[米方顷亩升里积长宽高径]|m", "an area or a volume"),
        ("个?小时|分钟|秒|天|久", "[时分秒天日周月年点:]|星期", "a time"),
    ]
]
_FILLER = set("多少几的是了有一共总还剩下那么问求这个他她它们在要可以能每平均各现原来需应最至比和与百分之=,.:[]")

_ENGLISH_ASKS = re.compile(r"\b(?:how|what|which|find|calculate|compute|determine|work out|evaluate)\b|= \??$")
_ENGLISH_MEASURES = (
    "(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re))|mile|inche|feet|foot|yard|pound|ounce|ton|gallon|quart|pint|cup|"
    "[a-z]+spoon|dollar|cent|euro|hour|minute|second|day|week|month|year|degree|acre|square|cubic|time|lap|[kcm]m|kg|ml|lb|mph"
)
_ENGLISH_THINGS = re.compile(rf"\bhow many (?!(?:more |fewer |less |total |extra )?(?:{_ENGLISH_MEASURES})s?\b)")
_ENGLISH_DIMENSIONS = [
    (re.compile(asked), re.compile(stated), name)
    for asked, stated, name in [
        (r"how old|\bage\b", r"\b(?:years?|old|older|younger|ages?|born|birthday)\b", "an age"),
        ("how much money|how many (?:dollars|cents)", r"[$£€]|dollar|cent|money|cost|pa(?:y|id)|price|spen|earn|penn|dime|nickel|quarter|euro", "a price"),
        ("how (?:tall|high|far|wide|deep)", r"inch|f[oe]+t|met(?:er|re)|mile|yard|\b[kc]?m\b|tall|high|wide|deep|block|step|mph", "a length"),
        ("how heavy|weigh", r"pound|gram|ounce|ton|\bkg|\blb|weigh|heav", "a weight"),
    ]
]
_ENGLISH_FILLER = set("how many much what is are was were do does did will would the a an of in to have has had there all "
    "total now left more than he she they it altogether together be at for each and with on ,".split())  # fmt: skip


def examine(reading: Reading) -> Question:
    return _chinese("".join(reading.pieces[:-1])) if reading.is_chinese else _english(" ".join(reading.pieces[:-1]))


def _chinese(text: str) -> Question:
    units = list(_UNIT.finditer(text))
    is_ratio, is_signed = _RATIO.search(text) is not None, _SIGNED.search(text) is not None
    if not units:
        asks = _ASKS.search(text) or (_ARITHMETIC.fullmatch(text) and re.search(r"[-+×/^]|slash", text))
        return Question("" if asks else ASKS_NOTHING, is_ratio=is_ratio, is_signed=is_signed)
    last = units[-1]
    start = max(text.rfind(mark, 0, last.start()) for mark in ",.;?") + 1
    unit, clause, rest = last[1] or last[2] or "", text[start : last.start()], text[: last.start()]
    asked = {character for character in text[start:] if character > "z"} - _FILLER
    novelty = sum(character not in text[:start] for character in asked) / len(asked) if start and asked else 0.0
    for wanted, stated, name in _DIMENSIONS:
        if wanted.match(unit):
            fault = "" if stated.search(rest) or stated.search(text, last.start() + 4) else f"the question asks for {name}, and the text gives none"
            return Question(fault, is_ratio=is_ratio, is_signed=is_signed, novelty=novelty)
    if not _THINGS.match(unit):
        return Question(is_ratio=is_ratio, is_signed=is_signed, novelty=novelty)
    tail = text[start:]
    insisted = "ceil" if _AT_LEAST.search(tail) else "floor" if _AT_MOST.search(tail) else ""
    hinted = "" if _SHARED.search(clause) else "floor" if _ALLOWS.search(tail) else "ceil" if _NEEDS.search(tail) else ""
    return Question("", True, insisted or hinted, bool(insisted), is_ratio, False, novelty)


def _english(text: str) -> Question:
    asks = list(_ENGLISH_ASKS.finditer(text))
    if not asks:
        return Question(ASKS_NOTHING)
    start = text.rfind(" . ", 0, asks[-1].start()) + 1
    tail, rest = text[asks[-1].start() :], text[: asks[-1].start()]
    asked = {word[:4] for word in text[start:].split() if word not in _ENGLISH_FILLER and word[0] != "["}
    novelty = sum(stem not in text[:start] for stem in asked) / len(asked) if start and asked else 0.0
    is_ratio = re.search(r"fraction|percent|ratio|probab|\[mixed\]", text) is not None
    for wanted, stated, name in _ENGLISH_DIMENSIONS:
        if wanted.search(tail) and not stated.search(rest + wanted.sub("", tail)):
            return Question(f"the question asks for {name}, and the text gives none", novelty=novelty)
    if not _ENGLISH_THINGS.match(tail):
        return Question(is_ratio=is_ratio, is_signed=_SIGNED.search(text) is not None, novelty=novelty)
    insisted = "ceil" if re.search("at least|fewest|minimum", tail) else "floor" if re.search("at most|maximum|whole|full|complete", tail) else ""
    hinted = "ceil" if re.search(r"\b(?:need|require|must|take)", tail) else "floor" if re.search(r"\b(?:can|could)\b", tail) else ""
    return Question("", True, insisted or hinted, bool(insisted), is_ratio, False, novelty)
