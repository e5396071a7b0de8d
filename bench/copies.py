"""Which test problems have a near-copy in training."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from penjing.runtime.banks.wording import SIMILAR, shingles, wording

MEASURE = (
    f"One training text has at least {SIMILAR:.0%} of the pairs of adjacent characters (in English, words) that the "
    "two have between them. Digits and punctuation are left out."
)


def has_near_copy(texts: Iterable[str], training: Iterable[str]) -> list[bool]:
    """Each text is compared with every training text, exactly. A copy of a copy doesn't count."""
    known = [shingles(words) for words in set(map(wording, training))]
    owners = defaultdict[str, list[int]](list)
    for index, pairs in enumerate(known):
        for pair in pairs:
            owners[pair].append(index)
    postings, sizes = {pair: np.array(own) for pair, own in owners.items()}, np.array(list(map(len, known)))

    def is_copied(pairs: set[str]) -> bool:
        shared = np.zeros(len(known), int)
        for pair in pairs & postings.keys():
            shared[postings[pair]] += 1
        return bool((shared / (sizes + len(pairs) - shared) >= SIMILAR).any())

    return [is_copied(shingles(wording(text))) for text in texts]
