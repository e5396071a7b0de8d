"""Self-attention with one head in each lane.

Packing reorders the projections so that a vector holds one dimension of sixteen heads. Scores, softmax and mixing
are then lane by lane, with no sums across a register and no padding to its length.
"""

from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...bundle.architecture import REACH
from .kernels import F32, I64
from .lanes import LANES, address, emit_fma, exp2, fill, load, maximum, store
from .products import KERNEL, Floats, inner

TILE = 4
_REGISTER = ir.VectorType(F32, KERNEL.lanes)
_PLACE = types.UniTuple(types.intp, 4)


@intrinsic
def _tile(_: Any, a: Any, a_place: Any, b: Any, b_place: Any, count: Any, out: Any, out_place: Any) -> Any:
    """out[i, j] = Σ_k a[i, k] * b[j, k] for four i and four j, where every entry is a vector.

    A place is a row and a column to start at, then the steps, in floats, of the first and the second index.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        def locator(index: int) -> Any:
            row, column, *steps = cgutils.unpack_tuple(builder, values[index + 1])
            start = address(context, builder, signature.args[index], values[index], [row, column])
            return lambda lane, *at: builder.bitcast(
                builder.gep(start, [builder.add(builder.add(*map(builder.mul, at, steps)), I64(lane))]),
                _REGISTER.as_pointer(),
            )

        left, right, target = locator(0), locator(2), locator(5)
        for lane, first in product(range(0, LANES, KERNEL.lanes), range(0, TILE, KERNEL.vectors)):
            cells = product(range(TILE), range(first, first + KERNEL.vectors))  # as many as fit the registers
            sums = {cell: cgutils.alloca_once_value(builder, _REGISTER(None)) for cell in cells}
            with cgutils.for_range(builder, values[4]) as k:
                xs, ys = (
                    [builder.load(at(lane, I64(i), k.index), align=4, typ=_REGISTER) for i in range(TILE)]
                    for at in (left, right)
                )
                for (i, j), cell in sums.items():
                    builder.store(emit_fma(builder, xs[i], ys[j], builder.load(cell)), cell)
            for (i, j), cell in sums.items():
                builder.store(builder.load(cell), target(lane, I64(i), I64(j)), align=4)

    return types.none(a, _PLACE, b, _PLACE, types.intp, out, _PLACE), emit


@inner
def attend(qkv: Floats, first: int, length: int, head: int, bias: Floats, scores: Floats, out: Floats) -> None:
    """One problem's rows. Queries and bias come scaled for base 2. Tiles overrun by up to three rows."""
    groups = bias.shape[1] // LANES
    span, stride = groups * head * LANES, qkv.shape[1]
    for group in range(groups):
        column = group * head * LANES
        for i in range(0, length, TILE):
            for j in range(0, length, TILE):
                queries, keys = (first + i, column, stride, LANES), (first + j, span + column, stride, LANES)
                _tile(qkv, queries, qkv, keys, head, scores, (0, j * LANES, scores.shape[1], LANES))
            for row in range(min(TILE, length - i)):
                _exponentiate(scores, row, length, bias, i + row, group * LANES)
            for d in range(0, head * LANES, TILE * LANES):
                weights, values = (0, 0, scores.shape[1], LANES), (first, 2 * span + column + d, LANES, stride)
                _tile(scores, weights, qkv, values, length, out, (first + i, column + d, out.shape[1], LANES))
            for row in range(min(TILE, length - i)):
                factor = load(scores, row, length * LANES)
                for d in range(column, column + head * LANES, LANES):
                    store(out, first + i + row, d, load(out, first + i + row, d) * factor)


@inner
def _exponentiate(scores: Floats, row: int, length: int, bias: Floats, query: int, column: int) -> None:
    """Softmax, but for the division: one over the sum is left after the row's last score."""
    top, weight = fill(-1e30), fill(0.0)
    for key in range(length):
        score = load(scores, row, key * LANES) + load(bias, min(max(key - query, -REACH), REACH) + REACH, column)
        store(scores, row, key * LANES, score)
        top = maximum(score, top)
    for key in range(length):
        power = exp2(load(scores, row, key * LANES) - top)
        store(scores, row, key * LANES, power)
        weight = weight + power
    store(scores, row, length * LANES, fill(1.0) / weight)
