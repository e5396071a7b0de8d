"""Finding a bank's columns by their usual names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

# For each role, its names from the most to the least telling.
NAMES = {
    "text": "originaltext 题目 题干 题目内容 应用题 试题 題目 squestion problem wordproblem problemtext "
    "questiontext question 问题 問題 text prompt 题",
    "body": "body context 条件",
    "equation": "equation 算式 列式 方程 方程式 表达式 公式 lequations outputoriginal "
    "formula expression equations program",
    "answer": "ans answer 答案 参考答案 正确答案 标准答案 correctanswer finalanswer lsolutions "
    "result 结果 得数 answerkey key",
    "solution": "solution workedsolution steps working 解析 解答 解题过程 解题步骤 步骤 过程",
    "numbers": "numbers",
    "id": "id 编号 题号 序号 iindex no",
}


@dataclass(frozen=True)
class Columns:
    """Names to use in place of the usual ones."""

    text: str | None = None
    equation: str | None = None
    answer: str | None = None
    solution: str | None = None


@lru_cache(maxsize=256)
def find_columns(header: Sequence[str], named: Columns) -> dict[str, int]:
    """The place of each role that the header has. `header` must be a tuple."""
    plain, usual = [_plain(name) for name in header], [_plain(re.sub(r"[(（\[].*", "", name)) for name in header]
    places = {role: plain.index(_plain(name)) for role, name in vars(named).items() if name and _plain(name) in plain}
    for role, names in NAMES.items():
        if not getattr(named, role, None):
            free = (
                i for name in names.split() for i, own in enumerate(usual) if own == name and i not in places.values()
            )
            if (place := next(free, None)) is not None:
                places[role] = place
    if "text" not in places and "body" in places and not named.text:
        places["text"] = places.pop("body")
    elif "text" in places and usual[places["text"]] == "题干" and "问题" in usual and not named.text:
        places["body"], places["text"] = places["text"], usual.index("问题")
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


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
