"""New problems from old ones, with the equation kept true or changed in step.

Numerals in words need no augmentation: they are read into the same tokens as digits.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import count, pairwise

from penjing.runtime.expressions.grammar import MAX_QUANTITIES, MAX_TOKENS, build
from penjing.runtime.expressions.tree import Tree
from penjing.runtime.text.chinese import MEASURE
from penjing.runtime.text.slots import Slot, shape_of
from penjing.runtime.text.vocabulary import UNKNOWN

from ..recipe import Augmentation
from .examples import FORMS, Corpus, Example, Pool
from .forms import equivalent_forms, solve_for

_ASKS = re.compile("多少|几|多[长高远宽重大久深厚]|求|how|what|=")
_ASKING_WORDS = ("那么", "请问", "问", "则", "求", "一算", "还", "再", "又")
_LOOSE_WORDS = re.compile("如果|若|已知|照这样|这样|第#|#月|#号|#年级|\\(|:|比是|后[,.]|折|成|其中|假如")
_LEANS_BACK = re.compile(
    "[比是占还又再若其也就却正恰刚相这后然]|平均|结果"
)  # a clause that can't be parted from the last
_NAMES = ("甲乙丙", "明红华军刚丽芳强亮东林英兰玲", "王李张刘陈赵杨周")  # the second follow 小; the third lead a title
_TITLES = "老师叔阿伯大爷奶"
_ENGLISH_NAMES = (
    "tom john sam mike jack paul james tim dan fred jason keith mark bob david",
    "mary sara jessica sally joan nancy melanie sandy emily rachel amy lisa anna jane",
)
_COUNTS = ("[units]", "[tens]", "[hundreds]", "[large]", "[decimal]")


@dataclass(slots=True)
class _Token:
    id: int
    origin: int
    slot: int  # -1 for a word


class Augmenter:
    def __init__(self, corpus: Corpus, settings: Augmentation) -> None:
        self._corpus, self._settings, self._ids = corpus, settings, corpus.vocabulary.ids
        self._stops = {self._ids[mark] for mark in (",.;?" if corpus.is_chinese else ".?") if mark in self._ids}
        self._joint = self._ids.get("," if corpus.is_chinese else ".", UNKNOWN)
        groups = _NAMES if corpus.is_chinese else [names.split() for names in _ENGLISH_NAMES]
        self._names = [[self._ids[name] for name in group if name in self._ids] for group in groups]

    def vary(self, example: Example, rng: random.Random) -> Example:
        """A variant that the same trees solve. Quantities keep their numbers among the candidates."""
        settings, tokens, slots = self._settings, self._unpack(example), list(example.slots)
        if rng.random() < settings.names:
            self._rename(tokens, rng)
        if rng.random() < settings.numbers:
            slots = _resized(slots, rng)
        clauses = self._clauses(tokens)
        if rng.random() < settings.distractor:
            for _ in range(min(rng.randint(1, settings.distractors), rng.randint(1, settings.distractors))):
                self._distract(clauses, slots, rng)
        if rng.random() < settings.move_question and len(clauses) > 1 and _ASKS.search(self._text(clauses[-1])):
            clauses = [[*clauses[-1][:-1], _Token(self._ids.get("?", UNKNOWN), -1, -1)], *clauses[:-1]]
            clauses[-1] = clauses[-1][:-1] + tokens[-1:]
        varied = self._pack(example, [token for clause in clauses for token in clause], slots)
        for position, token in enumerate(varied.tokens[:-1]):
            if rng.random() < settings.mask and token < len(self._corpus.vocabulary.words):
                varied.tokens[position] = UNKNOWN
        return varied

    def reversals(self, example: Example) -> Iterator[Example]:
        """Problems that state a Chinese problem's answer and ask for one of its quantities."""
        clauses = self._clauses(self._unpack(example))
        question = self._text(clauses[-1][:-1])
        if not (example.forms and example.answer and example.answer > 0 and self._corpus.is_chinese):
            return
        asked = re.fullmatch(
            f"({'|'.join(_ASKING_WORDS[:5])})?:?([^几多=求]{{2,}}?)(=?)(多少|几|百分之几|几分之几)([^几多之,]{{0,5}})",
            question,
        )
        if not asked or len(question) != len(clauses[-1]) - 1 or any(_ASKS.search(self._text(c)) for c in clauses[:-1]):
            return
        notation = {"百分之几": "percent", "几分之几": "fraction"}.get(
            asked[4], "number" if 1000 % example.answer.denominator == 0 else "fraction"
        )
        answer = Slot(example.answer, shape_of(example.answer, notation), (0, 0))
        last = clauses[-1]
        for index, clause in enumerate(clauses[:-1]):
            inside = [token for token in clause if token.slot >= 0]
            if not inside or len(clause) < 6 or _LOOSE_WORDS.search(self._text(clause)):
                continue
            if _LEANS_BACK.match(self._text(clause)) or (
                index < len(clauses) - 2 and _LEANS_BACK.match(self._text(clauses[index + 1]))
            ):
                continue
            hidden = inside[-1]
            old, place = example.slots[hidden.slot], clause.index(hidden)
            tree = solve_for(
                example.forms[0], self._corpus.leaf, self._corpus.leaf + len(self._corpus.constants) + hidden.slot
            )
            values = [slot.value for slot in example.slots]
            if tree is None or values.count(old.value) > 1 or old.value in (1, 2) or place < 2:
                continue
            slots = [answer if slot is old else slot for slot in example.slots]
            if old.shape == "[slash]" or not self._gives(tree, slots, old.value):
                continue
            stated = [
                *last[asked.start(2) : asked.end(2)],
                *self._words("是" * len(asked[3])),
                _Token(0, -1, hidden.slot),
            ]
            stated += [*last[asked.start(5) : asked.end(5)], _Token(self._joint, -1, -1)]
            has_unit = re.match(MEASURE, self._text(clause[place + 1 :]))
            word = "多少" if has_unit else {"[percent]": "百分之几", "[fraction]": "几分之几"}.get(old.shape, "多少")
            asking = [*clause[:place], *self._words(word), *clause[place + 1 : -1], last[-1]]
            kept = [token for other in clauses[:index] + clauses[index + 1 : -1] for token in other]
            reversed_ = self._pack(example, kept + stated + asking, slots)
            yield replace(reversed_, answer=old.value, forms=equivalent_forms(tree, self._corpus.leaf, FORMS))

    def _gives(self, tree: tuple[int, ...], slots: Sequence[Slot], value: Fraction) -> bool:
        try:
            return (
                build(
                    tree,
                    self._corpus.leaf,
                    [Tree(v) for v in [*self._corpus.constants, *(slot.value for slot in slots)]],
                ).value
                == value
            )
        except ValueError:
            return False

    def _distract(self, clauses: list[list[_Token]], slots: list[Slot], rng: random.Random) -> None:
        """Insert a statement from another problem, half the time in one of this problem's units."""
        units = [after.id for clause in clauses for token, after in pairwise(clause) if token.slot >= 0]
        statements = (units and rng.random() < 0.5 and self._statements.get(rng.choice(units))) or self._statements[-1]
        places = [at for at, clause in enumerate(clauses) if not _LEANS_BACK.match(self._text(clause[:2]))]
        if not statements or not places:
            return
        clause, inside = rng.choice(statements)
        is_full = len(slots) + len(inside) > MAX_QUANTITIES or sum(map(len, clauses)) + len(clause) > MAX_TOKENS // 2
        if is_full or {slot.value for slot in inside} & {slot.value for slot in slots}:
            return
        numbers, at = count(len(slots)), rng.choice(places)
        added = [_Token(t.id, -1, next(numbers) if t.slot >= 0 else -1) for t in clause]
        if self._corpus.is_chinese and rng.random() < 0.5:  # as a sentence of its own
            for sentence in [added, *clauses[at - 1 : at]]:
                sentence[-1].id = self._ids.get(".", UNKNOWN) if sentence[-1].id == self._joint else sentence[-1].id
        clauses.insert(at, added)
        slots += inside

    @cached_property
    def _statements(self) -> dict[int, list[tuple[list[_Token], list[Slot]]]]:
        """Opening statements with their quantities, by the word after the first quantity, and all of them under -1."""
        found = defaultdict[int, list[tuple[list[_Token], list[Slot]]]](list, {-1: []})
        for example in self._corpus.examples:
            clause = self._clauses(self._unpack(example))[0]
            inside = [example.slots[token.slot] for token in clause if token.slot >= 0]
            is_whole = len(clause) >= (6 if self._corpus.is_chinese else 4) and clause[-1].id in self._stops
            is_plain = 0 < len(inside) < 3 and all(slot.shape in _COUNTS for slot in inside)
            if is_whole and is_plain and not _ASKS.search(self._text(clause)):
                unit = next(after.id for token, after in pairwise(clause) if token.slot >= 0)
                for key in (unit, -1):
                    found[key].append((clause, inside))
        return dict(found)

    def _rename(self, tokens: list[_Token], rng: random.Random) -> None:
        for kind, names in enumerate(self._names):
            swaps = dict(zip(names, rng.sample(names, len(names)), strict=True))
            for before, token, after in zip([tokens[-1], *tokens], tokens, tokens[1:], strict=False):
                if token.id in swaps and (
                    not self._corpus.is_chinese
                    or kind == 0
                    or (kind == 1 and before.id == self._ids.get("小"))
                    or (kind == 2 and self._text([after]) in _TITLES)
                ):
                    token.id = swaps[token.id]

    def _unpack(self, example: Example) -> list[_Token]:
        """Without the markers of mentions, which depend on the question."""
        origins, mentions = example.origins or range(len(example.tokens)), self._corpus.vocabulary.mentions
        tokens = [_Token(token, origin, -1) for token, origin in zip(example.tokens, origins, strict=True)]
        for slot, position in enumerate(example.positions):
            tokens[position].slot = slot
        return [token for token in tokens if token.id not in mentions.markers] if mentions else tokens

    def _clauses(self, tokens: list[_Token]) -> list[list[_Token]]:
        """Each ends with its mark, and the last with the end token."""
        ends = [index + 1 for index, token in enumerate(tokens[:-2]) if token.id in self._stops]
        return [tokens[start:end] for start, end in zip([0, *ends], [*ends, len(tokens)], strict=True)]

    def _text(self, tokens: list[_Token]) -> str:
        words = self._corpus.vocabulary.words
        return "".join("#" if token.slot >= 0 or token.id == UNKNOWN else words[token.id] for token in tokens)

    def _words(self, text: str) -> list[_Token]:
        return [_Token(self._ids.get(character, UNKNOWN), -1, -1) for character in text]

    def _pack(self, example: Example, tokens: list[_Token], slots: list[Slot]) -> Example:
        numbered, positions = self._corpus.vocabulary.quantity_tokens(slots), [0] * len(slots)
        if mentions := self._corpus.vocabulary.mentions:
            tokens = list(tokens)
            for place, marker in reversed(mentions.places([numbered[t.slot] if t.slot >= 0 else t.id for t in tokens])):
                tokens.insert(place, _Token(marker, -1, -1))
        for position, token in enumerate(tokens):
            if token.slot >= 0:
                positions[token.slot] = position
        ids = [numbered[token.slot] if token.slot >= 0 else token.id for token in tokens]
        return replace(
            example, tokens=ids, positions=positions, slots=slots, origins=[token.origin for token in tokens]
        )


def reversals_of(corpus: Corpus, settings: Augmentation) -> Pool:
    if not settings.reverse:
        return Pool([], 0.0)
    augmenter = Augmenter(corpus, settings)
    return Pool([r for example in corpus.examples for r in augmenter.reversals(example)], settings.reverse)


def _resized(slots: list[Slot], rng: random.Random) -> list[Slot]:
    """Other numbers, as far as a model can tell: each plain count takes the shape of a multiple of itself."""
    factor = rng.choice((Fraction(1, 4), Fraction(1, 2), 3, 7))
    shapes = [
        shape_of(Fraction(slot.value * factor // 1 + 3)) if slot.shape in _COUNTS else slot.shape for slot in slots
    ]
    return [slot._replace(shape=shape) if shape in _COUNTS else slot for slot, shape in zip(slots, shapes, strict=True)]
