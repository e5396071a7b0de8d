import numba
import numpy as np
import pytest

from penjing.runtime.engines.compiled import cache
from penjing.runtime.engines.compiled.cache import CheckedCache


def double(number):
    return 2 * number


@pytest.fixture
def call(tmp_path, monkeypatch):
    """As a new process would. Returns the result, and whether its code came from the disk."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def fresh(number):
        dispatcher = numba.njit(double)
        dispatcher._cache = CheckedCache(double)
        return dispatcher(number), bool(dispatcher.stats.cache_hits)

    return fresh


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:200] + bytes(400) + content[600:],  # inside the machine code, so it still unpickles
        lambda content: np.random.default_rng(0).bytes(len(content)),
    ],
)
def test_a_damaged_file_is_rebuilt(call, tmp_path, damage):
    assert [call(4), call(4)] == [(8, False), (8, True)]
    (path,) = (path for path in tmp_path.rglob("*") if path.is_file())
    path.write_bytes(damage(path.read_bytes()))
    assert [call(4), call(4)] == [(8, False), (8, True)]


def test_code_for_other_types_or_from_other_sources_is_never_run(call, tmp_path, monkeypatch):
    assert [call(4), call(0.25)] == [(8, False), (0.5, False)]
    first, second = tmp_path.rglob("*.nbc")
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0])
    first.write_bytes(contents[1])
    assert [call(4), call(0.25), call(4)] == [(8, False), (0.5, False), (8, True)]
    monkeypatch.setattr(cache, "_sources", lambda: b"edited")
    assert call(4) == (8, False)
    assert len(list(tmp_path.rglob("*.nbc"))) == 2
