"""Penjing's public interface. Everything else in the package is internal and may change."""

from .expressions.parsing import parse_equation
from .expressions.working import Step
from .marking.answers import check_answer
from .marking.working import check_working
from .solution import Solution
from .solver import Solver
from .text.quantities import find_quantities

__all__ = ["Solution", "Solver", "Step", "check_answer", "check_working", "find_quantities", "parse_equation"]
