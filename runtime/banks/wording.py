"""What makes two problems the same but for their numbers, or nearly so."""

import hashlib
import re
import zlib
from collections.abc import Sequence

import numpy as np

from ..expressions.notation import FOLD
from ..text.quantities import HAN

SIMILAR = 0.7  # the share of their pairs of characters or words that near-duplicates have in common
_NOT_WORDING = re.compile("[^一-鿿]+")
_WORD = re.compile("[a-z]+")
_BANDS, _BAND_ROWS = 20, 4  # a pair at SIMILAR shares a band 99.6% of the time
_COMPARED = 4  # earlier members of a band's bucket


def wording(text: str) -> str:
    """A text's Chinese characters or its words; bare arithmetic stands for itself."""
    folded = text.translate(FOLD)
    if HAN.search(folded):
        return _NOT_WORDING.sub("", folded)
    return " ".join(_WORD.findall(folded)) or "".join(folded.split())


def mostly_chinese(texts: Sequence[str]) -> bool:
    """A bank's language is that of more than half its problems."""
    return 2 * sum(HAN.search(text) is not None for text in texts) > len(texts)


def wording_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(wording(text).encode(errors="replace"), digest_size=8).digest())


def near_duplicates(texts: Sequence[str], similarity: float = SIMILAR) -> list[int]:
    """For each text, the index of the first one in its group. At a similarity of 1, groups have the same wording.

    MinHash finds the pairs worth comparing, so time grows with the number of texts and not with its square.
    """
    first: dict[str, int] = {}
    groups = [first.setdefault(wording(text), index) for index, text in enumerate(texts)]

    def root(index: int) -> int:
        while groups[index] != index:
            groups[index] = groups[groups[index]]
            index = groups[index]
        return index

    if similarity < 1:
        wordings, owners = list(first), list(first.values())
        for band in _signatures(wordings).T:
            order = np.argsort(band, kind="stable")
            for gap in range(1, _COMPARED + 1):
                for at in np.flatnonzero(band[order[gap:]] == band[order[:-gap]]):
                    a, b = order[at], order[at + gap]
                    low, high = sorted((root(owners[a]), root(owners[b])))
                    if low != high and _overlap(shingles(wordings[a]), shingles(wordings[b])) >= similarity:
                        groups[high] = low
    return [root(index) for index in range(len(texts))]


def shingles(words: str) -> set[str]:
    parts = words.split() if " " in words else words
    return {" ".join(parts[index : index + 2]) for index in range(max(1, len(parts) - 1))}


def _overlap(a: set[str], b: set[str]) -> float:
    return len(a & b) / len(a | b)


def _signatures(wordings: Sequence[str]) -> np.ndarray:
    """[text, band]"""
    factors, offsets = np.random.default_rng(0).integers(
        1 << 62, size=(2, _BANDS * _BAND_ROWS), dtype=np.uint64
    ) * np.uint64(4) + np.uint64(1)
    signatures = np.empty((len(wordings), _BANDS), np.uint64)
    for row, words in zip(signatures, wordings, strict=True):
        hashes = np.array([zlib.crc32(shingle.encode(errors="replace")) for shingle in shingles(words)], np.uint64)
        row[:] = (hashes[:, None] * factors + offsets).min(0).reshape(_BANDS, _BAND_ROWS).sum(1)
    return signatures
