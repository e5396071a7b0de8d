"""The `numba` engine: the whole encoder and tree search as machine code, in int8."""
