"""JSON Lines, one JSON document, or objects one after another as in Math23K."""

import json
import re
from collections.abc import Iterable, Iterator

from ..columns import Columns
from .objects import Objects
from .record import MAX_DOCUMENT, MAX_TITLE_ROWS, Record

_NEXT = re.compile(r"[^\s,]")


def read_json(head: list[str], lines: Iterable[str], named: Columns) -> Iterator[Record]:
    is_lines = not head[0].lstrip().startswith("[") and any(map(_is_whole, head[:MAX_TITLE_ROWS]))
    blocks = ((n, line) for n, line in enumerate(lines, 1) if line.strip()) if is_lines else _documents(lines)
    decoder, objects = json.JSONDecoder(strict=False), Objects(named)
    for number, block in blocks:
        done = 0
        while start := _NEXT.search(block, done):
            number += block.count("\n", done, start.start())
            try:
                value, done = decoder.raw_decode(block, start.start())
            except (ValueError, RecursionError) as error:
                if block[start.start()] == "[" and not is_lines:
                    raise ValueError(f"the JSON array is broken: {error}") from None
                at = number + block.count("\n", start.start(), getattr(error, "pos", 0)) * (not is_lines)
                yield Record(f"line {number}", {}, f"the JSON is broken at line {at}: {getattr(error, 'msg', error)}")
                break
            yield from objects.read(value, f"line {number}")
            number += block.count("\n", start.start(), done)


def _is_whole(line: str) -> bool:
    try:
        return line[0] in '{"' and isinstance(json.loads(line), dict | str)
    except (ValueError, RecursionError):
        return False


def _documents(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """One array, or objects one after another: each starts at a margin."""
    block: list[str] = []
    first, size, is_object = 1, 0, False
    for number, line in enumerate(lines, 1):
        if is_object and line.startswith("{") and block[-1].strip() != "}," and "[" not in block[-1][-3:]:
            yield first, "".join(block)
            block, size = [], 0
        if not block:
            first, is_object = number, line.lstrip().startswith("{")
        if block or line.strip():
            block.append(line)
            size += len(line)
        if size > MAX_DOCUMENT:
            raise ValueError(f"a JSON document is over {MAX_DOCUMENT >> 20} MB; use JSON Lines, which has no limit")
    yield first, "".join(block)
