"""The arithmetic of distillation. Distributions are log-probabilities, [node, candidate]; p is the teacher's."""

import torch
from torch import Tensor

_NO_MASS = -80.0  # a log-probability that counts as none


def plain_kd(teacher: Tensor, student: Tensor) -> Tensor:
    """KL(p, q) for each node."""
    return (teacher.exp() * (teacher - student)).sum(1)


def tail_aware_kd(teacher: Tensor, student: Tensor, trees: Tensor, top_k: int, beta: float | Tensor) -> Tensor:
    """TAD: KL1 + (β / ā) a KL2 for each node, where ā is the mean of a over the node's tree.

    KL1 compares the teacher's top K with the rest taken as one lump, of mass a. KL2 compares the two tails, each
    renormalised. Where the top K are all there is, there is no tail.
    """
    top = torch.zeros_like(teacher, dtype=torch.bool).scatter(
        1, teacher.topk(min(top_k, teacher.shape[1])).indices, True
    )
    log_a, log_b = (side.masked_fill(top, 2 * _NO_MASS).logsumexp(1, keepdim=True) for side in (teacher, student))
    a = torch.where(log_a > _NO_MASS, log_a.exp(), 0.0)[:, 0]
    head = (teacher.exp() * (teacher - student) * top).sum(1) + a * (log_a - log_b)[:, 0]
    tail_p, tail_q = (teacher - log_a).masked_fill(top, 2 * _NO_MASS), (student - log_b).masked_fill(top, 2 * _NO_MASS)
    return head + beta * a / tree_means(a, trees).clamp(min=1e-12) * plain_kd(tail_p, tail_q)


def tree_means(values: Tensor, trees: Tensor) -> Tensor:
    """For each node, the mean of its tree's values."""
    return (values.new_zeros(int(trees.max()) + 1).index_add(0, trees, values) / trees.bincount().clamp(min=1))[trees]


def rho_weights(losses: Tensor, reference: Tensor, keep: float) -> Tensor:
    """Rho-1: the share `keep` of the nodes with the most excess loss over a reference model. Their mean weight is 1."""
    count = max(1, round(keep * len(losses)))
    return torch.zeros_like(losses).index_fill(0, (losses - reference).topk(count).indices, len(losses) / count)


def select_examples(teacher: Tensor, small: Tensor, keep: float) -> list[int]:
    """MiniPLM: the share `keep` of the examples whose log-likelihood is highest for the teacher over a small model."""
    return sorted((teacher - small).topk(max(1, round(keep * len(teacher)))).indices.tolist())


def average(members: list[Tensor]) -> Tensor:
    """An ensemble's distribution: the mean of its members' probabilities."""
    return torch.stack(members).logsumexp(0) - torch.tensor(float(len(members))).log()
