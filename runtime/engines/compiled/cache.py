"""Machine code kept on disk. numba runs whatever its cache holds, so each file here carries a checksum."""

import hashlib
import logging
import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import caching, serialize

from ...files import replacing

_CONSTANTS = ("bundle/architecture", "bundle/quantization", "expressions/grammar")  # that kernels compile in
_CHECKSUM = hashlib.sha256().digest_size
log = logging.getLogger("penjing")


class CheckedCache(caching.FunctionCache):
    """Beside the function's file if that is writable, else in the user's cache folder."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path), self._impl.filename_base)


class _Files:
    """A file for each signature and CPU, with no index. One that is damaged or stale is missed, and written again."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def load(self, key: Any) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM], content[_CHECKSUM:]
        return pickle.loads(code) if checksum == _checksum(key, code) else None

    def save(self, key: Any, compiled: Any) -> None:
        code = serialize.dumps(compiled)
        try:
            with replacing(self._path(key)) as fresh:
                fresh.write_bytes(_checksum(key, code) + code)
        except OSError as error:
            log.warning("the compiled kernels could not be kept: %s", error)

    def _path(self, key: Any) -> Path:
        signature_and_cpu = repr(key[:2]).encode()
        return self._folder / f"{self._name}.{hashlib.sha256(signature_and_cpu).hexdigest()[:16]}.nbc"


def _checksum(key: Any, code: bytes) -> bytes:
    return hashlib.sha256(_sources() + repr((key, numba.__version__, llvmlite.__version__)).encode() + code).digest()


@cache
def _sources() -> bytes:
    """numba's key covers only the entry's own code, but the rest comes from this whole folder and its constants."""
    here = Path(__file__).parent
    paths = [*sorted(here.glob("*.py")), *(here.parent.parent / f"{name}.py" for name in _CONSTANTS)]
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).digest()
