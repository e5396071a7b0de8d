"""From text to an exact answer: read, search, choose, judge."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from os import PathLike
from os.path import abspath
from typing import Protocol

from .bundle import Bundle, Spec, shipped_models
from .engines.base import MAX_BEAM, Candidates, Engine
from .engines.registry import open_engine
from .expressions.working import Relations
from .judging import confidence
from .judging.choice import Answer, reaching
from .judging.core import Core, Problem, fault_of
from .judging.relations import RelationHead, relation_head
from .marking.answers import Key, read_answer
from .solution import Solution, refusal

_CHUNK = 256  # problems in flight in `solve_many`
_COINCIDENCE = 0.01  # a tree less likely than this may reach a key by luck


class Fallback(Protocol):
    def solve(self, text: str) -> Solution: ...


class Solver:
    """Solves math word problems. Make one with `Solver.load`; threads may share it."""

    _load_again: Callable[[], "Solver"] | None = None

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
        self.core = Core(
            spec, engine, calibration, beam, relations
        )  # for the benchmarks; no part of the stable interface
        self._fallback, self._threshold = fallback, calibration.threshold(min_precision)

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
        solver = cls(bundle.spec, opened, calibration, beam, min_precision, fallback, relation_head(bundle))
        solver._load_again = partial(
            cls.load,
            model if model in shipped_models() else abspath(model),
            engine=engine,
            threads=threads,
            beam=beam,
            speculate=speculate,
            fallback=fallback,
            min_precision=min_precision,
            precision=precision,
            cuda_graphs=cuda_graphs,
        )
        return solver

    def __reduce__(self) -> tuple[Callable[[], "Solver"], tuple[()]]:
        """A pickle holds the arguments of `load`, and no weights."""
        if self._load_again is None:
            raise TypeError("only a Solver from `Solver.load` can be pickled")
        return self._load_again, ()

    def solve(self, text: str, *, key: Key | None = None) -> Solution:
        """With `key`, the likeliest working that reaches that answer, or a refusal. No string makes this raise."""
        problem = self.core.read(text)
        if isinstance(problem, str):
            return refusal(problem)
        if key is not None:
            return self._reach(text, problem, key)
        return self._conclude(text, problem, self.core.engine.search([problem.encoded], self.core.beam, True)[0])

    def solve_many(self, texts: Iterable[str]) -> list[Solution]:
        """The same as solving each in turn, but faster."""
        if isinstance(texts, str):
            raise TypeError("solve_many takes a list of texts; use solve for one")
        solutions, rest = [], iter(texts)
        while chunk := list(islice(rest, _CHUNK)):
            problems = [self.core.read(text) for text in chunk]
            encoded = [problem.encoded for problem in problems if isinstance(problem, Problem)]
            found = iter(self.core.engine.search(encoded, self.core.beam, True) if encoded else [])
            solutions += [
                self._conclude(text, problem, next(found)) if isinstance(problem, Problem) else refusal(problem)
                for text, problem in zip(chunk, problems, strict=True)
            ]
        return solutions

    def _conclude(self, text: str, problem: Problem, candidates: Candidates) -> Solution:
        answers = self.core.answers(problem, candidates)
        if not answers:
            return refusal("every equation that the model proposed divides by zero or has no exact value")
        trust = self.core.calibration.confidence(self.core.features(problem, answers))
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
        tree, relations = answer.tree, Relations(self.core.relate, text, answer.prefix) if self.core.relations else None
        return Solution(tree.value, str(tree), trust, "unsure" if reason else "ok", reason, tree, relations)

    def _reach(self, text: str, problem: Problem, key: Key) -> Solution:
        try:
            written = read_answer(key)
        except ValueError as error:
            return refusal(f"the key can't be read: {error}")
        candidates = self.core.engine.search([problem.encoded], MAX_BEAM, False)[0]
        keys = dict.fromkeys([written.value * written.scale, written.value])
        answer = next(
            filter(
                None,
                (reaching(value, candidates, self.core.spec.leaf, problem.leaves, problem.question) for value in keys),
            ),
            None,
        )
        if answer is None:
            return refusal(f"none of the model's {len(candidates)} likeliest equations reaches the key {written.value}")
        trust = min(answer.probability, 1.0)
        reason = problem.question.fault or (
            None if trust >= _COINCIDENCE else "this working may reach the key by chance"
        )
        return self._solution(text, answer, trust, reason)
