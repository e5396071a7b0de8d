"""Marking where the story mentions what the question names.

Whether 小丽比小华多7张 means adding or subtracting depends on who is asked about. Three layers hardly learn to match
names, so a token goes before each: one kind for the first thing that the question names, another for the rest.
"""

import re
from collections.abc import Mapping, Sequence

from . import words

MARKERS = ("[FIRST]", "[OTHER]")
_WORDS = words.load("questions")["chinese"]["mentions"]
_MOST = 16  # markers in one problem
_FIRST_WORD = 3  # ids below this are padding, the unknown word and the end


class Mentions:
    """It reads token ids as characters, so that it serves augmented problems too, at the speed of `str.find`."""

    def __init__(self, ids: Mapping[str, int], count: int) -> None:
        """`count` is the number of words; ids from there on are quantities."""

        def own(name: str) -> str:
            return re.escape("".join(chr(ids[word]) for word in _WORDS[name] if word in ids))

        self.markers = [ids[marker] for marker in MARKERS]
        self._clause, self._asks = re.compile(f"[^\0{own('stops')}]+"), re.compile(f"[\0{own('asks')}]")
        self._name = re.compile(
            f"[^\0-{chr(_FIRST_WORD - 1)}{own('stops')}{own('fillers')}\\U{count:08x}-\\U0010ffff]+"
        )
        self._quantity = chr(count)

    def places(self, tokens: Sequence[int]) -> list[tuple[int, int]]:
        """Where each marker goes, in order, and its id."""
        text = "".join(map(chr, tokens))
        clauses = list(self._clause.finditer(text))
        question = next((clause for clause in reversed(clauses) if self._asks.search(clause[0])), clauses[-1])
        story, found, marker = text[: question.start()], dict[int, int](), self.markers[0]
        for run in self._name.findall(question[0]):
            start = 0
            while start < len(run):  # the longest name from here that the story has: two characters, or a whole run
                end = start + 1
                while end < len(run) and run[start : end + 1] in story:
                    end += 1
                name, start = run[start:end], end
                at, before = story.find(name) if len(name) > 1 or name == run else -1, len(found)
                while at >= 0 and len(found) < _MOST:
                    if story[at - 1 : at] < self._quantity:  # a word straight after a quantity is its unit
                        found.setdefault(at, marker)
                    at = story.find(name, at + len(name))
                marker = self.markers[1] if len(found) > before else marker
        return sorted(found.items())
