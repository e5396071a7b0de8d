"""Finding a bank's columns by their usual names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

LETTERS = "ABCDEFGH"
# For each role, its names from the most to the least telling.
NAMES = {
    "text": "originaltext 题目 题干 题目内容 应用题 试题 題目 squestion problem wordproblem problemtext "
    "questiontext question 问题 問題 text prompt 题 题干内容 试题内容 问题描述 题目描述 题目文本 题面 原题 題幹 試題 "
    "應用題 stem questionstem problemstatement statement questions problems query rawtext segmentedtext",
    "body": "body context 条件",
    "equation": "equation 算式 列式 方程 方程式 表达式 公式 lequations outputoriginal formula expression equations "
    "program 算式列式 计算式 式子 expr eq calculation numbersentence",
    "answer": "ans answer 答案 参考答案 正确答案 标准答案 correctanswer finalanswer lsolutions "
    "result 结果 得数 answerkey key 最终答案 正确选项 计算结果 參考答案 正確答案 標準答案 結果 "
    "golden goldenanswer gold "
    "goldanswer groundtruth expectedanswer referenceanswer answernumber numericanswer rightanswer correctoption "
    "correctchoice answers",
    "solution": "solution workedsolution steps working 解析 解答 解题过程 解题步骤 步骤 过程",
    "choices": "choices options 选项 選項 备选答案 备选项 answerchoices answeroptions",
    "numbers": "numbers",
    "id": "id 编号 题号 序号 iindex no questionid problemid qid 題號 編號 序號",
}
# Names that may mean something else, and count only where a bank has no text, or no key, under a name above.
LOOSE_TEXT = "input inputs q instruction content task exercise item description source 习题 练习题"
LOOSE_KEYS = {
    "answer": "correct target targets label gt expected expectedoutput reference value 答 数值 正解",
    "solution": "output response completion rationale explanation reasoning 答案解析 详解",
}
_KEYS = ("equation", "answer", "solution")
_CHOICE = re.compile(
    r"(?:选项|選項|答案|option|opt|choice|answer)?([a-h])(?:选项|選項|项)?|(?:选项|選項|option|choice|answer)([1-8])"
)
_KNOWN = frozenset(" ".join([*NAMES.values(), LOOSE_TEXT, *LOOSE_KEYS.values()]).split())


@dataclass(frozen=True)
class Columns:
    """Names to use in place of the usual ones."""

    text: str | None = None
    equation: str | None = None
    answer: str | None = None
    solution: str | None = None


@lru_cache(maxsize=256)
def find_columns(header: Sequence[str], named: Columns) -> dict[str, int]:
    """The place of each role that the header has; a choice's role is its letter. `header` must be a tuple."""
    plain, usual = [_plain(name) for name in header], [_usual(name) for name in header]
    places = {role: plain.index(_plain(name)) for role, name in vars(named).items() if name and _plain(name) in plain}

    def place(role: str, names: str) -> None:
        if role not in places and not getattr(named, role, None):
            found = (i for name in names.split() if name in usual for i, own in enumerate(usual) if own == name)
            if (free := next((i for i in found if i not in places.values()), None)) is not None:
                places[role] = free

    for role, names in NAMES.items():
        place(role, names)
    if "text" not in places and "body" in places and not named.text:
        places["text"] = places.pop("body")
    elif "text" in places and usual[places["text"]] == "题干" and "问题" in usual and not named.text:
        places["body"], places["text"] = places["text"], usual.index("问题")
    place("text", LOOSE_TEXT)
    choices = {_letter(name): i for i, name in enumerate(usual) if _letter(name) and i not in places.values()}
    if "A" in choices and "B" in choices:
        places |= choices
    if places.keys().isdisjoint(_KEYS):
        place("answer", LOOSE_KEYS["answer"] + " a")
        place("solution", LOOSE_KEYS["solution"])
    elif "answer" not in places and ("A" in places or "choices" in places):
        place("answer", LOOSE_KEYS["answer"])
    return places


def require_columns(header: Sequence[str], named: Columns) -> dict[str, int]:
    """As `find_columns`, but a missing or doubled column is a ValueError."""
    places, shown = find_columns(header, named), ", ".join(repr(name[:30]) for name in header[:12] if name)
    for role, name in vars(named).items():
        if name and role not in places:
            raise ValueError(f"there is no column {name!r}; the columns are {shown}")
    if "text" not in places:
        raise ValueError(
            f"no column is named like a problem's text (question, 题目) among {shown}; name it with --text-column"
        )
    for role, place in places.items():
        if role != "id" and sum(_plain(name) == _plain(header[place]) for name in header) > 1:
            raise ValueError(f"two columns are named {header[place]!r}; rename one")
    return places


def is_column_name(cell: str, named: Columns) -> bool:
    return _usual(cell) in _KNOWN or any(name and _plain(name) == _plain(cell) for name in vars(named).values())


def _letter(name: str) -> str:
    choice = _CHOICE.fullmatch(name)
    return "" if not choice else choice[1].upper() if choice[1] else LETTERS[int(choice[2]) - 1]


@lru_cache(maxsize=1024)
def _usual(name: str) -> str:
    """Without a note in brackets, as in `Answer (units)`."""
    return _plain(re.split(r"[(（\[]", name, maxsplit=1)[0])


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
