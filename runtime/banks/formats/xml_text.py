"""Moodle XML, and any other XML whose elements are named like a bank's columns, as ASDiv's are."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from ..columns import Columns
from .gift import answers_in
from .objects import Objects
from .quiz import marked, share, with_blank, without_html
from .record import MAX_DOCUMENT, Record

_MAX_DEPTH = 8
_KEYED = ("numerical", "shortanswer", "multichoice", "essay", "")
_CLOZE = re.compile(r"\{\d{0,3}:([A-Z_]{2,20}):([^{}]*)\}")


def read_xml(lines: Iterable[str], named: Columns) -> Iterator[Record]:
    root = parse_xml(lines)
    if root.tag != "quiz" or root.find(".//questiontext") is None:
        yield from Objects(named).read({"": _value(root, 0)}, "item 1")
        return
    questions = (own for own in root.iter("question") if own.get("type") not in ("category", "description"))
    for index, question in enumerate(questions, 1):
        yield _question(f"question {index}", question)


def parse_xml(lines: Iterable[str]) -> Element:
    """Raises ValueError if the document is broken, too large or declares entities, which can expand without bound."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import DefusedXMLParser

    parser, size = DefusedXMLParser(), 0
    try:
        for line in lines:
            line = line if size else line.lstrip()
            if (size := size + len(line)) > MAX_DOCUMENT:
                raise ValueError(f"an XML document is over {MAX_DOCUMENT >> 20} MB; split it")
            parser.feed(line)
        root: Element = parser.close()
    except ParseError as error:
        raise ValueError(f"the XML is broken: {error}") from None
    except DefusedXmlException:
        raise ValueError("the XML declares entities, which are not read; write their text in place") from None
    return root


def _question(place: str, question: Element) -> Record:
    kind, text = question.get("type", ""), _text(question.find("questiontext"))
    cells = {"text": text, "id": question.findtext("idnumber") or _text(question.find("name")) or None}
    if kind in ("cloze", "multianswer") and (gaps := list(_CLOZE.finditer(text))):
        if len(gaps) > 1:
            cells["text"] = _CLOZE.sub("____", text)
            return Record(place, cells, key_fault=f"the row has several answers: {len(gaps)} gaps")
        cells["text"] = with_blank(text[: gaps[0].start()], text[gaps[0].end() :])
        try:
            return marked(place, cells, answers_in(_signed(gaps[0][2]), gaps[0][1] in ("NUMERICAL", "NM")))
        except ValueError as error:
            return Record(place, cells, key_fault=str(error))
    if kind not in _KEYED:
        return Record(place, cells, key_fault=f"a question of the type {kind[:30]!r} has no one number for an answer")
    answers = [(share(answer.get("fraction")), _text(answer)) for answer in question.findall("answer")]
    answers = [(earned, answer) for earned, answer in answers if answer]
    return marked(place, cells | {"solution": _text(question.find("generalfeedback")) if answers else None}, answers)


def _signed(gap: str) -> str:
    """In a gap, ~ only parts the answers, and one with no = or share is wrong."""
    return "".join(part if part.startswith("=") else f"~{part}" for part in gap.split("~"))


def _text(element: Element | None) -> str:
    if element is None:
        return ""
    inner = element.find("text")
    text = (element.text or "") if inner is None else "".join(inner.itertext())
    return text.strip() if element.get("format") == "plain_text" else without_html(text)


def _value(element: Element, depth: int) -> Any:
    """As JSON would hold it: attributes and children by name, and children of one name in a list."""
    text = "".join(element.itertext()).strip() if (element.text or "").strip() else ""
    if text or depth > _MAX_DEPTH or not (len(element) or element.attrib):
        return text
    children = defaultdict[str, list[Any]](list)
    for child in element:
        children[child.tag.rpartition("}")[2]].append(_value(child, depth + 1))
    return element.attrib | {tag: own[0] if len(own) == 1 else own for tag, own in children.items()}
