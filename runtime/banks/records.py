"""A file as a stream of records, by the reader that its content calls for."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .columns import Columns
from .formats.delimited import read_delimited
from .formats.gift import is_gift, read_gift
from .formats.json_text import read_json
from .formats.record import MAX_TITLE_ROWS, Record
from .formats.source import Source
from .formats.workbook import read_workbook
from .formats.xml_text import read_xml

_JSON = re.compile(r'\{\s*(?:"|$)|\[\s*(?:[{"\[\]]|$)')
_XML = re.compile(r"<(?:\?xml|quiz\b|!--|!DOCTYPE)")


def read_records(path: Path, named: Columns, encoding: str | None) -> Iterator[Record]:
    """A record that can't be read is reported in its place, and reading goes on."""
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == b"PK\x03\x04":
        return read_workbook(path, named)
    if signature == b"\xd0\xcf\x11\xe0":
        raise ValueError("this is an old or encrypted Excel file; save it as .xlsx or CSV")
    source, suffix = Source(path, encoding), path.suffix.lower()
    head = list(islice((line for line in source if line.strip()), 4 * MAX_TITLE_ROWS))
    if not head:
        raise ValueError("the file is empty")
    if suffix == ".xlsx" and any("\0" in line or "\ufffd" in line for line in head):
        raise ValueError("this is not a whole .xlsx workbook: it doesn't start as one")
    if _JSON.match(head[0].strip()) or suffix in (".json", ".jsonl", ".ndjson"):
        return read_json(head, source, named)
    if _XML.match(head[0].lstrip()) or suffix == ".xml":
        return read_xml(source, named)
    if suffix == ".gift" or (suffix not in (".csv", ".tsv") and is_gift(head)):
        return read_gift(source)
    return read_delimited(head, source, named, is_table=suffix in (".csv", ".tsv"))
