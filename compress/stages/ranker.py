"""Fitting the ranker: a softmax over each problem's answers, on their probability, exact values and units."""

from collections.abc import Sequence

import torch

from penjing.runtime.banks import Row
from penjing.runtime.judging.choice import RANKED, Problem, rank_answers
from penjing.runtime.judging.core import Core
from penjing.runtime.marking.answers import agree

_BEAM = 16  # wider than a solver's, to show more wrong trees
_RIDGE = 1.0
_LEAST = 100  # problems with a right answer and a wrong one


def fit_ranker(core: Core, rows: Sequence[Row]) -> Sequence[float]:
    """The rows must be new to the model, or the ranker learns that its first tree is always right.

    With too few of them, the weights stay those of the core's own calibration.
    """
    read = [(problem, row) for row in rows if isinstance(problem := core.read(row.text), Problem)]
    found = core.engine.search([problem.encoded for problem, _ in read], _BEAM, False) if read else []
    lists = []
    for (problem, row), candidates in zip(read, found, strict=True):
        answers = [answer for answer in rank_answers(candidates, problem) if answer.fault != "missing_fact"]
        right = [agree(answer.tree.value, row.answer) for answer in answers]
        if any(right) and not all(right):
            lists.append(torch.tensor([(hit, *answer.features()) for hit, answer in zip(right, answers, strict=True)]))
    prior = core.calibration.ranker
    if len(lists) < _LEAST:
        return prior
    table = torch.nn.utils.rnn.pad_sequence(lists, batch_first=True, padding_value=-1).double()
    labels, features = table[..., 0], table[..., 1:]
    start = torch.tensor([*prior, *[0.0] * (len(RANKED) - len(prior))]).double()
    weights = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        scores = (features @ weights).masked_fill(labels < 0, -1e9)
        total = (scores.logsumexp(1) - scores.masked_fill(labels < 1, -1e9).logsumexp(1)).sum()
        (total := total + _RIDGE * (weights - start).square().sum() / 2).backward()
        return total

    optimizer.step(loss)
    return [round(weight, 5) for weight in weights.tolist()]
