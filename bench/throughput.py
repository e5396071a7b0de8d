"""Problems a second through `solve_many`, by batch size and threads, and on a GPU the device's own time."""

import time
from collections.abc import Sequence
from itertools import cycle, islice
from statistics import median
from typing import Any

from penjing.runtime.banks import Row
from penjing.runtime.solver import Solver

from .accuracy import right_answers
from .statistics import proportion

BATCHES = (1, 8, 64, 256)
_PASSES = 3


def throughput(solver: Solver, rows: Sequence[Row], batches: Sequence[int] = BATCHES) -> list[dict[str, Any]]:
    """The median of several passes over the rows, after one that warms up every shape."""
    results = []
    for batch in batches:
        texts = list(islice(cycle(row.text for row in rows), -(-len(rows) // batch) * batch))
        walls, devices = [], []
        for _ in range(1 + _PASSES):
            device, start = getattr(solver.core.engine, "device_seconds", 0.0), time.perf_counter()
            solutions = [
                s for first in range(0, len(texts), batch) for s in solver.solve_many(texts[first : first + batch])
            ]
            walls.append(time.perf_counter() - start)
            devices.append(getattr(solver.core.engine, "device_seconds", 0.0) - device)
        wall, device = median(walls[1:]), median(devices[1:])
        result = {
            "batch": batch,
            "problems_per_s": round(len(texts) / wall),
            "batch_ms": round(1000 * wall * batch / len(texts), 3),
        }
        if device:
            result |= {
                "device_problems_per_s": round(len(texts) / device),
                "device_batch_ms": round(1000 * device * batch / len(texts), 3),
            }
        results.append(result | {"accuracy": proportion(right_answers(solutions[: len(rows)], rows))["value"]})
    return results
