import shutil
import subprocess
from functools import cache

import numba
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from llvmlite import binding, ir

from penjing.runtime.bundle.quantization import TINY, quantize_rows
from penjing.runtime.engines.compiled import kernels, lanes
from penjing.runtime.engines.compiled.products import CPU, FEATURES, KERNEL, Quantized, product_intrinsic, quantize

ARM = next(kernel for kernel in kernels.KERNELS if kernel.name == "arm-dot")


def operands(seed, rows, inputs, outputs, extreme):
    """Extreme ones are the largest that quantising can give, which saturate a careless kernel."""
    rng = np.random.default_rng(seed)
    if extreme:
        worst = [[32] * 4, [-32] * 4, [127, 1, -1, -127], [-64, 64, -64, 64], [0, 1, 0, 127]]
        quads = rng.choice(worst, (outputs, inputs // 8, 2)).reshape(outputs, -1, 2, 2, 2).swapaxes(2, 3)
        return rng.choice([-127, 127, 127], (rows, inputs)).astype(np.int8), quads.reshape(outputs, -1).astype(np.int8)
    weights = quantize_rows(rng.uniform(-1, 1, (outputs, inputs)).astype(np.float32))[0]
    return rng.integers(-127, 128, (rows, inputs)).astype(np.int8), weights


@given(arrays(np.float32, (3, 8), elements=st.floats(-1e6, 1e6, width=32)))
def test_quantised_weights_are_close_and_never_saturate_a_quad(matrix):
    weights, scales = quantize_rows(matrix)
    quads = weights.astype(int)[:, [[0, 1, 4, 5], [2, 3, 6, 7]]]
    assert max(quads.clip(min=0).sum(-1).max(), -quads.clip(max=0).sum(-1).min()) <= 128
    assert (np.abs(weights * scales[:, None] - matrix) <= 0.5001 * scales[:, None]).all()


def test_weights_that_could_saturate_are_refused():
    with pytest.raises(ValueError, match="neighbouring"):
        kernels.pack(np.full((64, 64), 33, np.int8), np.ones(64), KERNEL)


def reference(activations, weights):
    return activations.astype(np.int64) @ weights.astype(np.int64).T


@cache
def compiled(kernel):
    product = product_intrinsic(kernel)
    return numba.njit(
        lambda a, scales, rows, packed, out, add, floor: product(a, scales, rows, packed, out, add, floor)
    )


def where_supported(kernel):
    skip = pytest.mark.skipif(kernel not in kernels.supported(FEATURES, CPU), reason=f"this CPU lacks {kernel.name}")
    return pytest.param(kernel, id=kernel.name, marks=skip)


@pytest.mark.parametrize("kernel", [where_supported(kernel) for kernel in kernels.KERNELS])
@given(
    st.integers(0, 999), st.integers(0, 20), st.sampled_from([64, 256, 512]), st.sampled_from([64, 192]), st.booleans()
)
@example(0, 7, 512, 64, True)
def test_every_kernel_equals_the_integer_product(kernel, seed, rows, inputs, outputs, extreme):
    activations, weights = operands(seed, rows + 1, inputs, outputs, extreme)
    stored, wanted = (
        (activations.astype(np.int16) + kernel.zero).astype(np.int8),
        reference(activations, weights)[:rows],
    )
    row_scales, scales = np.float32(2) ** (np.arange(rows + 1) % 3), np.float32(2) ** -(np.arange(outputs) % 2)
    wanted = wanted * scales * row_scales[:rows, None]
    for add, floor, expected in [
        (False, -np.inf, wanted),
        (False, 0.0, np.maximum(wanted, 0)),
        (True, -np.inf, wanted + 4),
    ]:
        out = np.full((rows + 1, outputs + 16), 4, np.float32)
        compiled(kernel)(
            stored, row_scales.astype(np.float32), rows, kernels.pack(weights, scales, kernel), out, add, floor
        )
        assert np.array_equal(out[:rows, :outputs], expected.astype(np.float32))
        assert (out[rows] == 4).all()
        assert (out[:, outputs:] == 4).all()


def arm_module():
    module, pointer, number = ir.Module(), kernels.I8.as_pointer(), kernels.I64
    types = [pointer, number, pointer, number, pointer, number, number, pointer, number, ir.IntType(1), kernels.F32]
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), types), "product")
    builder = ir.IRBuilder(function.append_basic_block())
    kernels.emit_product(builder, ARM, kernels.Operands(*function.args))
    builder.ret_void()
    return module


DRIVER = r"""
#include <stdio.h>
#include <stdlib.h>
void product(char *, long, char *, long, char *, long, long, char *, long, _Bool, float);
static char *take(long bytes) { char *p = malloc(bytes); return fread(p, 1, bytes, stdin) == bytes ? p : 0; }
int main(int argc, char **argv) {
    long rows = atol(argv[1]), inputs = atol(argv[2]), outputs = atol(argv[3]), panel = 512 + 64 * inputs;
    char *a = take(rows * inputs), *scales = take(4 * rows), *w = take(outputs / 64 * panel);
    char *out = malloc(4 * rows * outputs);
    product(a, inputs, scales, rows, w, outputs / 64, panel, out, 4 * outputs, 0, -1e30f);
    fwrite(out, 4, rows * outputs, stdout);
}
"""


@pytest.mark.skipif(
    not all(map(shutil.which, ["qemu-aarch64", "aarch64-linux-gnu-gcc"])),
    reason="needs qemu-user and gcc-aarch64-linux-gnu",
)
def test_the_arm_kernel_equals_the_integer_product_under_emulation(tmp_path):
    module = arm_module()
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple("aarch64-linux-gnu").create_target_machine(
        features="+dotprod", reloc="pic", codemodel="small"
    )
    assert "sdot" in machine.emit_assembly(binding.parse_assembly(str(module)))
    (tmp_path / "kernel.o").write_bytes(machine.emit_object(binding.parse_assembly(str(module))))
    (tmp_path / "main.c").write_text(DRIVER)
    subprocess.run(
        ["aarch64-linux-gnu-gcc", "-static", "main.c", "kernel.o", "-o", "product"], cwd=tmp_path, check=True
    )
    for rows in range(1, 14):
        activations, weights = operands(rows, rows, 256, 128, rows % 2)
        sent = (
            activations.tobytes()
            + np.ones(rows, np.float32).tobytes()
            + kernels.pack(weights, np.ones(128), ARM).tobytes()
        )
        command = ["qemu-aarch64", "-cpu", "neoverse-n1", tmp_path / "product", str(rows), "256", "128"]
        out = subprocess.run(command, input=sent, capture_output=True, check=True).stdout
        assert np.array_equal(np.frombuffer(out, np.float32).reshape(rows, 128), reference(activations, weights))


def test_each_cpu_gets_its_fastest_kernel():
    chosen = [
        kernels.supported(features)[0].name
        for features in ("+avx2,+avx512bw,+avx512vnni", "+avx2,+avx512bw,-avx512vnni", "+avx2", "+neon,+dotprod", "")
    ]
    assert chosen == ["avx512-vnni", "avx512", "avx2", "arm-dot", "portable"]


@pytest.mark.parametrize("cpu", ["apple-m1", "apple-m2", "apple-a14"])
def test_apple_silicon_gets_the_dot_kernel_by_its_name_alone(cpu):
    assert kernels.supported("", cpu)[0] is ARM
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple("arm64-apple-darwin").create_target_machine(cpu=cpu, codemodel="small")
    assert "sdot" in machine.emit_assembly(binding.parse_assembly(str(arm_module())))
    for features, name in [("-dotprod", cpu), ("", "apple-a12"), ("", "generic")]:
        assert kernels.supported(features, name)[0].name == "portable"


@numba.njit
def _quantize(source, rows):
    quantize(source, len(source), source.shape[1], rows)


@given(st.integers(0, 999), st.sampled_from([0.0, 1e-6, 1.0, 1e6]))
def test_rows_are_quantised_as_the_reference_does(seed, size):
    source = (np.random.default_rng(seed).standard_normal((5, 64)) * size).astype(np.float32)
    rows = Quantized(np.zeros((5, 64), np.int8), np.zeros(5, np.float32))
    scales = np.maximum(np.abs(source).max(1), np.float32(TINY)) / np.float32(127)
    wanted = np.rint(source / scales[:, None])
    _quantize(source, rows)
    found = (rows.bytes.astype(np.int16) - KERNEL.zero).astype(np.int8)
    assert np.array_equal(rows.scales, scales)
    assert np.abs(found.astype(int) - wanted).max() <= 1  # a value within a rounding error of a half may go either way
    assert (found != wanted).mean() < 0.01
    assert found.min() >= -127


def test_the_exponential_is_accurate():
    powers = np.linspace(-59, 60, 1600, dtype=np.float32).reshape(-1, 16)
    out = np.zeros_like(powers)
    for row in range(len(out)):
        _exp2(powers, out, row)
    assert np.abs(out / 2.0 ** powers.astype(float) - 1).max() < 1e-6


@numba.njit
def _exp2(source, out, row):
    lanes.store(out, row, 0, lanes.exp2(lanes.load(source, row, 0)))
