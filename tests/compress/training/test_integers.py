import copy

import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from penjing.compress.training.integers import IntegerLinear, use_integers
from penjing.runtime.nn.teacher import Adapted


def error(found, wanted):
    return float((found - wanted).detach().norm() / wanted.detach().norm())


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(16, 100), st.integers(16, 100), st.integers(1, 9), st.booleans())
def test_products_and_gradients_are_near_the_exact_ones(seed, inputs, outputs, length, bias):
    torch.manual_seed(seed)
    exact = nn.Linear(inputs, outputs, bias).requires_grad_(False)
    x, pull = torch.randn(3, length, inputs, requires_grad=True), 1e-6 * torch.randn(3, length, outputs)
    found, wanted = IntegerLinear(exact, torch.full([inputs], 3.0))(x), exact(x)
    assert error(found, wanted) < 0.02
    assert error(*(torch.autograd.grad(y, x, pull)[0] for y in (found, wanted))) < 0.02


def test_a_row_does_not_depend_on_its_batch_and_zeros_give_the_bias():
    torch.manual_seed(0)
    exact, x = nn.Linear(64, 32).requires_grad_(False), torch.randn(3, 64) * torch.tensor([[1.0], [1e4], [0.0]])
    layer = IntegerLinear(exact, torch.ones(64))
    assert torch.equal(layer(x)[:1], layer(x[:1]))
    assert torch.equal(layer(x)[2], exact.bias)


def test_a_diverged_run_still_shows():
    layer = IntegerLinear(nn.Linear(64, 32).requires_grad_(False), torch.ones(64))
    assert layer(torch.tensor([[float("nan"), *[1.0] * 63]])).isnan().all()


def test_a_large_column_does_not_drown_the_rest():
    torch.manual_seed(0)
    exact, x = nn.Linear(64, 32).requires_grad_(False), torch.randn(50, 64)
    x[:, 0] += 100
    exact.weight[:, 0] /= 100
    model = nn.Sequential(exact)
    use_integers(model, lambda: model(x))
    assert error(model(x), exact(x)) < 0.02


def test_only_frozen_layers_that_ran_are_replaced_and_their_weights_keep_their_names():
    torch.manual_seed(0)
    model = nn.ModuleList(
        [Adapted(nn.Linear(32, 32).requires_grad_(False), 4), nn.Linear(32, 32).requires_grad_(False)]
    )
    before, x = copy.deepcopy(model), torch.randn(2, 5, 32)
    use_integers(model, lambda: model[0](x))
    assert [name for name, module in model.named_modules() if isinstance(module, IntegerLinear)] == ["0.frozen"]
    assert list(model.state_dict()) == list(before.state_dict())
    for each in (model, before):
        each[0](x).square().sum().backward()
    assert error(model[0].up.weight.grad, before[0].up.weight.grad) < 0.02
