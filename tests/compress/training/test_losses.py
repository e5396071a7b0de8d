import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from penjing.compress.recipe import Schedule
from penjing.compress.training import losses
from penjing.compress.training.optimizers import Optimizers
from penjing.compress.training.projector import fit_projector
from penjing.runtime.bundle.architecture import MASKED

P, Q = torch.tensor([[0.5, 0.3, 0.15, 0.05]]).log(), torch.tensor([[0.25, 0.25, 0.1, 0.4]]).log()
ONE_TREE = torch.tensor([0])


def test_plain_kd_is_the_kl_divergence():
    wanted = 0.5 * math.log(2) + 0.3 * math.log(1.2) + 0.15 * math.log(1.5) + 0.05 * math.log(1 / 8)
    assert losses.plain_kd(P, Q).item() == pytest.approx(wanted, abs=1e-6)


def test_tail_aware_kd_by_hand():
    head = 0.5 * math.log(2) + 0.3 * math.log(1.2) + 0.2 * math.log(0.2 / 0.5)
    tail = 0.75 * math.log(0.75 / 0.2) + 0.25 * math.log(0.25 / 0.8)
    assert losses.tail_aware_kd(P, Q, ONE_TREE, 2, 2.0).item() == pytest.approx(head + 2 * tail, abs=1e-5)


@given(st.integers(0, 999), st.integers(1, 4))
def test_tail_aware_kd_is_plain_kd_when_beta_is_the_mean_tail_mass(seed, top_k):
    teacher, student = torch.randn(2, 5, 7, generator=torch.Generator().manual_seed(seed)).log_softmax(-1)
    trees = torch.tensor([0, 1, 0, 1, 1])
    beta = losses.tree_means(1 - teacher.exp().topk(top_k).values.sum(1), trees)
    assert torch.allclose(
        losses.tail_aware_kd(teacher, student, trees, top_k, beta), losses.plain_kd(teacher, student), atol=1e-5
    )


@pytest.mark.parametrize("top_k", [4, 6, 20])
def test_without_a_tail_tail_aware_kd_is_plain_and_its_gradient_finite(top_k):
    teacher, student = (torch.nn.functional.pad(side, (0, 2), value=MASKED) for side in (P, Q))
    loss = losses.tail_aware_kd(teacher, student.requires_grad_(), ONE_TREE, top_k, 2.0)
    loss.backward()
    assert loss.item() == pytest.approx(losses.plain_kd(P, Q).item(), abs=1e-6)
    assert student.grad.isfinite().all()


def test_rho_keeps_the_nodes_with_most_excess_loss():
    assert losses.rho_weights(torch.tensor([3.0, 2, 1, 0.5]), torch.tensor([3.0, 0, 1, 0]), 0.5).tolist() == [
        0,
        2,
        0,
        2,
    ]


def test_miniplm_keeps_the_examples_that_the_teacher_gains_most_on():
    assert losses.select_examples(torch.tensor([-0.1, -0.2, -5, -1]), torch.tensor([-0.1, -3, -5, -2]), 0.5) == [1, 3]


def test_an_ensemble_averages_probabilities():
    assert torch.allclose(losses.average([P, Q]).exp(), torch.tensor([[0.375, 0.275, 0.125, 0.225]]))


def test_the_projector_keeps_the_principal_components_at_unit_variance():
    generator = torch.Generator().manual_seed(0)
    hidden = torch.randn(500, 3, generator=generator)
    vectors = hidden @ torch.randn(3, 12, generator=generator) + 7
    projected = fit_projector([vectors], 3)(vectors)
    assert projected.var(0).mean().item() == pytest.approx(1, abs=0.01)
    assert torch.allclose(
        projected @ torch.linalg.lstsq(projected, hidden - hidden.mean(0)).solution, hidden - hidden.mean(0), atol=1e-3
    )


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_first_updates_have_each_optimizers_form(optimizer):
    """AdamW moves every weight by the rate. Muon's update is nearly orthogonal, at 0.2 of that size."""
    torch.manual_seed(0)
    layer = torch.nn.Linear(128, 32, bias=False)
    before, layer.weight.grad = layer.weight.detach().clone(), torch.randn(32, 128) * torch.linspace(1, 4, 32)[:, None]
    Optimizers(layer, Schedule(optimizer=optimizer, matrix_rate=0.01, decay=0.0)).step(0, 1)
    update = (before - layer.weight.detach()) / 0.01
    if optimizer == "adamw":
        assert (update.abs() - 1).abs().median() < 1e-3
    else:
        values = torch.linalg.svdvals(update) / (0.2 * 128**0.5)
        assert 0.6 < values.min() <= values.max() < 1.3
