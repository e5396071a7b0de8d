"""The reference engine: the torch modules that training uses."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from ..nn.draft import Draft
from ..nn.graphs import Graph, Model
from .base import after_fork
from .stepped import GRAPHS, SteppedEngine


def eager_engine(model: Model, draft: Draft | None = None, batch: int = 1) -> SteppedEngine:
    graphs, device = {name: Graph(name, model, draft) for name in GRAPHS}, model.decoder.symbols.device

    @torch.inference_mode()
    def run(name: str, inputs: Sequence[Any]) -> Sequence[Tensor]:
        return graphs[name].forward(*(torch.as_tensor(part, device=device) for part in inputs))

    return SteppedEngine(run, model.decoder.width, draft is not None, "fp32", batch)


def use_threads(count: int) -> None:
    """OpenMP's threads can't be started again after a fork, so a process forked from one that has them gets one."""
    torch.set_num_threads(count if count > 1 and _threaded_process() == os.getpid() else 1)


@cache
def _threaded_process() -> int:
    after_fork(lambda: torch.set_num_threads(1))
    return os.getpid()
