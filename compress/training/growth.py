"""Starting from a trained model whose words and constants the new bank extends."""

import torch
from torch import nn

from penjing.runtime.bundle import WEIGHTS, Bundle, Spec
from penjing.runtime.nn.loading import tensors
from penjing.runtime.text.vocabulary import UNKNOWN

_GROWING = ("words.weight", "symbols", "constants")


@torch.no_grad()
def grow_into(model: nn.Module, start: Bundle, spec: Spec, file: str = WEIGHTS) -> None:
    """Copy a bundle's weights. A new word starts as the unknown one, and a new constant as the mean of the others."""
    own = dict(model.named_parameters())
    if list(spec.constants[: len(start.spec.constants)]) != list(start.spec.constants):
        raise ValueError(
            f"{start.path} has other constants than this run; student.start and teacher.start must come from one run"
        )
    for name, weights in tensors(start, file).items():
        grows = name.endswith(_GROWING)
        if name not in own or own[name].shape[grows:] != weights.shape[grows:]:
            raise ValueError(f"{start.path} doesn't fit the recipe: its {name} has no match")
        own[name][: len(weights)] = weights
        if grows:
            own[name][len(weights) :] = (
                weights[UNKNOWN] if name.endswith("words.weight") else weights[-len(start.spec.constants) :].mean(0)
            )
