"""Where training runs: one process or many (torchrun, Accelerate), on CPUs or GPUs."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

T = TypeVar("T")
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Workers:
    """The processes of a run. They share the output folder, and only the leader writes results to it."""

    rank: int = 0
    count: int = 1
    device: torch.device = _CPU

    @classmethod
    def join(cls) -> "Workers":
        on_gpu = torch.cuda.is_available()
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if on_gpu else _CPU
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            return cls(device=device)
        if on_gpu:
            torch.cuda.set_device(device)
        if not distributed.is_initialized():
            distributed.init_process_group("nccl" if on_gpu else "gloo", timeout=timedelta(hours=6))
        return cls(distributed.get_rank(), distributed.get_world_size(), device)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.count]

    def wait(self) -> None:
        if self.count > 1:
            distributed.barrier()

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor with its sum over all workers."""
        if self.count > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    @property
    def has_bf16(self) -> bool:
        """In hardware: emulated, it is slower than fp32."""
        return (
            torch.cuda.is_bf16_supported(False) if self.device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
        )

    @property
    def prefers_int8(self) -> bool:
        return self.device.type == "cpu" and not self.has_bf16 and torch.cpu._is_vnni_supported()

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.has_bf16)
