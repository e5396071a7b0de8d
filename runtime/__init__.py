"""Penjing's public interface. Everything else in the package is internal and may change."""

from .answers import check_answer
from .equation import parse_equation
from .solution import Solution
from .solver import Solver
from .text.quantities import find_quantities
from .working import Step

__all__ = ["Solution", "Solver", "Step", "check_answer", "find_quantities", "parse_equation"]
