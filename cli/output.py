"""Printing results as JSON or as tables."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?%?")
_DATE = re.compile(r"\d+(?:[-/:]\d+)+")
_ARITHMETIC = re.compile(r"[-+*/^().%\d]+")


def one_line(text: str) -> str:
    """Text from a user's file can't move the cursor or start a new line."""
    return "".join(
        character if character.isprintable() else repr(character)[1:-1] for character in " ".join(text.split())
    )


def print_cells(*cells: object) -> None:
    """A row of TSV that a spreadsheet neither runs nor turns into dates."""
    print("\t".join("" if cell is None else _as_text(one_line(str(cell))) for cell in cells))


def _as_text(cell: str) -> str:
    """Arithmetic gets a space, which `Fraction` and `parse_equation` ignore. Words get the usual apostrophe."""
    if _NUMBER.fullmatch(cell):
        return cell
    if _DATE.fullmatch(cell) or (cell.startswith(("-", "+")) and _ARITHMETIC.fullmatch(cell)):
        return " " + cell
    return "'" + cell if cell.startswith(tuple('=+-@"＝＋－＠')) else cell


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False))


def print_figures(figures: Mapping[str, Any], indent: str = "") -> None:
    """Names and values in two columns, and lists of records as tables."""
    width = max(map(len, figures), default=0)
    for name, value in figures.items():
        if isinstance(value, Mapping) and any(isinstance(part, Mapping) for part in value.values()):
            print(f"{indent}{name}")
            print_figures(value, indent + "  ")
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            print(f"{indent}{name}")
            _print_table(value, indent + "  ")
        else:
            print(f"{indent}{name:{width}}  {_cell(value)}")


def _print_table(rows: Sequence[Mapping[str, Any]], indent: str) -> None:
    lines = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, Mapping) and set(value) == {"value", "low", "high"}:
        return "{value:.1%} ({low:.1%} to {high:.1%})".format(**value)
    if isinstance(value, Mapping):
        return "  ".join(f"{name} {_cell(part)}" for name, part in value.items())
    return "-" if value is None else ", ".join(map(_cell, value)) if isinstance(value, list) else one_line(str(value))
