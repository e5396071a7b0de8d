"""The reference engine: the torch modules that training uses."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..nn.draft import Draft
from ..nn.graphs import Graph, Model
from .stepped import GRAPHS, SteppedEngine


def eager_engine(model: Model, draft: Draft | None = None, batch: int = 1) -> SteppedEngine:
    graphs, device = {name: Graph(name, model, draft) for name in GRAPHS}, model.decoder.symbols.device

    @torch.inference_mode()
    def run(name: str, inputs: Sequence[Any]) -> Sequence[Tensor]:
        return graphs[name].forward(*(torch.as_tensor(part, device=device) for part in inputs))

    return SteppedEngine(run, model.decoder.width, draft is not None, "fp32", batch)
