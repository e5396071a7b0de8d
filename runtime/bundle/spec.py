"""All about a model but its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ..errors import BundleError
from ..expressions.grammar import MAX_TOKENS
from ..expressions.operators import BASIC, OPERATORS
from ..text.vocabulary import Vocabulary
from .architecture import Architecture


@dataclass(frozen=True)
class TeacherSpec:
    """How a teacher's weights sit on a public encoder."""

    encoder: str
    frozen_layers: int
    rank: int


@dataclass(frozen=True)
class Spec:
    language: str
    max_characters: int
    constants: Sequence[Fraction]
    vocabulary: Vocabulary
    architecture: Architecture
    teacher: TeacherSpec | None = None
    operators: Sequence[str] = BASIC
    taught: Sequence[
        str
    ] = ()  # which of "measures", "clocks" and "verdicts" it trained on, as the reader rewrites them

    def __post_init__(self) -> None:
        if tuple(self.operators) != OPERATORS[: max(self.leaf, len(BASIC))]:
            raise BundleError(
                f"the model has the operators {' '.join(self.operators)}, "
                f"and this release knows {' '.join(OPERATORS)}; upgrade Penjing"
            )

    @property
    def leaf(self) -> int:
        """The first candidate that is a number."""
        return len(self.operators)

    @property
    def max_tokens(self) -> int:
        return min(self.max_characters + 1, MAX_TOKENS)
