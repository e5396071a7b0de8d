"""Percentiles and intervals."""

import math
from collections.abc import Sequence

import numpy as np

_Z = 1.96


def milliseconds(seconds: Sequence[float]) -> dict[str, float]:
    figures = [*np.percentile(seconds, [50, 95, 99]), np.mean(seconds)]
    return {
        name: round(1000 * float(value), 4) for name, value in zip(("p50", "p95", "p99", "mean"), figures, strict=True)
    }


def proportion(hits: Sequence[bool]) -> dict[str, float]:
    """A share with Wilson's 95% interval."""
    count = max(1, len(hits))
    share, pull = sum(hits) / count, _Z**2 / count
    middle, margin = (
        (share + pull / 2) / (1 + pull),
        _Z * math.sqrt(share * (1 - share) / count + pull / 4 / count) / (1 + pull),
    )
    return {
        "value": round(share, 4),
        "low": round(max(0.0, middle - margin), 4),
        "high": round(min(1.0, middle + margin), 4),
    }


def paired_difference(first: Sequence[bool], second: Sequence[bool]) -> dict[str, float]:
    """The first's accuracy less the second's on the same problems, with a bootstrap 95% interval."""
    differences = np.array(first, int) - np.array(second, int)
    draws = np.random.default_rng(0).multinomial(len(first), [np.mean(differences == d) for d in (-1, 0, 1)], 10_000)
    low, high = np.percentile((draws[:, 2] - draws[:, 0]) / len(first), [2.5, 97.5])
    return {"value": round(float(differences.mean()), 4), "low": round(float(low), 4), "high": round(float(high), 4)}
