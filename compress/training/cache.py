"""A teacher's vectors for each training text, computed once and kept on disk."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from tqdm import tqdm

from penjing.runtime.files import replacing

from .devices import Workers

_SHARD = 1024
_BATCH = 32


def cached_vectors(
    folder: Path,
    texts: Sequence[Sequence[str]],
    compute: Callable[[list[int]], Sequence[Tensor]],
    workers: Workers,
) -> list[Tensor]:
    """One fp16 matrix for each tokenised text. `compute` gets the indices of those that the folder lacks.

    Entries are keyed by their tokens, so a killed run or a grown bank computes only what is new.
    """
    keys = [int.from_bytes(hashlib.blake2b("\0".join(t).encode(), digest_size=7).digest()) for t in texts]
    stored = _read(folder)
    missing = sorted({key: i for i, key in enumerate(keys) if key not in stored}.values(), key=lambda i: len(texts[i]))
    workers.wait()  # all have listed the same shards before any writes one
    shards = [missing[start : start + _SHARD] for start in range(0, len(missing), _SHARD)]
    for shard in tqdm(workers.share(shards), f"caching {folder.name}", disable=not shards or not workers.leads):
        with torch.inference_mode():
            parts = [v for start in range(0, len(shard), _BATCH) for v in compute(shard[start : start + _BATCH])]
        tensors = {
            "keys": torch.tensor([keys[index] for index in shard]),
            "lengths": torch.tensor([len(part) for part in parts]),
            "vectors": torch.cat(parts).half().cpu(),
        }
        with replacing(folder / f"{keys[shard[0]]:014x}.safetensors") as path:
            save_file(tensors, path)
    workers.wait()
    stored = _read(folder) if missing else stored
    return [stored[key] for key in keys]


def gather(vectors: Sequence[Tensor], length: int) -> Tensor:
    """[batch, length, width], padded with zeros."""
    batch = np.zeros((len(vectors), length, vectors[0].shape[1]), np.float16)
    for row, vector in zip(batch, vectors, strict=True):
        row[: len(vector)] = vector.numpy()
    return torch.from_numpy(batch)


def _read(folder: Path) -> dict[int, Tensor]:
    stored: dict[int, Tensor] = {}
    for path in sorted(folder.glob("*.safetensors")):
        shard = load_file(path)
        stored.update(zip(shard["keys"].tolist(), shard["vectors"].split(shard["lengths"].tolist()), strict=True))
    return stored
