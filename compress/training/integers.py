"""Frozen linear layers in int8, for a CPU that has VNNI and no bf16: their products run three times as fast."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Floats = NDArray[np.float32]
_MAGNITUDE = np.int32(0x7FFFFFFF)  # floats without their sign order as integers do, and that maximum vectorises


class IntegerLinear(nn.Module):
    """Stands in for a frozen `nn.Linear`, forwards and backwards.

    Each row of the input takes its own scale, so a text's result does not depend on its batch. `reach` is the largest
    size seen in each column: a few are far above the rest, and hand half of that to the weights (SmoothQuant).
    """

    def __init__(self, frozen: nn.Linear, reach: Tensor) -> None:
        super().__init__()
        self.weight, self.bias = frozen.weight, frozen.bias  # some encoders read them directly
        balance = (self.weight.abs().amax(0).clamp(min=1e-4) / reach.clamp(min=1e-2)).sqrt()
        bias = torch.zeros(len(self.weight)) if self.bias is None else self.bias.detach()
        self._forwards = _Matrix.of(self.weight, balance, bias)
        self._backwards = _Matrix.of(self.weight.T, torch.ones_like(bias), torch.zeros_like(balance))

    def forward(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self._forwards, self._backwards)


def use_integers(model: nn.Module, sample: Callable[[], object]) -> None:
    """Replace the frozen linear layers that `sample` runs."""
    reaches: dict[nn.Module, Tensor] = {}

    def watch(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if isinstance(module, nn.Linear) and not module.weight.requires_grad:
            reaches[module] = inputs[0].flatten(0, -2).abs().amax(0)

    with torch.no_grad(), nn.modules.module.register_module_forward_pre_hook(watch):
        sample()
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear) and module in reaches:
            model.set_submodule(name, IntegerLinear(module, reaches[module]))


class _Matrix(NamedTuple):
    rows: Tensor
    scales: Tensor
    balance: Tensor  # multiplies the input's columns, and divides the matrix's
    bias: Tensor

    @classmethod
    def of(cls, weight: Tensor, balance: Tensor, bias: Tensor) -> "_Matrix":
        return cls(*_quantized(weight, 1 / balance), balance, bias)

    def times(self, x: Tensor) -> Tensor:
        rows, row_scales = _quantized(x.flatten(0, -2), self.balance)
        result = torch.empty(*x.shape[:-1], len(self.rows))
        sums = torch._int_mm(rows, self.rows.T, out=result.flatten(0, -2).view(torch.int32))
        _rescale(sums.numpy(), row_scales.numpy(), self.scales.numpy(), self.bias.numpy())
        return result


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, forwards: _Matrix, backwards: _Matrix) -> Tensor:
        context.backwards = backwards
        return forwards.times(x)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.backwards.times(gradients[0]), None, None


def _quantized(matrix: Tensor, balance: Tensor) -> tuple[Tensor, Tensor]:
    rows, scales = torch.empty(matrix.shape, dtype=torch.int8), torch.empty(len(matrix))
    _quantize(matrix.detach().contiguous().numpy(), balance.numpy(), rows.numpy(), scales.numpy())
    return rows, scales


@numba.njit
def _quantize(matrix: Floats, balance: Floats, rows: NDArray[np.int8], scales: Floats) -> None:
    values = np.empty_like(balance)
    bits, largest = values.view(np.int32), scales.view(np.int32)
    for i in range(len(matrix)):
        given, row, top = matrix[i], rows[i], np.int32(0)
        for j in range(len(values)):
            values[j] = given[j] * balance[j]
        for j in range(len(values)):
            top = max(top, np.int32(bits[j] & _MAGNITUDE))
        largest[i] = top
        scales[i] = np.maximum(scales[i], np.float32(1e-30)) / np.float32(127)
        inverse = np.float32(1) / scales[i]
        for j in range(len(values)):
            row[j] = np.int32(np.rint(values[j] * inverse))


@numba.njit
def _rescale(sums: NDArray[np.int32], row_scales: Floats, scales: Floats, bias: Floats) -> None:
    """Overwrite the integer sums with their float values."""
    values = np.empty_like(scales)
    bits = values.view(np.int32)
    for i in range(len(sums)):
        row, row_scale = sums[i], row_scales[i]
        for j in range(len(values)):
            values[j] = np.float32(row[j]) * row_scale * scales[j] + bias[j]
        for j in range(len(values)):
            row[j] = bits[j]
