"""Fitting confidence on validation problems, and on harder ones made from them. It changes no weight of the model."""

import random
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from penjing.runtime.banks import Row
from penjing.runtime.bundle import CALIBRATION, Bundle
from penjing.runtime.engines.base import Engine
from penjing.runtime.engines.compiled.engine import CompiledEngine
from penjing.runtime.engines.eager import eager_engine
from penjing.runtime.expressions.tree import Tree, operation, walk
from penjing.runtime.judging.confidence import UNCALIBRATED, Calibration, calibration_of
from penjing.runtime.judging.core import Problem, fault_of
from penjing.runtime.marking.answers import agree
from penjing.runtime.nn.loading import load_model
from penjing.runtime.solver import Solver
from penjing.runtime.text.quantities import find_quantities

from .base import Products
from .context import Context

_PERTURBED = 0.1  # of the validation problems, for each kind of perturbation that keeps an answer
_UNANSWERABLE = 0.025  # and for each that leaves none
_RIDGE = 3.0
_PRIOR_ROWS = 20  # with few problems above a threshold, its precision leans on their confidence
_CLAUSE = re.compile(r".+?(?:[，。．；？?]|[,.] |$)", re.DOTALL)


def calibrate(solver: Solver, rows: Sequence[Row], prior: Calibration, min_precision: float, seed: int) -> Calibration:
    """Logistic regression, drawn towards the prior's weights, and the precision that each threshold then gives."""
    cases = [(row.text, row.answer) for row in rows if row.answer is not None] + list(
        perturb(rows, random.Random(seed))
    )
    features, right = [], []
    readable = [(problem, key) for text, key in cases if isinstance(problem := solver.core.read(text), Problem)]
    found = (
        solver.core.engine.search([problem.encoded for problem, _ in readable], solver.core.beam, True)
        if readable
        else []
    )
    for (problem, key), candidates in zip(readable, found, strict=True):
        answers = solver.core.answers(problem, candidates)
        if answers and not fault_of(problem, answers[0]):
            features.append(solver.core.features(problem, answers))
            right.append(float(agree(answers[0].tree.value, key)))
    x, y, start = np.reshape(features, (len(right), len(prior.weights))), np.array(right), np.array(prior.weights)
    weights = start.copy()
    for _ in range(200):  # a bound on the curvature makes every step an improvement
        gradient = x.T @ (_sigmoid(x @ weights) - y) + _RIDGE * (weights - start)
        weights -= np.linalg.solve(x.T @ x / 4 + _RIDGE * np.eye(len(start)), gradient)
    confidences, curve = _sigmoid(x @ weights), []
    for threshold in (np.arange(200) / 200).tolist():
        shown = confidences >= threshold
        expected = confidences[shown].mean() if shown.any() else threshold
        precision = (y[shown].sum() + _PRIOR_ROWS * expected) / (shown.sum() + _PRIOR_ROWS)
        curve.append([threshold, round(float(precision), 4), round(float(shown.sum()) / max(1, len(cases)), 4)])
    return Calibration(weights.round(5).tolist(), curve, min_precision)


def perturb(rows: Sequence[Row], rng: random.Random) -> Iterator[tuple[str, Fraction | None]]:
    """Texts and their answers: another number, an irrelevant statement, another problem's question, a missing fact."""
    for row in rows:
        clauses, other = _CLAUSE.findall(row.text), _CLAUSE.findall(rng.choice(rows).text)
        if row.answer is None or len(clauses) < 3 or len(other) < 2 or other == clauses:
            continue
        if rng.random() < _PERTURBED and find_quantities(other[0]):
            at = rng.randrange(len(clauses))
            yield "".join([*clauses[:at], other[0], *clauses[at:]]), row.answer
        if rng.random() < _UNANSWERABLE and not find_quantities(other[-1]):
            yield "".join([*clauses[:-1], other[-1]]), None
        quantities = find_quantities(row.text)
        needed = {node.value for node in walk(row.equation) if not node.operator} if row.equation else set()
        plain = [q for q in quantities if q.value in needed and q.text.isdecimal() and q.value > 4]
        plain = [q for q in plain if sum(q.value == own.value for own in quantities) == 1]
        if not plain or row.equation is None:
            continue
        chosen = rng.choice(plain)
        before, after = row.text[: chosen.span[0]], row.text[chosen.span[1] :]
        if rng.random() < _UNANSWERABLE:
            yield before + ("some" if before.isascii() else "若干") + after, None
        if rng.random() < _PERTURBED:
            value = chosen.value * rng.choice((2, 3, 4))
            try:
                answer = _with(row.equation, chosen.value, value).value
            except ValueError:
                continue
            if answer > 0 and answer.denominator <= row.answer.denominator:
                yield f"{before}{value}{after}", answer


def _with(tree: Tree, old: Fraction, new: Fraction) -> Tree:
    if not tree.operator:
        return Tree(new) if tree.value == old else tree
    return operation(tree.operator, *(_with(operand, old, new) for operand in tree.operands))


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-np.clip(x, -50, 50))))


def run(context: Context, made: Products) -> None:
    made.student = with_confidence(made.student, context)
    made.master = made.master.adding({CALIBRATION: made.student.files[CALIBRATION]})
    if made.teacher is None:
        return
    folder = context.out / "teacher"
    if folder.exists() and (saved := Bundle.open(folder)).weights_hash == made.teacher.weights_hash:
        made.teacher = saved  # it is slow to calibrate again
        return
    with context.workers.autocast():
        engine = eager_engine(load_model(made.teacher).to(context.workers.device), batch=32)
        made.teacher = with_confidence(made.teacher, context, engine)


def with_confidence(bundle: Bundle, context: Context, engine: Engine | None = None) -> Bundle:
    """Calibrated on the default engine, unless another is given."""
    solver = Solver(bundle.spec, engine or CompiledEngine(bundle, 1, False))
    prior = calibration_of(context.start) if context.start and not bundle.spec.teacher else UNCALIBRATED
    rows = [row for rows in context.sources.valid.values() for row in rows]
    return bundle.adding(
        {CALIBRATION: calibrate(solver, rows, prior, context.recipe.min_precision, context.recipe.seed).to_json()}
    )
