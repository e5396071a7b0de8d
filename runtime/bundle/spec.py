"""All about a model but its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ..expressions.grammar import MAX_TOKENS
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

    @property
    def max_tokens(self) -> int:
        return min(self.max_characters + 1, MAX_TOKENS)
