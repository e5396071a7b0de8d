"""The one training loop. A method is an objective: what to put in a batch, and its loss."""

import math
import random
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from ..recipe import Schedule
from . import checkpoint
from .checkpoint import Progress
from .devices import Workers
from .optimizers import Optimizers

Item = TypeVar("Item")
SAVE_EVERY_S = 60.0
_EXAMPLES = "examples"  # beside the optimizer's state: checksums of the first epoch's batches


class Objective(nn.Module, Generic[Item]):
    """Its trained parameters and persistent buffers are what a checkpoint holds.

    A buffer of the objective itself, and not of a module in it, holds a note on each example. Notes can be made again.
    """

    def epoch(self, rng: random.Random) -> Sequence[Item]:
        """One epoch's items, as many each time."""
        raise NotImplementedError

    def length(self, item: Item) -> int:
        raise NotImplementedError

    def loss(self, items: Sequence[Item], done: float) -> Tensor:
        """`done` is the share of the steps already taken."""
        raise NotImplementedError

    def kept(self) -> dict[str, Tensor]:
        frozen = {name for name, weight in self.named_parameters() if not weight.requires_grad}
        return {name: tensor for name, tensor in self.state_dict().items() if name not in frozen}

    def notes(self) -> dict[str, Tensor]:
        kept = self.kept()
        return {name: buffer for name, buffer in self.named_buffers(recurse=False) if name in kept}


def train(
    objective: Objective[Item],
    schedule: Schedule,
    path: Path,
    workers: Workers,
    seed: int,
    validate: Callable[[], dict[str, float]] = dict,
) -> Progress:
    """Train to the end of the schedule, from the checkpoint at `path` if there is one.

    All that is random is seeded by epoch or step, so a resumed run takes the steps that the killed one would have.
    """
    objective.to(workers.device)
    optimizers, progress = Optimizers(objective, schedule, workers.has_bf16), Progress()
    state, notes = dict[str, Tensor](), objective.notes()
    if path.exists():
        weights, state, progress = checkpoint.load(path)
        own, stored = ({k: t for k, t in side.items() if k not in notes} for side in (objective.kept(), weights))
        checkpoint.restore(own, stored, path)
        optimizers.restore(state)
        if progress.is_finished:
            return progress
    batches = _batches(objective, schedule.batch, seed, epoch := 0)
    # Another release may read the same bank into other examples. Then notes start anew, and steps are recounted.
    examples = torch.tensor([zlib.crc32(repr(batch).encode(errors="replace")) for batch in batches if notes])
    if state.get(_EXAMPLES, torch.tensor([-1])).tolist() == examples.tolist():
        for name in (name for name in notes if name in weights and notes[name].shape == weights[name].shape):
            notes[name].copy_(weights[name])
    progress.steps = max(math.ceil(schedule.epochs * len(batches)), progress.step + 1 if progress.step else 0)
    bar = tqdm(
        desc=path.stem.split("-")[0],
        total=progress.steps,
        initial=progress.step,
        disable=not workers.leads,
        mininterval=5,
    )
    losses, saved = [], time.monotonic()
    while progress.step < progress.steps:
        if epoch != progress.step // len(batches):
            batches = _batches(objective, schedule.batch, seed, epoch := progress.step // len(batches))
        torch.manual_seed(hash((seed, progress.step, workers.rank)))
        batch = batches[progress.step % len(batches)]
        losses.append(_step(objective.train(), batch, progress.step / progress.steps, optimizers, workers))
        optimizers.step(progress.step, progress.steps)
        progress.step += 1
        bar.update()
        if ends_epoch := progress.step % len(batches) == 0 or progress.step == progress.steps:
            objective.eval()
            figures = {"loss": sum(losses) / len(losses), **(validate() if workers.leads else {})}
            progress.history.append({"epoch": progress.step / len(batches), **figures})
            bar.set_postfix(figures)
            losses = []
        if workers.leads and (ends_epoch or time.monotonic() - saved > SAVE_EVERY_S):
            progress.seconds += time.monotonic() - saved
            saved = time.monotonic()
            checkpoint.save(path, objective.kept(), optimizers.state() | {_EXAMPLES: examples}, progress)
    bar.close()
    workers.wait()
    return progress


def _step(
    objective: Objective[Item], batch: Sequence[Item], done: float, optimizers: Optimizers, workers: Workers
) -> float:
    """Leave the whole batch's gradient in every worker's weights."""
    loss = torch.zeros((), device=workers.device)
    if own := workers.share(batch):
        with workers.autocast():
            loss = objective.loss(own, done) * (len(own) / len(batch))
        if loss.requires_grad:
            loss.backward()
    total = loss.detach().float()
    if workers.count > 1:
        for weight in optimizers.weights:
            weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
        workers.add_up([total, *(weight.grad for weight in optimizers.weights if weight.grad is not None)])
    if not total.isfinite():
        raise ValueError("the loss is no longer finite; lower the recipe's rates")
    return float(total)


def _batches(objective: Objective[Item], size: int, seed: int, epoch: int) -> list[list[Item]]:
    """Items of like length together, in a random order."""
    rng = random.Random(f"{seed}/{epoch}")
    items = sorted(objective.epoch(rng), key=lambda item: (objective.length(item), rng.random()))
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    rng.shuffle(batches)
    return batches
