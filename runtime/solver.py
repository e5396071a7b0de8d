"""From text to an exact answer: read, search, choose, judge."""

from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike
from typing import NamedTuple, Protocol

from . import confidence
from .answers import Key, read_answer
from .bundle import Bundle, Spec, shipped_models
from .choice import Answer, rank_answers, reaching
from .engines import MAX_BEAM, Candidates, Engine
from .engines.registry import open_engine
from .grammar import MAX_QUANTITIES, Prefix
from .question import Question, examine
from .relations import RelationHead, relation_head
from .solution import Solution, refusal
from .text.quantities import HAN
from .text.reading import NOTATIONS, read
from .text.vocabulary import UNKNOWN, Encoded
from .tree import Tree, literal
from .working import Copied, Relations

_CHUNK = 256  # problems in flight in `solve_many`
_FOREIGN = 1 / 3  # of the tokens unknown: another language
_UNFAMILIAR = 0.15
_COINCIDENCE = 0.01  # a tree less likely than this may reach a key by luck
_LANGUAGES = {"zh": "Chinese", "en": "English"}


class Fallback(Protocol):
    def solve(self, text: str) -> Solution: ...


class Problem(NamedTuple):
    """A text that the model can take."""

    encoded: Encoded
    leaves: list[Tree]
    question: Question
    unknown: float  # the share of its tokens


class Solver:
    """Solves math word problems. Make one with `Solver.load`; threads may share it."""

    def __init__(
        self,
        spec: Spec,
        engine: Engine,
        calibration: confidence.Calibration = confidence.UNCALIBRATED,
        beam: int = 5,
        min_precision: float | None = None,
        fallback: Fallback | None = None,
        relations: RelationHead | None = None,
    ) -> None:
        self._spec, self._engine, self._calibration = spec, engine, calibration
        self._beam, self._fallback, self._relations = beam, fallback, relations
        self._threshold = calibration.threshold(min_precision)
        self._constants = [Tree(value, text=literal(value)) for value in spec.constants]

    @classmethod
    def load(
        cls,
        model: str | PathLike[str] = "zh",
        *,
        engine: str = "numba",
        threads: int = 1,
        beam: int = 5,
        speculate: bool | None = None,
        fallback: Fallback | None = None,
        min_precision: float | None = None,
        precision: str | None = None,
        cuda_graphs: bool = True,
    ) -> "Solver":
        """Open a shipped model by name, or a bundle by its folder. docs/library.md describes each setting."""
        for name, number, most in (("threads", threads, 1024), ("beam", beam, MAX_BEAM)):
            if type(number) is not int or not 1 <= number <= most:
                raise ValueError(f"{name} must be a whole number from 1 to {most}, not {number!r}")
        if min_precision is not None and not 0 <= min_precision <= 1:
            raise ValueError(f"min_precision must be between 0 and 1, not {min_precision!r}")
        if fallback is not None and not callable(getattr(fallback, "solve", None)):
            raise TypeError("fallback must be an object with a `solve` method, such as another Solver")
        bundle = Bundle.open(model)
        opened = open_engine(engine, bundle, threads, speculate, precision, cuda_graphs)
        calibration = confidence.calibration_of(bundle)
        return cls(bundle.spec, opened, calibration, beam, min_precision, fallback, relation_head(bundle))

    def solve(self, text: str, *, key: Key | None = None) -> Solution:
        """With `key`, the likeliest working that reaches that answer, or a refusal. No string makes this raise."""
        problem = self._read(text)
        if isinstance(problem, Solution):
            return problem
        if key is not None:
            return self._reach(text, problem, key)
        return self._conclude(text, problem, self._engine.search([problem.encoded], self._beam, True)[0])

    def solve_many(self, texts: Iterable[str]) -> list[Solution]:
        """The same as solving each in turn, but faster."""
        if isinstance(texts, str):
            raise TypeError("solve_many takes a list of texts; use solve for one")
        solutions, rest = [], iter(texts)
        while chunk := list(islice(rest, _CHUNK)):
            problems = [self._read(text) for text in chunk]
            encoded = [problem.encoded for problem in problems if isinstance(problem, Problem)]
            found = iter(self._engine.search(encoded, self._beam, True) if encoded else [])
            solutions += [
                self._conclude(text, problem, next(found)) if isinstance(problem, Problem) else problem
                for text, problem in zip(chunk, problems, strict=True)
            ]
        return solutions

    def _read(self, text: str) -> Problem | Solution:
        if not isinstance(text, str):
            raise TypeError(f"a problem is a str, not {type(text).__name__}")
        spec = self._spec
        if len(text) > spec.max_characters and (
            len(text) > 16 * spec.max_characters or len("".join(text.split())) > spec.max_characters
        ):
            return refusal(f"the text is too long: {len(text)} characters, and the limit is {spec.max_characters}")
        if not text or text.isspace():
            return refusal("the text is empty")
        reading = read(text)
        language = "en" if not reading.is_chinese else "zh" if spec.language == "zh" or HAN.search(text) else "en"
        if language != spec.language:
            advice = f"; for {_LANGUAGES[language]}, use the model {language!r}" if language in shipped_models() else ""
            return refusal(f"the text is in another language: this model reads {_LANGUAGES[spec.language]}{advice}")
        if len(reading.slots) > MAX_QUANTITIES:
            return refusal(f"the text has too many quantities: {len(reading.slots)}, and the limit is {MAX_QUANTITIES}")
        encoded = spec.vocabulary.encode(reading)
        unknown = encoded.tokens.count(UNKNOWN) / max(1, len(encoded.tokens) - len(reading.slots) - 1)
        if unknown > _FOREIGN:
            return refusal(
                f"too many characters are unknown ({unknown:.0%}): this model reads {_LANGUAGES[spec.language]}"
            )
        if not reading.slots:
            return refusal("the text has no quantity")
        if len(encoded.tokens) > spec.max_tokens:
            return refusal(f"the text is too long: {len(encoded.tokens)} tokens, and the limit is {spec.max_tokens}")
        copies = [
            Copied(v, "", (), literal(v, NOTATIONS.get(shape, "number")), span, text[span[0] : span[1]])
            for v, shape, span in reading.slots
        ]
        return Problem(encoded, self._constants + copies, examine(reading), unknown)

    def _answers(self, problem: Problem, candidates: Candidates) -> list[Answer]:
        answers = rank_answers(candidates, problem.leaves, problem.question)
        if (
            len(candidates) == 1
            and self._beam > 1
            and (not answers or (answers[0].fault and not answers[0].is_rounded))
        ):
            wider = self._engine.search([problem.encoded], self._beam, False)[0]
            return rank_answers(wider, problem.leaves, problem.question)
        return answers

    def _features(self, problem: Problem, answers: Sequence[Answer]) -> list[float]:
        tokens, positions = problem.encoded
        return confidence.features(
            answers, problem.question, len(self._constants), len(positions), len(tokens), problem.unknown
        )

    def _conclude(self, text: str, problem: Problem, candidates: Candidates) -> Solution:
        answers = self._answers(problem, candidates)
        if not answers:
            return refusal("every equation that the model proposed divides by zero or has no exact value")
        trust = self._calibration.confidence(self._features(problem, answers))
        reason = fault_of(problem, answers[0])
        if not reason and trust >= self._threshold:
            return self._solution(text, answers[0], trust, None)
        if self._fallback is not None:
            status = getattr(second := self._fallback.solve(text), "status", "ok")
            if status == "ok" or (status == "unsure" and second.confidence > trust):
                return second
        reason = reason or f"the confidence, {trust:.3f}, is too low for the precision that was asked for"
        return self._solution(text, answers[0], trust, reason)

    def _solution(self, text: str, answer: Answer, trust: float, reason: str | None) -> Solution:
        tree, relations = answer.tree, Relations(self._relate, text, answer.prefix) if self._relations else None
        return Solution(tree.value, str(tree), trust, "unsure" if reason else "ok", reason, tree, relations)

    def _relate(self, text: str, prefix: Prefix) -> list[str | None]:
        assert self._relations is not None
        encoded = self._spec.vocabulary.encode(read(text))
        return self._relations.name(self._engine.states(encoded), prefix, encoded)

    def _reach(self, text: str, problem: Problem, key: Key) -> Solution:
        try:
            written = read_answer(key)
        except ValueError as error:
            return refusal(f"the key can't be read: {error}")
        candidates = self._engine.search([problem.encoded], MAX_BEAM, False)[0]
        keys = dict.fromkeys([written.value * written.scale, written.value])
        answer = next(
            filter(None, (reaching(value, candidates, problem.leaves, problem.question) for value in keys)), None
        )
        if answer is None:
            return refusal(f"none of the model's {len(candidates)} likeliest equations reaches the key {written.value}")
        trust = min(answer.probability, 1.0)
        reason = problem.question.fault or (
            None if trust >= _COINCIDENCE else "this working may reach the key by chance"
        )
        return self._solution(text, answer, trust, reason)


def fault_of(problem: Problem, answer: Answer) -> str:
    """Why an answer may not be shown, whatever its confidence."""
    if problem.unknown > _UNFAMILIAR:
        return f"many characters are unknown to the model ({problem.unknown:.0%})"
    return problem.question.fault or answer.fault
