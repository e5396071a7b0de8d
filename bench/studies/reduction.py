"""Is a linear map to the student's width enough?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.manifold import MDS, TSNE, Isomap, LocallyLinearEmbedding
from torch import Tensor

from .lab import Figures, Lab, Table

_GAP_TOKENS, _FITTED_TOKENS, _NEIGHBOURS = 512, 2000, 10
METHOD = (
    "The teacher's token vectors are reduced to the student's width and frozen. The learned map is trained through "
    f"the task, and PCA, LLE and Isomap are fitted on {_FITTED_TOKENS:,} training tokens. Gaps compare "
    f"{_GAP_TOKENS} of those before and after: the distance gap is the stress of their pairwise distances at the best "
    f"scale, and the neighbour gap is the share of each one's {_NEIGHBOURS} nearest that it loses. MDS and t-SNE place "
    "only the points that they were fitted on. They can't map new text, so they have no task figures."
)


def run(lab: Lab) -> Table:
    width, seed = lab.context.recipe.student.width, lab.context.recipe.seed
    fitted = lab.tokens(lab.vectors, max(_FITTED_TOKENS, 2 * width), seed)
    sample = fitted[: max(_GAP_TOKENS, 2 * width)]
    if width >= min(fitted.shape):
        raise ValueError(f"student.width must be below the teacher's width and the bank's tokens, {min(fitted.shape)}")
    probe = lab.probe("teacher", lab.vectors)
    projector = probe.projector.cpu().requires_grad_(False)
    learned = [projector(own.float()).half() for own in lab.vectors]
    table = {"learned linear map": gaps(sample, projector(sample))}
    table["learned linear map"] |= lab.solves(probe.to(lab.context.workers.device)) | lab.relates("learned", learned)
    for name, method in {
        "PCA": PCA(width, random_state=seed),
        "LLE": LocallyLinearEmbedding(n_neighbors=30, n_components=width, eigen_solver="dense"),
        "Isomap": Isomap(n_neighbors=30, n_components=width, eigen_solver="dense"),
    }.items():
        placed = torch.from_numpy(method.fit_transform(fitted.numpy()))
        table[name] = gaps(sample, placed[: len(sample)]) | lab.tasks(name, _mapped(method, placed, lab.vectors))
    for name, method in {
        "MDS": MDS(width, n_init=1, init="classical_mds", max_iter=100, random_state=seed),
        "t-SNE": TSNE(width, method="exact", max_iter=300, random_state=seed),
    }.items():
        table[name] = gaps(sample, torch.from_numpy(method.fit_transform(sample.numpy())))
    return table


def gaps(original: Tensor, reduced: Tensor) -> Figures:
    """Both are 0 for a map that only turns, moves and scales."""
    before, after = (torch.cdist(points.double(), points.double()) for points in (original, reduced))
    fit = (before * after).sum() / (before.norm() * after.norm())
    near = [d.fill_diagonal_(torch.inf).topk(_NEIGHBOURS, largest=False).indices for d in (before, after)]
    kept = (near[0][:, :, None] == near[1][:, None]).any(-1).double().mean()
    return {
        "Distance gap, %": 100 * float((1 - fit**2).clamp(min=0).sqrt()),
        "Neighbour gap, %": 100 * float(1 - kept),
    }


def _mapped(method: Any, placed: Tensor, vectors: Sequence[Tensor]) -> Sequence[Tensor]:
    """At a mean variance of 1, as every head's input is."""
    rows = np.concatenate([method.transform(part.float().numpy()) for part in torch.cat(list(vectors)).split(4096)])
    return ((torch.from_numpy(rows) - placed.mean(0)) / placed.std()).half().split([len(own) for own in vectors])
