"""Writes that leave the old content whole if they are killed or the disk fills."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path beside `target`. The file or folder written there takes its place when the block ends."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".{target.name}.", suffix=".partial", dir=target.parent))
    try:
        fresh = staging / "new"
        yield fresh
        for path in fresh.rglob("*") if fresh.is_dir() else [fresh]:
            if path.is_file():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
        if target.is_dir() or (fresh.is_dir() and os.path.lexists(target)):  # a folder takes two steps
            target.rename(staging / "old")
        fresh.replace(target)
    finally:
        if not os.path.lexists(target) and os.path.lexists(staging / "old"):
            (staging / "old").rename(target)
        shutil.rmtree(staging, ignore_errors=True)


def cache_folder() -> Path:
    """Where things that can be made again are kept."""
    return platformdirs.user_cache_path("penjing")
