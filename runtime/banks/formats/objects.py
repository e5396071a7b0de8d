"""The problems in a tree of objects and lists, as JSON and XML give it."""

import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from ..columns import Columns, find_columns, require_columns
from .looks import is_problem
from .record import Record
from .table import Line, read_table

_MAX_DEPTH = 8
_MAX_KEYS = 200  # of one problem
_LABELS = ("answer", "equation", "solution")
_SPEAKERS = {"user": "question", "human": "question", "assistant": "response", "gpt": "response"}


class Objects:
    """Reads one file's values in turn."""

    def __init__(self, named: Columns) -> None:
        self._named = named
        self._is_checked = False

    def read(self, value: Any, place: str) -> Iterator[Record]:
        if (rows := self._rows(value)) is not None:
            lines = (Line(number, cells) for number, cells in enumerate(rows, 1))
            yield from read_table(lines, self._named, "", "")
        elif isinstance(value, list) or self._holders(value, 0):
            for index, (item, shared) in enumerate(self._items(value, {}, 0), 1):
                yield self._record(f"item {index}", item, shared)
        else:
            yield self._record(place, value, {})

    def _columns(self, item: dict[str, Any]) -> dict[str, int]:
        return find_columns(tuple(item), self._named) if len(item) <= _MAX_KEYS else {}

    def _rows(self, value: Any) -> list[list[Any]] | None:
        """A table saved as a list of rows, or column by column as pandas does."""
        if isinstance(value, dict) and isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
            value = [value["columns"], *value["data"]]
        elif isinstance(value, dict) and "text" in (places := self._columns(value)):
            columns = list(value.values())
            texts = columns[places["text"]]
            cells = list(texts.values()) if isinstance(texts, dict) else texts
            if not isinstance(cells, list) or len(cells) < 2 or not all(isinstance(cell, str) for cell in cells):
                return None
            if isinstance(texts, dict):
                if self._columns(texts):
                    return None
                columns = [[own.get(key) for key in texts] if isinstance(own, dict) else [] for own in columns]
            return [list(value), *map(list, zip_longest(*(own if isinstance(own, list) else [] for own in columns)))]
        is_table = isinstance(value, list) and value and all(isinstance(row, list) for row in value)
        return value if is_table and not any(isinstance(cell, dict) for cell in value[0]) else None

    def _holders(self, value: Any, depth: int) -> list[str]:
        """The keys under which an object holds problems. None if it is a problem itself."""
        if not isinstance(value, dict) or depth > _MAX_DEPTH or _turns(value):
            return []
        places, keys = self._columns(value), list(value)
        if "text" in places and not places.keys().isdisjoint(_LABELS):
            return []
        own = {keys[places[role]] for role in places if role not in ("text", "id") and "text" in places}
        return [key for key in keys if key not in own and self._has_problems(value[key], depth + 1, "text" in places)]

    def _has_problems(self, value: Any, depth: int, is_worded: bool) -> bool:
        if depth > _MAX_DEPTH:
            return False
        if isinstance(value, list):
            return any(self._has_problems(item, depth + 1, False) for item in value[:3])
        if isinstance(value, dict):
            return "text" in self._columns(value) or bool(_turns(value) or self._holders(value, depth))
        return isinstance(value, str) and not is_worded and is_problem(value)

    def _items(self, value: Any, shared: dict[str, Any], depth: int) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Each problem, with the cells that it takes from above: its key as an id, and a story that it shares."""
        if isinstance(value, list) and depth <= _MAX_DEPTH:
            for item in value:
                yield from self._items(item, {"body": shared["body"]} if "body" in shared else {}, depth + 1)
        elif holders := self._holders(value, depth):
            places = self._columns(value)
            story = list(value.values())[places["text"]] if "text" in places else None
            body = {"body": story} if isinstance(story, str) and is_problem(story) else {}
            if len(holders) > 1 and all(isinstance(own, dict) for own in value.values()):  # keyed by id
                shapes = {key for holder in holders for key in value[holder]}
                holders = [key for key, own in value.items() if not shapes.isdisjoint(own)]
            for key in holders:
                yield from self._items(value[key], {"id": key} | body, depth + 1)
        else:
            yield value, shared

    def _record(self, place: str, item: Any, shared: dict[str, Any]) -> Record:
        if isinstance(item, str):
            return Record(place, shared | {"text": item})
        if not isinstance(item, dict):
            shown = "a list" if isinstance(item, list) else json.dumps(item)[:30]
            return Record(place, {}, f"a problem is an object, not {shown}")
        item = self._flat(_turns(item) or item)
        places = self._columns(item)
        if not places and not self._is_checked:
            require_columns(tuple(item)[:_MAX_KEYS], self._named)
        self._is_checked = True
        values = list(item.values())
        fault = "" if "text" in places else f"no key is named like a problem's text among {', '.join(list(item)[:8])}"
        return Record(place, shared | {role: values[index] for role, index in places.items()}, fault)

    def _flat(self, item: dict[str, Any]) -> dict[str, Any]:
        """With `{"question": {"stem": …}}` and `{"answer": {"value": …}}` lifted, and without an empty `input`."""
        flat = {key: value for key, value in item.items() if value != "" or key != "input"}
        keys = list(flat)
        for role, index in self._columns(flat).items():
            if role in ("text", "answer") and isinstance(inner := flat[keys[index]], dict):
                places, values = self._columns(inner), list(inner.values())
                if (own := places.get(role, places.get("text"))) is not None:
                    flat[keys[index]] = values[own]
                    flat |= {"choices": values[places["choices"]]} if "choices" in places else {}
        return flat


def _turns(item: dict[str, Any]) -> dict[str, Any]:
    """A chat of one question and its reply."""
    turns = item.get("messages", item.get("conversations"))
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        return {}
    said = [(_SPEAKERS.get(str(t.get("role", t.get("from")))), t.get("content", t.get("value"))) for t in turns]
    said = [(name, words) for name, words in said if name]
    rest = {key: value for key, value in item.items() if value is not turns}
    return {str(name): words for name, words in said} | rest if 0 < len(said) <= 2 else {}
