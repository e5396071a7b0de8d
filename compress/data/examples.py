"""Training examples, and the vocabulary and constants that they define."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from penjing.runtime.banks import Row
from penjing.runtime.expressions.grammar import MAX_CHARACTERS, MAX_QUANTITIES, MAX_TOKENS, Prefix
from penjing.runtime.expressions.operators import OPERATORS
from penjing.runtime.expressions.tree import Tree, walk
from penjing.runtime.marking.answers import agree
from penjing.runtime.text.quantities import HAN
from penjing.runtime.text.reading import SHAPES, Reading, Slot, read
from penjing.runtime.text.vocabulary import SPECIAL, Vocabulary, word_pieces

from .alignment import choose_constants, ground, to_prefix
from .forms import equivalent_forms

FORMS = 16


@dataclass(slots=True)
class Example:
    tokens: list[int]
    positions: list[int]
    slots: list[Slot]
    answer: Fraction | None
    forms: list[Prefix]  # the bank's tree first; none if the row has no usable equation
    source: int  # the example whose teacher vectors this one matches
    origins: list[int] = field(
        default_factory=list
    )  # each token's place in that example, or -1; empty if it is the same


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    constants: list[Fraction]
    examples: list[Example]
    is_chinese: bool
    max_characters: int
    operators: Sequence[str]

    @property
    def leaf(self) -> int:
        return len(self.operators)


def build_corpus(
    rows: Sequence[Row],
    teacher_words: Container[str] | None,
    *,
    max_characters: int | None,
    max_words: int,
    max_constants: int,
    known_words: Sequence[str] = SPECIAL,
    known_constants: Sequence[Fraction] = (),
    operators: Sequence[str] = OPERATORS,
) -> Corpus:
    """Words and constants that a model already has keep their ids, and new ones follow them."""
    is_chinese = 2 * sum(HAN.search(row.text) is not None for row in rows) > len(rows)
    limit = max_characters or MAX_CHARACTERS["zh" if is_chinese else "en"]
    readings = [(row, read(row.text)) for row in rows if len("".join(row.text.split())) <= limit]
    readings = [(row, reading) for row, reading in readings if 0 < len(reading.slots) <= MAX_QUANTITIES]
    if not readings:
        raise ValueError("the bank has no problem to train on; `penjing data check` gives each row's fault")
    trees = [_target(row, reading) for row, reading in readings]
    vocabulary = _choose_words([reading for _, reading in readings], teacher_words, known_words, max_words)
    labelled = [(tree, reading.slots) for tree, (_, reading) in zip(trees, readings, strict=True) if tree]
    needed = choose_constants(labelled, least=max(2, len(labelled) // 4000), most=max_constants)
    constants = list(dict.fromkeys([*known_constants, *needed]))
    examples: list[Example] = []
    for tree, (row, reading) in zip(trees, readings, strict=True):
        prefix = to_prefix(tree, reading.slots, operators, constants) if tree else None
        tokens, positions = vocabulary.encode(reading)
        forms = equivalent_forms(prefix, len(operators), FORMS) if prefix else []
        if len(tokens) <= MAX_TOKENS:
            examples.append(Example(tokens, positions, reading.slots, row.answer, forms, len(examples)))
    if not any(example.forms for example in examples):
        raise ValueError(
            "no row of the bank has an equation to learn from; `penjing data check` gives each row's fault"
        )
    return Corpus(vocabulary, constants, examples, is_chinese, limit, operators)


def _target(row: Row, reading: Reading) -> Tree | None:
    """A row's equation, unless it is a bare number, misses the answer or uses nothing from the problem."""
    if row.equation is None or not row.equation.operator or not agree(row.equation.value, row.answer):
        return None
    try:
        tree = ground(row.equation, reading.slots)
    except ValueError:
        return None
    values = {slot.value for slot in reading.slots}
    return tree if any(not node.operator and node.value in values for node in walk(tree)) else None


def _choose_words(
    readings: Sequence[Reading], teacher_words: Container[str] | None, known: Sequence[str], most: int
) -> Vocabulary:
    """The teacher's words that stand in two problems or more, commonest first, and letters to spell the rest."""
    counts = Counter(piece for reading in readings for piece in set(reading.pieces) if piece not in SHAPES)
    parts = Counter[str]()
    for piece, count in counts.items():
        for part in [piece] if teacher_words is None else word_pieces(piece, teacher_words):
            parts[part] += count
    letters = [mark + letter for mark in ("", "##") for letter in "abcdefghijklmnopqrstuvwxyz"]
    ranked = sorted((part for part in parts if parts[part] > 1), key=lambda part: (-parts[part], part))
    return Vocabulary(list(dict.fromkeys([*known, *letters, *ranked]))[: max(most, len(known))])
