"""Question banks: one reader for every format, used by `compress`, `bench accuracy` and `solve --input`."""

from .columns import Columns
from .reader import read_bank
from .rows import Row

__all__ = ["Columns", "Row", "read_bank"]
