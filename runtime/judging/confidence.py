"""How likely an answer is to be right: a logistic function of its candidates, fitted on validation problems."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from ..bundle import CALIBRATION, Bundle
from ..text.question import Question
from .choice import Answer

FEATURES = (
    "constant",
    "log_odds",
    "rival",
    "nodes",
    "unused",
    "constants",
    "repeats",
    "awkward",
    "whole",
    "unknown",
    "novelty",
    "length",
)


@dataclass(frozen=True)
class Calibration:
    weights: Sequence[float]  # for FEATURES
    curve: Sequence[Sequence[float]]  # threshold, precision and coverage, by rising threshold
    min_precision: float  # the default

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def confidence(self, features: Sequence[float]) -> float:
        score = sum(map(float.__mul__, self.weights, features))
        return 1 / (1 + math.exp(min(-score, 50.0)))

    def threshold(self, precision: float | None) -> float:
        """The lowest at which the shown validation answers were this precise. If none was, no answer is shown."""
        wanted = self.min_precision if precision is None else precision
        return next((threshold for threshold, reached, _ in self.curve if reached >= wanted), math.inf)


# A bundle that has not been calibrated trusts the tree's own probability.
UNCALIBRATED = Calibration(
    [float(name == "log_odds") for name in FEATURES], [[step / 1000, step / 1000, 0.0] for step in range(1001)], 0.9
)


def calibration_of(bundle: Bundle) -> Calibration:
    return Calibration(**json.loads(bundle.files[CALIBRATION])) if CALIBRATION in bundle.files else UNCALIBRATED


def features(
    answers: Sequence[Answer],
    question: Question,
    leaf: int,
    constants: int,
    quantities: int,
    tokens: int,
    unknown: float,
) -> list[float]:
    best = answers[0]
    probability = min(max(best.probability, 1e-6), 1 - 1e-4)
    first = leaf + constants
    copies = [choice for choice in best.prefix if choice >= first]
    used = len(set(copies))
    return [
        1.0,
        math.log(probability / (1 - probability)),
        answers[1].probability if len(answers) > 1 else 0.0,
        math.log(len(best.prefix)),
        1 - used / quantities,
        float(sum(leaf < choice < first for choice in best.prefix)),  # besides 1
        float(len(copies) - used),
        float(best.is_awkward or best.is_rounded),
        float(best.tree.value.denominator == 1),
        unknown,
        question.novelty,
        math.log(tokens),
    ]
