"""The time from one text to its answer, and where it goes."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any, cast

from penjing.runtime.banks import Row
from penjing.runtime.bundle import locate
from penjing.runtime.engines.base import Candidates, Engine
from penjing.runtime.judging.choice import Problem
from penjing.runtime.solver import Solver
from penjing.runtime.text.vocabulary import Encoded

from .accuracy import score
from .statistics import milliseconds
from .timing import interleave

_COLD_STARTS = 3
_FIRST_ANSWER = """
import json, sys
from penjing.runtime import Solver
model, options, text = json.load(sys.stdin)
Solver.load(model, **options).solve(text)
print(flush=True)
from penjing.bench.memory import peak_megabytes
print(peak_megabytes())
"""


class _Stopwatch:
    """An engine that adds up the time of its searches."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.seconds = engine, 0.0

    def search(self, problems: Sequence[Encoded], beam: int, shortcut: bool) -> list[Candidates]:
        start = time.perf_counter()
        found = self._engine.search(problems, beam, shortcut)
        self.seconds += time.perf_counter() - start
        return found


def latency(solver: Solver, rows: Sequence[Row]) -> dict[str, Any]:
    """`text` is all that Python does around the engine: reading, exact values and the result."""
    engine, problems = solver.core.engine, [solver.core.read(row.text) for row in rows]
    watch, totals, searches = _Stopwatch(engine), [0.0] * len(rows), [0.0] * len(rows)

    def solve(index: int) -> float:
        watch.seconds, start = 0.0, time.perf_counter()
        solver.solve(rows[index].text)
        totals[index], searches[index] = time.perf_counter() - start, watch.seconds
        return totals[index]

    def encode(index: int) -> float:
        problem = problems[index]
        return engine.encoder_seconds(problem.encoded) if isinstance(problem, Problem) else 0.0

    accuracy = score([solver.solve(row.text) for row in rows], rows)
    solver.core.engine = cast(Engine, watch)  # `solve` only searches
    try:
        encoders = interleave({"total": solve, "encoder": encode}, len(rows))["encoder"]
    finally:
        solver.core.engine = engine
    samples = {
        "total": totals,
        "text": [total - search for total, search in zip(totals, searches, strict=True)],
        "encoder": encoders,
        "decoder": [max(0.0, search - encoder) for search, encoder in zip(searches, encoders, strict=True)],
    }
    return {
        "latency_ms": {part: milliseconds(seconds) for part, seconds in samples.items()},
        "python_share": round(sum(samples["text"]) / sum(samples["total"]), 3),
        "accuracy": accuracy,
        "samples": samples,
    }


def footprint(model: str, options: dict[str, Any], text: str) -> dict[str, float]:
    """A fresh process from its start to its first answer, its peak memory, and the bundle's size."""
    starts, peaks = [], []
    for _ in range(_COLD_STARTS):
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-c", _FIRST_ANSWER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as child:
            assert child.stdin and child.stdout
            json.dump([model, options, text], child.stdin)
            child.stdin.close()
            child.stdout.readline()
            starts.append(time.perf_counter() - start)
            peak = child.stdout.read()
        if child.returncode:
            raise RuntimeError("the process that measures the cold start failed")
        peaks.append(float(peak))
    size = sum(path.stat().st_size for path in locate(model).iterdir() if path.is_file())
    return {
        "cold_start_s": round(sorted(starts)[_COLD_STARTS // 2], 3),
        "peak_memory_mb": max(peaks),
        "size_mb": round(size / 1e6, 3),
    }
