"""Files as streams of records. A record that can't be read is reported in its place, and reading goes on."""

import csv
import json
import logging
import re
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from .columns import Columns, find_columns, require_columns

MAX_TITLE_ROWS = 50
MAX_CELL_LINES = 100
MAX_JSON_BYTES = 256 << 20  # of one JSON document, which is held whole; JSON Lines has no limit
_SAMPLE_BYTES = 1 << 20
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_SEPARATORS = ",\t;|，"
_CLEAR_DECIMAL_COMMA = re.compile(r"-?\d[\d. ]*,(?!\d{3}\b)\d+ ?%?")


class Record(NamedTuple):
    place: str  # as the user's editor shows it: "row 7", "line 12", "item 3"
    cells: dict[str, Any]  # by role
    fault: str = ""
    separator: str = ""
    decimal_comma: bool = False  # the table's first rows have an answer such as 3,5


def read_records(path: Path, named: Columns, encoding: str | None) -> Iterator[Record]:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if sample.startswith(b"PK\x03\x04"):
        yield from _workbook(path, named)
        return
    if sample.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or encrypted Excel file; save it as .xlsx or CSV")
    with path.open(encoding=encoding or _encoding_of(sample), errors="replace", newline="") as file:
        head = [line.removeprefix("\ufeff") for line in islice(file, 4 * MAX_TITLE_ROWS)]
        first, lines = next((line.strip() for line in head if line.strip()), ""), chain(head, file)
        if not first:
            raise ValueError("the file is empty")
        if re.match(r'\{\s*("|$)|\[\s*([{"\]]|$)', first) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
            yield from _json(head, lines, named)
        else:
            yield from _delimited(head, lines, named, is_plain=path.suffix.lower() in (".txt", ""))


def _encoding_of(sample: bytes) -> str:
    import charset_normalizer

    whole_lines = sample if len(sample) < _SAMPLE_BYTES else re.sub(rb"(?s)(.*\n\0?).*", rb"\1", sample)
    best = charset_normalizer.from_bytes(whole_lines, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if best is None:
        raise ValueError(
            "this is not a text file in UTF-8, UTF-16, GB18030 or Windows-1252; name its encoding with --encoding"
        )
    return best.encoding


def _json(head: list[str], lines: Iterable[str], named: Columns) -> Iterator[Record]:
    is_lines = any(re.fullmatch(r"\{.*\}|\".*\"", line.rstrip()) and _parses(line) for line in head[:MAX_TITLE_ROWS])
    is_lines &= not next(line for line in head if line.strip()).lstrip().startswith("[")
    blocks = ((n, line) for n, line in enumerate(lines, 1) if line.strip()) if is_lines else _documents(lines)
    decoder, checked = json.JSONDecoder(strict=False), False
    for number, block in blocks:
        done = 0
        while start := re.compile(r"[^\s,]").search(block, done):
            place = f"line {number}"
            try:
                value, end = decoder.raw_decode(block, start.start())
            except (ValueError, RecursionError) as error:
                if block[start.start()] == "[" and not is_lines:
                    raise ValueError(f"the JSON array is broken: {error}") from None
                yield Record(place, {}, f"the JSON is broken: {getattr(error, 'msg', error)}")
                break
            number, done = (
                number + block.count("\n", done, end + 1) * (not is_lines),
                end + (block[end : end + 1] == "\n"),
            )
            items = _items(value, named)
            for index, item in enumerate([value] if items is None else items, 1):
                yield _object(place if items is None else f"item {index}", item, named, checked)
                checked |= isinstance(item, dict)


def _parses(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _documents(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """One array, or objects one after another as in Math23K: each starts at a margin."""
    block: list[str] = []
    first, size = 1, 0
    for number, line in enumerate(lines, 1):
        if (
            block
            and line.startswith("{")
            and block[0].lstrip().startswith("{")
            and block[-1].strip() != "},"
            and "[" not in block[-1][-3:]
        ):
            yield first, "".join(block)
            block, size = [], 0
        if line.strip() or block:
            first, size = first if block else number, size + len(line)
            block.append(line)
        if size > MAX_JSON_BYTES:
            raise ValueError(f"a JSON document is over {MAX_JSON_BYTES >> 20} MB; use JSON Lines, which has no limit")
    yield first, "".join(block)


def _items(value: Any, named: Columns) -> list[Any] | None:
    """The problems of an array, or of an object that only wraps one."""
    if isinstance(value, dict) and "text" not in find_columns(tuple(value), named):
        return next((v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)), None)
    return value if isinstance(value, list) else None


def _object(place: str, item: Any, named: Columns, checked: bool) -> Record:
    if isinstance(item, str):
        return Record(place, {"text": item})
    if not isinstance(item, dict):
        return Record(place, {}, f"a problem is an object, not {json.dumps(item)[:30]}")
    places = find_columns(tuple(item), named)
    if "text" not in places and not checked and not places:
        require_columns(tuple(item), named)
    values = list(item.values())
    fault = "" if "text" in places else f"no key is named like a problem's text among {', '.join(list(item)[:8])}"
    return Record(place, {role: values[index] for role, index in places.items()}, fault)


def _delimited(head: list[str], lines: Iterable[str], named: Columns, is_plain: bool) -> Iterator[Record]:
    def fit(separator: str) -> int:
        rows = (cells for _, cells, _ in _split(head, separator))
        return max((len(found) for cells in rows if "text" in (found := find_columns(tuple(cells), named))), default=0)

    separator = max(_SEPARATORS, key=fit)
    if is_plain and not fit(separator) and named == Columns():  # one problem a line
        yield from (Record(f"line {n}", {"text": line}) for n, line in enumerate(lines, 1) if line.strip())
        return
    if not fit(separator):
        separator = max(_SEPARATORS, key="".join(head[:MAX_TITLE_ROWS]).count)
    yield from _table(_split(lines, separator), named, "", separator)


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Sequence[Any], str]]:
    """Numbered rows. A quote that never closes spoils its own row, and not those that it would swallow."""
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while len(taken) < MAX_CELL_LINES and (line := again.popleft() if again else next(source, None)) is not None:
            taken.append(line)
            yield line

    reader, number = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True), 0
    while True:
        number += 1
        taken.clear()
        try:
            yield number, next(reader), ""
        except StopIteration:
            return
        except csv.Error as error:
            again.extendleft(reversed(taken[1:]))
            reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
            if taken[0].count('"') % 2 or len(taken[0]) > csv.field_size_limit():
                yield (
                    number,
                    [],
                    "a quote is never closed" if taken[0].count('"') % 2 else f"the row can't be read: {error}",
                )
            else:
                yield number, next(csv.reader(taken[:1], delimiter=separator, skipinitialspace=True)), ""


def _table(
    rows: Iterator[tuple[int, Sequence[Any], str]], named: Columns, sheet: str, separator: str
) -> Iterator[Record]:
    filled = (row for row in rows if row[2] or any(_is_filled(cell) for cell in row[1]))
    head = list(islice(filled, MAX_TITLE_ROWS))
    headers = [tuple("" if cell is None else str(cell) for cell in cells) for _, cells, _ in head]
    if not headers:
        raise ValueError("there are no rows")
    found = [find_columns(header, named) for header in headers]
    at = max(
        range(len(head)), key=lambda i: ("text" in found[i], len(found[i]), sum(map(bool, headers[i])) * (not found[i]))
    )
    places, width = require_columns(headers[at], named), len(headers[at])
    answers = (row[places["answer"]] for row in headers[at + 1 :] if places.get("answer", len(row)) < len(row))
    decimal_comma = separator == ";" and any(_CLEAR_DECIMAL_COMMA.fullmatch(cell.strip()) for cell in answers)
    for number, cells, fault in chain(head[at + 1 :], filled):
        if tuple(cells) == headers[at]:  # a header again, where files were joined
            continue
        if separator and width == 1 and any(map(_is_filled, cells[1:])):
            cells = [separator.join(cells)]
        elif separator and any(map(_is_filled, cells[width:])):
            fault = f"the row has {len(cells)} cells and the header {width}; quote any cell that holds {separator!r}"
        by_role = {role: cells[i] for role, i in places.items() if i < len(cells)}
        yield Record(f"{sheet}row {number}", by_role, fault, separator, decimal_comma)


def _is_filled(cell: Any) -> bool:
    return cell is not None and (not isinstance(cell, str) or bool(cell.strip()))


def _workbook(path: Path, named: Columns) -> Iterator[Record]:
    """Every sheet that has a header."""
    import openpyxl

    with path.open("rb") as file:
        try:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
            raise ValueError(f"this is not a whole .xlsx workbook: {error}") from None
        skipped = {}
        for sheet in sheets:
            sheet.reset_dimensions()
            rows = ((number, cells, "") for number, cells in enumerate(sheet.iter_rows(values_only=True), 1))
            try:
                yield from _table(rows, named, f"{sheet.title} " if len(sheets) > 1 else "", "")
            except ValueError as error:
                skipped[sheet.title] = str(error)
        if len(skipped) == len(sheets):
            raise ValueError(next(iter(skipped.values())))
        for title, reason in skipped.items():
            if reason != "there are no rows":
                logging.getLogger("penjing").warning("%s: the sheet %r was not read: %s", path, title, reason)
