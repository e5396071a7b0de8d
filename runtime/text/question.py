"""What a problem asks for, as far as its wording shows. These rules say when not to trust the model's tree."""

import re
import string

from .reading import Reading


class Question:
    """`fault` says why no answer may be shown. `novelty` is the share of the question's words that the rest lacks.

    What only an odd answer needs is worked out when it is asked for. This base class takes any answer.
    """

    fault, novelty = "", 0.0

    def counts(self) -> bool:
        """Whether the answer is a number of whole things."""
        return False

    def rounding(self) -> tuple[str, bool]:
        """`ceil` or `floor` where the wording tells which way a count goes, and whether it says so outright."""
        return "", False

    def is_ratio(self) -> bool:
        """Whether the answer may well be an awkward fraction."""
        return True

    def is_signed(self) -> bool:
        """Whether the answer may well be negative."""
        return True


ASKS_NOTHING = "the text asks no question"

_ASKS = re.compile(
    r"多少|几(?!何|乎)|多[长高远宽重大久深厚快]|(?<![要需请追])求|=(?:$|[?,.;])|[是为得于]:?(?:$|\?)|[计简口]算|化简|算一算|算出|哪|什么|何[时数]|[□○△☆?](?=.)"
)
_ARITHMETIC = re.compile(r"(?:\[[a-z ]+\]|[-+×/^()=,.:…])+")
_UNIT = re.compile(r"[多几](?:(?:(?<=多)少|(?<=几)(?<!之几))(?!分之)([一-鿿]{0,4})|(?<=多)([长高远宽重大久深厚]))")
_THINGS = re.compile(
    "(?![个位](?:小时|月|星期|百分|单位|钟头)|分|平方|立方|台阶|个?[十百千万]|点|度|米|千|对应)"
    "(?:[个位名人只头匹条根支枝棵颗株朵片块张本册页篇首道题件套双副对把台部辆艘架列节座栋幢间层楼所家户种次趟"
    "段排行组队班捆束串包袋箱盒筐篮桶瓶罐杯碗盘盆车船盏枚粒顶封幅份]|小[组朋段]|学生|同学)(?!钱)"
)
_ANY_THING = "个位名人次种份段组"  # measure words that may sum up things which the text counts by others
_SHARED = re.compile("平均|每[天时小分秒周月年]|相当于|[占是]")
_AT_LEAST, _AT_MOST = re.compile("至少|最少|起码|才[能够可]"), re.compile("最多|至多")
_NEEDS, _ALLOWS = re.compile("需|要|准备|应"), re.compile("可|能|够")
_RATIO = re.compile(r"分之|几倍|多少倍|率|比[值是例=]|\[(?:fraction|mixed|slash)\]")
_SIGNED = re.compile(r"\[negative\]|温|℃|零下|海拔|负|相反数|数轴|temperature|degrees|below|elevation|balance")
# What a question can ask for, and what the statement must have for its numbers to tell. A unit counts only behind
# an amount, since most are parts of other words too: 今年, 三年级, 大米, 篮子里, 分给.
_AMOUNT = "[\\]一二两三四五六七八九十百千万亿每半几少数/][)多个余]?"
_DIMENSIONS = [
    (asked, re.compile(f"{_AMOUNT}(?:{units})|{words}"), name)
    for asked, units, words, name in [
        ("周?岁", "年(?!级)", "岁|年龄|出生|生于|生日", "an age"),
        ("[万亿]?[元角]|块?钱", "[角分块毛万亿]", "[元钱价费币款资]", "a price"),
        ("[千毫]?克|万?吨|公?斤|重", "两", "(?<!巧)克|[吨斤磅kg]|重(?![新复叠合要])", "a weight"),
        ("[千厘分毫]?米|公里|[高远宽深厚]", "[厘分毫公海华英]?[米里尺寸丈步]", "[平立]方|[长宽高径m]", "a length"),
        ("[平立]方|公顷|亩|毫?升", "[厘分毫公]?[米方里]", "[平立]方|[顷亩升积长宽高径m]", "an area or a volume"),
        ("个?小时|分钟|秒|天|久", "[时分天日周月点:]|年(?!级)", "小时|分[钟针]|[秒速]|时间|星期|白天", "a time"),
    ]
]
_DIMENSION = re.compile("|".join(f"({asked})" for asked, _, _ in _DIMENSIONS))
_FILLER = set(
    "多少几的是了有一共总还剩下那么问求这个他她它们在要可以能每平均各现原来需应最至比和与百分之" + string.printable
)

_ENGLISH_ASKS = re.compile(
    r"\b(?:(?:at (?:least|most) (?:, )?)?how|what|which|find|calculate|compute|determine|work out|evaluate)\b|= \??$"
)
_ENGLISH_MEASURES = (
    "(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re))|mile|inche|feet|foot|yard|pound|ounce|ton|gallon|quart|pint|cup|"
    "[a-z]+spoon|dollar|cent|euro|hour|minute|second|day|week|month|year|degree|acre|square|cubic|time|lap|[kcm]m|kg|ml|lb|mph"
)
_ENGLISH_THINGS = re.compile(
    r"(?:(?:at \w+ (?:, )?)?how many|(?:what is|find) the (?:(?!average|mean)\w+ )?number of) "
    rf"(?!(?:more |fewer |less |total |extra )?(?:{_ENGLISH_MEASURES})s?\b)"
)
_ENGLISH_DIMENSIONS = [
    (re.compile(asked), re.compile(stated), name)
    for asked, stated, name in [
        (r"how old|\bage\b", r"\b(?:years?|old|older|younger|ages?|born|birthday)\b", "an age"),
        (
            "how much money|how many (?:dollars|cents)",
            r"[$£€]|\b(?:dollar|buck|cents?\b|money|cost|pa(?:y|id)|price|spen|earn|penn|dime|nickel|quarter|euro)",
            "a price",
        ),
        (
            "how (?:tall|high|far|wide|deep)",
            r"met(?:er|re)|\b(?:inch|f[oe]+t\b|mile|yard|[kc]?m\b|tall|high|wide|deep|block|step|mph)",
            "a length",
        ),
        (
            "how heavy|weigh",
            r"\b(?:pound|(?:kilo|milli)?gram|kilo|ounce|ton(?:ne)?s?\b|kg|lb|oz|weigh|heav)",
            "a weight",
        ),
    ]
]
_ENGLISH_ROUNDINGS = [
    ("least|fewest|smallest|minimum", ("ceil", True)),
    ("at most|greatest|largest|maximum|whole|full|complete", ("floor", True)),
    (r"\b(?:need|require|must|take)", ("ceil", False)),
    (r"\b(?:can|could)\b", ("floor", False)),
]
_ENGLISH_FILLER = re.compile(
    "how|many|much|what|is|are|was|were|do|does|did|will|would|the|a|an|of|in|to|have|has|had|there|all|total|now|"
    r"left|more|than|he|she|they|it|altogether|together|be|at|for|each|and|with|on|,|\[.*"
)


def examine(reading: Reading) -> Question:
    return _Chinese("".join(reading.pieces[:-1])) if reading.is_chinese else _English(" ".join(reading.pieces[:-1]))


def _unanswerable(wanted: str) -> str:
    return f"the question asks for {wanted}, and the text gives none"


class _Chinese(Question):
    def __init__(self, text: str) -> None:
        self._text, self._unit, self._clause = text, "", ""
        units = list(_UNIT.finditer(text))
        if not units:
            asks = _ASKS.search(text) or (_ARITHMETIC.fullmatch(text) and re.search(r"[-+×/^]|slash", text))
            self.fault = "" if asks else ASKS_NOTHING
            return
        at = units[-1].start()
        rest, self._unit = text[:at], units[-1][1] or units[-1][2] or ""
        start = max(map(rest.rfind, ",.;?")) + 1
        self._clause = text[start:]
        if start and (asked := set(self._clause) - _FILLER):
            self.novelty = len(asked.difference(text[:start])) / len(asked)
        if dimension := _DIMENSION.match(self._unit):
            _, stated, name = _DIMENSIONS[(dimension.lastindex or 1) - 1]
            given = rest if "[" in rest[start:] else rest[:start]  # a question with no quantity gives nothing itself
            self.fault = "" if stated.search(given) or stated.search(text, at + 4) else _unanswerable(name)
        elif (
            self.novelty > 0.7
            and self._unit[:1] not in _ANY_THING
            and self.counts()
            and not set(self._unit) & set(rest)
        ):
            self.fault = _unanswerable("a number of things")

    def counts(self) -> bool:
        return _THINGS.match(self._unit) is not None

    def rounding(self) -> tuple[str, bool]:
        clause = self._clause
        if insisted := "ceil" if _AT_LEAST.search(clause) else "floor" if _AT_MOST.search(clause) else "":
            return insisted, True
        if _SHARED.search(clause):
            return "", False
        return ("floor" if _ALLOWS.search(clause) else "ceil" if _NEEDS.search(clause) else ""), False

    def is_ratio(self) -> bool:
        return _RATIO.search(self._text) is not None

    def is_signed(self) -> bool:
        return not self.counts() and _SIGNED.search(self._text) is not None


class _English(Question):
    def __init__(self, text: str) -> None:
        self._text, self._clause = text, ""
        asks = list(_ENGLISH_ASKS.finditer(text))
        if not asks:
            self.fault = ASKS_NOTHING
            return
        rest, self._clause = text[: asks[-1].start()], text[asks[-1].start() :]
        start = rest.rfind(" . ") + 1
        if start and (asked := {word[:4] for word in text[start:].split() if not _ENGLISH_FILLER.fullmatch(word)}):
            self.novelty = sum(stem not in text[:start] for stem in asked) / len(asked)
        for wanted, stated, name in _ENGLISH_DIMENSIONS:
            if wanted.search(self._clause):
                given = rest + wanted.sub("", self._clause) if "[" in self._clause else rest
                if not stated.search(given):
                    self.fault = _unanswerable(name)

    def counts(self) -> bool:
        return _ENGLISH_THINGS.match(self._clause) is not None

    def rounding(self) -> tuple[str, bool]:
        return next(
            (rounding for pattern, rounding in _ENGLISH_ROUNDINGS if re.search(pattern, self._clause)), ("", False)
        )

    def is_ratio(self) -> bool:
        return re.search(r"fraction|percent|ratio|probab|\[mixed\]", self._text) is not None

    def is_signed(self) -> bool:
        return not self.counts() and _SIGNED.search(self._text) is not None
