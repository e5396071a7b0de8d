"""Starting from a trained model whose words, constants and operators the new bank extends."""

import torch
from torch import nn

from penjing.runtime.bundle import WEIGHTS, Bundle, Spec
from penjing.runtime.nn.loading import tensors
from penjing.runtime.text.vocabulary import UNKNOWN

_GATES = ("left_goal.bias", "right_goal.bias", "subtree.bias")
_KIN = {"floordiv": "/", "ceildiv": "/", "mod": "/", "gcd": "/", "lcm": "*"}  # whose operands are alike


@torch.no_grad()
def grow_into(model: nn.Module, start: Bundle, spec: Spec, file: str = WEIGHTS) -> None:
    """Copy a bundle's weights.

    A new word starts as the unknown one, and a new constant as the mean of the others. A new operator finds its
    operands as its kin does, and starts as unlikely as a power.
    """
    own, old = dict(model.named_parameters()), start.spec
    if list(spec.constants[: len(old.constants)]) != list(old.constants) or old.leaf > spec.leaf:
        raise ValueError(
            f"{start.path} has other constants or operators than this run; "
            "student.start and teacher.start must come from one run"
        )
    operators, constants = spec.operators[old.leaf :], len(spec.constants) - len(old.constants)
    for name, weights in tensors(start, file).items():
        if name.endswith("words.weight"):
            words = len(spec.vocabulary.words) - len(old.vocabulary.words)
            weights = torch.cat([weights, weights[[UNKNOWN] * words]])
        if name.endswith(("symbols", "constants")):
            weights = torch.cat([weights, weights[-len(old.constants) :].mean(0).expand(constants, -1)])
        if name.endswith(("symbols", *_GATES)):
            like = [old.operators.index(_KIN[new] if name.endswith(_GATES) else "^") for new in operators]
            weights = torch.cat([weights[: old.leaf], weights[like], weights[old.leaf :]])
        if name not in own or own[name].shape != weights.shape:
            raise ValueError(f"{start.path} doesn't fit the recipe: its {name} has no match")
        own[name].copy_(weights)
