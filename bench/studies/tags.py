"""Model-labelled tags for a problem's tokens: from jieba in Chinese, and from TextBlob's Pattern tagger in English."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from penjing.runtime.errors import require
from penjing.runtime.text.chinese import MEASURE
from penjing.runtime.text.reading import read
from penjing.runtime.text.slots import SHAPES
from penjing.runtime.text.vocabulary import Vocabulary, word_pieces

NO_ENTITY = "O"
ENTITIES, NOUNS, VERBS, MEASURES = "entities", "common nouns", "verbs", "measure words"
_COUNTED = re.compile(f"(?:5|多少|几|每)({MEASURE})")
_NAMED = ("nr", "ns", "nt", "nz", "NNP")


class Tag(NamedTuple):
    part: str  # of speech, in the tagger's own terms
    entity: str
    group: str  # one of the four above, or empty


def tags_of(text: str, vocabulary: Vocabulary) -> list[Tag]:
    """One for each of the text's tokens."""
    reading = read(text)
    words = ["5" if piece in SHAPES else piece for piece in reading.pieces[:-1]] + ["."]
    parts = _chinese(words) if reading.is_chinese else _english(words, text)
    tags = []
    for place, (piece, part) in enumerate(zip(reading.pieces, parts, strict=True)):
        entity = next((name for name in _NAMED if part.startswith(name)), NO_ENTITY)
        counted = not reading.is_chinese and part.startswith("NN") and place - 1 in reading.positions
        group = ENTITIES if entity != NO_ENTITY else MEASURES if part == "q" or counted else ""
        group = group or {"n": NOUNS, "v": VERBS}.get(part[0].lower(), "")
        if piece in SHAPES:
            tags.append(Tag("number", NO_ENTITY, ""))
        else:
            tags += [Tag(part, entity, group)] * len(word_pieces(piece, vocabulary.ids))
    return tags


def _chinese(words: Sequence[str]) -> list[str]:
    """jieba seldom tags a measure word after a digit as one, so those come from the reader's own list."""
    text = "".join(words)
    by_character = [part for word, part in require("rjieba", "study").tag(text) for _ in word]
    for measure in _COUNTED.finditer(text):
        by_character[slice(*measure.span(1))] = "q" * len(measure[1])
    parts, start = [], 0
    for word in words:
        parts.append(by_character[start])
        start += len(word)
    return parts


def _english(words: Sequence[str], text: str) -> list[str]:
    """The tagger needs the capitals that reading drops."""
    spellings = {word.lower(): word for word in re.findall("[A-Za-z]+", text)}
    tagger = require("textblob.en", "study").parser
    return [part for _, part in tagger.find_tags([spellings.get(word, word) for word in words])]
