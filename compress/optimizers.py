"""Muon for the matrices of linear layers and AdamW for the rest, or AdamW for all."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from .recipe import Schedule

_WARMUP_STEPS = 60


class Optimizers:
    def __init__(self, model: nn.Module, schedule: Schedule) -> None:
        self._schedule = schedule
        self._names = {weight: name for name, weight in model.named_parameters() if weight.requires_grad}
        linear = {module.weight for module in model.modules() if isinstance(module, nn.Linear)}
        matrices = [weight for weight in self._names if weight in linear]
        rest = [weight for weight in self._names if weight not in linear]
        rate, decay = schedule.matrix_rate, schedule.decay
        self._all: list[torch.optim.Optimizer] = [
            torch.optim.Muon(matrices, rate, decay, ns_steps=4, adjust_lr_fn="match_rms_adamw")
            if schedule.optimizer == "muon"
            else torch.optim.AdamW(matrices, rate, (0.9, 0.98), weight_decay=decay, fused=True),
            torch.optim.AdamW(rest, schedule.rate, (0.9, 0.98), weight_decay=0.0, fused=True),
        ]
        self.weights = list(self._names)

    def step(self, index: int, total: int) -> None:
        """The rate warms up, stays, and falls to zero over the last `cooldown` of the steps."""
        warm = (index + 1) / min(_WARMUP_STEPS, 1 + total // 10)
        factor = min(1.0, warm, (total - index) / max(1.0, self._schedule.cooldown * total))
        nn.utils.clip_grad_norm_(self.weights, 1.0)
        for optimizer, rate in zip(self._all, (self._schedule.matrix_rate, self._schedule.rate), strict=True):
            optimizer.param_groups[0]["lr"] = rate * factor
            optimizer.step()
            optimizer.zero_grad()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{self._names[weight]}:{key}": value
            for optimizer in self._all
            for weight, state in optimizer.state.items()
            for key, value in state.items()
        }

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        for optimizer in self._all:
            for weight in optimizer.param_groups[0]["params"]:
                prefix = self._names[weight] + ":"
                for key in (key for key in tensors if key.startswith(prefix)):
                    optimizer.state[weight][key.removeprefix(prefix)] = tensors[key].to(weight.device, copy=True)
