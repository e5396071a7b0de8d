"""Linear maps between a teacher's states and a student's."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_SAMPLE = 4000  # texts


def fit_projector(vectors: Sequence[Tensor], width: int) -> nn.Linear:
    """Standardise, keep the `width` principal components, and scale them to a mean variance of 1.

    The map is frozen, since one trained by the matching error alone would collapse.
    """
    sample = torch.cat(list(vectors[:: max(1, len(vectors) // _SAMPLE)])).float()
    mean, spread = sample.mean(0), sample.std(0).clamp(min=1e-6)
    sample = (sample - mean) / spread
    variances, axes = torch.linalg.eigh(sample.T @ sample / len(sample))
    kept = min(width, len(variances))
    axes = axes[:, -kept:].flip(1)
    axes = axes * axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()  # the same signs on every machine
    weight = nn.functional.pad(axes.T / spread / variances[-kept:].mean().sqrt(), (0, 0, 0, width - kept))
    projector = nn.Linear(len(mean), width).requires_grad_(False)
    projector.weight.copy_(weight)
    projector.bias.copy_(-weight @ mean)
    return projector


@torch.no_grad()
def fit_least_squares(layer: nn.Linear, inputs: Tensor, wanted: Tensor) -> None:
    """Set `layer` to the ridge regression from `inputs` to `wanted`."""
    inputs = nn.functional.pad(inputs.double(), (0, 1), value=1.0)
    ridge = torch.eye(inputs.shape[1]).to(inputs)
    solution = torch.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ wanted.to(inputs))
    layer.weight.copy_(solution[:-1].T)
    layer.bias.copy_(solution[-1])
