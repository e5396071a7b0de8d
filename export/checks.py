"""Checking exported graphs by their answers, in shapes that were not traced."""

import math
from fractions import Fraction
from itertools import cycle, islice

from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.bundle import Spec
from penjing.runtime.engines.base import Candidates, Engine
from penjing.runtime.expressions.grammar import MAX_QUANTITIES, build
from penjing.runtime.expressions.tree import Tree
from penjing.runtime.text.reading import read
from penjing.runtime.text.vocabulary import Encoded

_BEAM = 3
# How likely the reference's answer must be for a different one to count as a fault, and the share of faults allowed.
_STRICTNESS = {"fp32": (0.55, 0.0), "fp16": (0.6, 0.0), "int8": (0.8, 0.05)}
_FP32_ERROR = 0.05  # in a tree's log-probability


class Checker:
    """Holds the reference's trees for sample problems and for the shortest and longest inputs of a bundle."""

    def __init__(self, spec: Spec, reference: Engine) -> None:
        readings = [read(row.text) for row in sample_rows(spec.language, 24, seed=1)]
        self._problems = [spec.vocabulary.encode(reading) for reading in readings]
        self._values = [[*spec.constants, *(slot.value for slot in reading.slots)] for reading in readings]
        self._leaf, (tokens, positions) = spec.leaf, self._problems[0]
        longest = list(islice(cycle(tokens[:-1]), spec.max_tokens - 1))
        places = [i for i in range(len(longest)) if i % (len(tokens) - 1) in positions]
        most = list(islice(cycle(places), MAX_QUANTITIES))
        self._problems += [Encoded([tokens[positions[0]], tokens[-1]], [0]), Encoded([*longest, tokens[-1]], most)]
        self._values += [[*spec.constants, *map(Fraction, range(7, 7 + MAX_QUANTITIES))]] * 2
        self._wanted = {beam: reference.search(self._problems, beam, False) for beam in (1, _BEAM)}

    def check(self, engine: Engine, precision: str) -> None:
        """Raises RuntimeError if the engine's answers are not the reference's."""
        sure, allowed = _STRICTNESS[precision]
        for beam, wanted in self._wanted.items():
            found = engine.search(self._problems, beam, False)
            faults = sum(
                not got
                or (want[0][1] > math.log(sure) and _value(want, self._leaf, values) != _value(got, self._leaf, values))
                or (precision == "fp32" and want[0][0] == got[0][0] and abs(want[0][1] - got[0][1]) > _FP32_ERROR)
                for want, got, values in zip(wanted, found, self._values, strict=True)
            )
            if faults > allowed * len(found):
                raise RuntimeError(
                    f"the {precision} graphs failed their check: {faults} of {len(found)} answers differ from torch's"
                )


def _value(candidates: Candidates, leaf: int, values: list[Fraction]) -> Fraction | None:
    try:
        return build(candidates[0][0], leaf, [Tree(value) for value in values]).value
    except (ValueError, IndexError):  # it divides by zero, or copies a quantity that the problem lacks
        return None
