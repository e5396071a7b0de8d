"""A model at work on one question: read it, search, choose among the trees, and judge the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..bundle import Spec, shipped_models
from ..engines.base import Candidates, Engine
from ..expressions.grammar import MAX_QUANTITIES, Prefix
from ..expressions.tree import Tree, literal
from ..expressions.working import Copied
from ..text.quantities import HAN
from ..text.question import Question, examine
from ..text.reading import NOTATIONS, read
from ..text.vocabulary import UNKNOWN, Encoded
from . import confidence
from .choice import Answer, rank_answers
from .relations import RelationHead

_FOREIGN = 1 / 3  # of the tokens unknown: another language
_UNFAMILIAR = 0.15
_LANGUAGES = {"zh": "Chinese", "en": "English"}


class Problem(NamedTuple):
    """A text that the model can take."""

    encoded: Encoded
    leaves: list[Tree]
    question: Question
    unknown: float  # the share of its tokens


@dataclass
class Core:
    spec: Spec
    engine: Engine
    calibration: confidence.Calibration
    beam: int
    relations: RelationHead | None

    @cached_property
    def _constants(self) -> list[Tree]:
        return [Tree(value, text=literal(value)) for value in self.spec.constants]

    def read(self, text: str) -> Problem | str:
        """The problem, or why it is refused."""
        if not isinstance(text, str):
            raise TypeError(f"a problem is a str, not {type(text).__name__}")
        spec = self.spec
        if len(text) > spec.max_characters and (
            len(text) > 16 * spec.max_characters or len("".join(text.split())) > spec.max_characters
        ):
            return f"the text is too long: {len(text)} characters, and the limit is {spec.max_characters}"
        if not text or text.isspace():
            return "the text is empty"
        reading = read(text)
        language = "en" if not reading.is_chinese else "zh" if spec.language == "zh" or HAN.search(text) else "en"
        if language != spec.language:
            advice = f"; for {_LANGUAGES[language]}, use the model {language!r}" if language in shipped_models() else ""
            return f"the text is in another language: this model reads {_LANGUAGES[spec.language]}{advice}"
        if len(reading.slots) > MAX_QUANTITIES:
            return f"the text has too many quantities: {len(reading.slots)}, and the limit is {MAX_QUANTITIES}"
        encoded = spec.vocabulary.encode(reading)
        unknown = encoded.tokens.count(UNKNOWN) / max(1, len(encoded.tokens) - len(reading.slots) - 1)
        if unknown > _FOREIGN:
            return f"too many characters are unknown ({unknown:.0%}): this model reads {_LANGUAGES[spec.language]}"
        if not reading.slots:
            return "the text has no quantity"
        if len(encoded.tokens) > spec.max_tokens:
            return f"the text is too long: {len(encoded.tokens)} tokens, and the limit is {spec.max_tokens}"
        copies = [
            Copied(v, "", (), literal(v, NOTATIONS.get(shape, "number")), span, text[span[0] : span[1]])
            for v, shape, span in reading.slots
        ]
        return Problem(encoded, self._constants + copies, examine(reading), unknown)

    def answers(self, problem: Problem, candidates: Candidates) -> list[Answer]:
        answers = rank_answers(candidates, self.spec.leaf, problem.leaves, problem.question)
        if len(candidates) == 1 and self.beam > 1 and (not answers or (answers[0].fault and not answers[0].is_rounded)):
            wider = self.engine.search([problem.encoded], self.beam, False)[0]
            return rank_answers(wider, self.spec.leaf, problem.leaves, problem.question)
        return answers

    def features(self, problem: Problem, answers: Sequence[Answer]) -> list[float]:
        tokens, positions = problem.encoded
        return confidence.features(
            answers,
            problem.question,
            self.spec.leaf,
            len(self._constants),
            len(positions),
            len(tokens),
            problem.unknown,
        )

    def relate(self, text: str, prefix: Prefix) -> list[str | None]:
        assert self.relations is not None
        encoded = self.spec.vocabulary.encode(read(text))
        return self.relations.name(self.engine.states(encoded), prefix, encoded)


def fault_of(problem: Problem, answer: Answer) -> str:
    """Why an answer may not be shown, whatever its confidence."""
    if problem.unknown > _UNFAMILIAR:
        return f"many characters are unknown to the model ({problem.unknown:.0%})"
    return problem.question.fault or answer.fault
