"""The int8 matrix product as LLVM IR, for each instruction set. LLVM doesn't find these kernels by itself.

All kernels read one packing and give the same integers. Weights lie in panels of 64 outputs: 64 fp32 scales, 64
int32 starting values, then for each four inputs the 64 × 4 weights that they meet.
"""

import re
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numpy.typing import NDArray

from ...bundle.quantization import QUAD_LIMIT, quad_reach

PANEL = 64
HEADER = 8 * PANEL
# On macOS LLVM lists no features, and takes them from the CPU's name.
_APPLE_WITH_DOT = re.compile(r"apple-(m\d+|a1[3-9]|a[2-9]\d|latest)")
I8, I16, I32, I64, F32 = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


class Kernel(NamedTuple):
    name: str
    features: tuple[str, ...]
    lanes: int  # int32 sums in a register
    rows: int  # of the register tile
    vectors: int  # across the register tile
    zero: int  # the byte that stands for an activation of 0
    dot: Callable[..., ir.Value]  # builder, sums, then activations and weights `depth` times -> sums
    depth: int = 1  # groups of four inputs in a step


class Operands(NamedTuple):
    """activations × weights × both scales is added to `out`, or else stored, at least `floor`. Strides are in bytes."""

    activations: ir.Value
    activation_stride: ir.Value
    scales: ir.Value
    rows: ir.Value
    packed: ir.Value
    panels: ir.Value
    panel_bytes: ir.Value
    out: ir.Value
    out_stride: ir.Value
    accumulate: ir.Value
    floor: ir.Value


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def splat(builder: ir.IRBuilder, scalar: ir.Value, lanes: int) -> ir.Value:
    vector = builder.insert_element(ir.VectorType(scalar.type, lanes)(ir.Undefined), scalar, I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(I32, lanes)([0] * lanes))


def _vnni(builder: ir.IRBuilder, sums: ir.Value, activations: ir.Value, weights: ir.Value) -> ir.Value:
    operand = activations.type if binding.llvm_version_info[0] >= 22 else sums.type
    operands = (builder.bitcast(value, operand) for value in (activations, weights))
    return call(builder, "llvm.x86.avx512.vpdpbusd.512", sums.type, sums, *operands)


def _in_quads(builder: ir.IRBuilder, sums: ir.Value, *operands: ir.Value) -> ir.Value:
    """Two groups' pairs are added in int16 and widened once. `pack` takes no weights that could overflow that."""
    lanes = sums.type.count
    narrow, wide = {
        8: ("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd"),
        16: ("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512"),
    }[lanes]
    shorts = ir.VectorType(I16, 2 * lanes)
    quads = builder.add(call(builder, narrow, shorts, *operands[:2]), call(builder, narrow, shorts, *operands[2:]))
    return builder.add(sums, call(builder, wide, sums.type, quads, shorts([1] * 2 * lanes)))


def _arm(builder: ir.IRBuilder, sums: ir.Value, activations: ir.Value, weights: ir.Value) -> ir.Value:
    return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, weights, activations)


def _portable(builder: ir.IRBuilder, sums: ir.Value, activations: ir.Value, weights: ir.Value) -> ir.Value:
    def add_pairs(vector: ir.Value) -> ir.Value:
        count = vector.type.count
        masks = (ir.VectorType(I32, count // 2)(list(range(first, count, 2))) for first in (0, 1))
        return builder.add(*(builder.shuffle_vector(vector, vector, mask) for mask in masks))

    wide = ir.VectorType(I32, weights.type.count)
    return builder.add(
        sums, add_pairs(add_pairs(builder.mul(builder.sext(activations, wide), builder.sext(weights, wide))))
    )


KERNELS = (
    Kernel("avx512-vnni", ("avx512vnni", "avx512bw"), 16, 6, 4, 128, _vnni),
    Kernel("avx512", ("avx512bw",), 16, 4, 4, 128, _in_quads, 2),
    Kernel("avx2", ("avx2",), 8, 4, 2, 128, _in_quads, 2),
    Kernel("arm-dot", ("dotprod",), 4, 6, 4, 0, _arm),
    Kernel("portable", (), 4, 3, 2, 0, _portable),
)


def supported(features: str, cpu: str = "") -> list[Kernel]:
    """The kernels that a CPU with these LLVM features and this LLVM name runs, fastest first."""
    listed = features.split(",")
    if _APPLE_WITH_DOT.fullmatch(cpu) and "-dotprod" not in listed:
        listed.append("+dotprod")
    return [kernel for kernel in KERNELS if all(f"+{name}" in listed for name in kernel.features)]


def aligned(shape: tuple[int, ...], dtype: Any = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line. The system lends their pages only when they are touched."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def pack(weights: NDArray[np.int8], scales: NDArray[np.floating[Any]], kernel: Kernel) -> NDArray[np.int8]:
    """[outputs, inputs] -> [panels, bytes]"""
    if quad_reach(weights.astype(np.int16)).max() > QUAD_LIMIT:
        raise ValueError(f"neighbouring int8 weights add up to over {QUAD_LIMIT}, which a bundle's may not")
    panels = len(weights) // PANEL
    starts = (-kernel.zero * weights.sum(1, dtype=np.int32)).astype(np.int32)
    body = weights.reshape(panels, PANEL, -1, 4).transpose(0, 2, 1, 3)
    parts = [
        np.ascontiguousarray(part).view(np.int8).reshape(panels, -1)
        for part in (scales.astype(np.float32), starts, body)
    ]
    return np.concatenate(parts, axis=1, out=aligned((panels, HEADER + weights.shape[1] * PANEL), np.int8))


def emit_product(builder: ir.IRBuilder, kernel: Kernel, operands: Operands) -> None:
    """A panel stays in the first-level cache while every row passes over it."""
    strip = kernel.lanes * kernel.vectors
    with cgutils.for_range(builder, operands.panels) as panel, cgutils.for_range(builder, I64(PANEL // strip)) as part:
        offset = builder.mul(part.index, I64(4 * strip))
        weights = builder.gep(operands.packed, [builder.add(builder.mul(panel.index, operands.panel_bytes), offset)])
        out = builder.gep(operands.out, [builder.add(builder.mul(panel.index, I64(4 * PANEL)), offset)])
        with cgutils.for_range_slice(builder, I64(0), operands.rows, I64(kernel.rows)) as (row, _):
            whole, after = builder.append_basic_block("tile"), builder.append_basic_block("tiled")
            switch = builder.switch(builder.sub(operands.rows, row), whole)
            for rows in range(1, kernel.rows + 1):
                block = whole if rows == kernel.rows else builder.append_basic_block("edge")
                switch.add_case(I64(rows), block)
                builder.position_at_end(block)
                _emit_tile(builder, kernel, operands._replace(packed=weights, out=out), row, rows)
                builder.branch(after)
            builder.position_at_end(after)


def _emit_tile(builder: ir.IRBuilder, kernel: Kernel, operands: Operands, first: ir.Value, rows: int) -> None:
    integers, floats = ir.VectorType(I32, kernel.lanes), ir.VectorType(F32, kernel.lanes)
    register = ir.VectorType(I8, 4 * kernel.lanes)
    columns = [I64(4 * kernel.lanes * vector) for vector in range(kernel.vectors)]

    def pointer(kind: ir.Type, base: ir.Value, *offsets: ir.Value) -> ir.Value:
        for offset in offsets:
            base = builder.gep(base, [offset])
        return builder.bitcast(base, kind.as_pointer())

    def load(kind: ir.Type, base: ir.Value, *offsets: ir.Value) -> ir.Value:
        return builder.load(pointer(kind, base, *offsets), align=4, typ=kind)

    indices = [builder.add(first, I64(row)) for row in range(rows)]
    starts = [load(integers, operands.packed, I64(4 * PANEL), column) for column in columns]
    sums = [[cgutils.alloca_once_value(builder, start) for start in starts] for _ in indices]
    steps = builder.udiv(builder.sub(operands.panel_bytes, I64(HEADER)), I64(4 * PANEL * kernel.depth))
    with cgutils.for_range(builder, steps) as step:
        groups = [builder.add(builder.mul(step.index, I64(kernel.depth)), I64(part)) for part in range(kernel.depth)]
        depths = [builder.mul(group, I64(4 * PANEL)) for group in groups]
        weights = [[load(register, operands.packed, I64(HEADER), at, column) for at in depths] for column in columns]
        for index, row_sums in zip(indices, sums, strict=True):
            row = builder.mul(index, operands.activation_stride)
            fours = (load(I32, operands.activations, row, builder.mul(group, I64(4))) for group in groups)
            activations = [builder.bitcast(splat(builder, four, kernel.lanes), register) for four in fours]
            for total, own in zip(row_sums, weights, strict=True):
                pairs = chain.from_iterable(zip(activations, own, strict=True))
                builder.store(kernel.dot(builder, builder.load(total), *pairs), total)

    floor = splat(builder, operands.floor, kernel.lanes)
    for accumulates, branch in _both_ways(builder, operands.accumulate):
        with branch:
            for index, row_sums in zip(indices, sums, strict=True):
                row_scale = splat(builder, load(F32, operands.scales, builder.mul(index, I64(4))), kernel.lanes)
                for total, column in zip(row_sums, columns, strict=True):
                    target = pointer(floats, operands.out, builder.mul(index, operands.out_stride), column)
                    value = builder.fmul(
                        builder.sitofp(builder.load(total), floats), load(floats, operands.packed, column)
                    )
                    value = builder.fmul(value, row_scale)
                    if accumulates:
                        value = builder.fadd(value, builder.load(target, align=4, typ=floats))
                    else:
                        value = builder.select(builder.fcmp_ordered(">", value, floor), value, floor)
                    builder.store(value, target, align=4)


def _both_ways(builder: ir.IRBuilder, condition: ir.Value) -> Any:
    with builder.if_else(condition) as branches:
        yield from zip((True, False), branches, strict=True)
