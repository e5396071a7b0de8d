"""Pieces of a Markdown report."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def plain(name: str) -> str:
    """A name that stays text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(name.split()))


def percent(interval: Mapping[str, float] | None, sign: str = "") -> str:
    if interval is None:
        return "–"
    return "{} ({} to {})".format(*(f"{100 * interval[end]:{sign}.1f}" for end in ("value", "low", "high")))
