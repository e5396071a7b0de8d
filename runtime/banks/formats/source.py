"""A text file's lines."""

import re
from collections.abc import Iterator
from pathlib import Path

_SAMPLE_BYTES = 1 << 20
_FENCE = re.compile(r"```[a-z]*\s*")  # around a bank that was pasted from Markdown
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


class Source:
    """Each iteration reads the file from its start."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self._encoding = encoding or _encoding_of(_sample(path))
        try:
            "a".encode(self._encoding)
        except LookupError as error:
            raise ValueError(str(error)) from None

    def __iter__(self) -> Iterator[str]:
        with self.path.open(encoding=self._encoding, errors="replace", newline="") as file:
            yield from ("\n" if _FENCE.fullmatch(line) else line.removeprefix("\ufeff") for line in file)


def _sample(path: Path) -> bytes:
    """It ends at an even offset after a space or a mark, which is between characters in each of the encodings."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    ends = range(_SAMPLE_BYTES, 0, -2) if len(sample) == _SAMPLE_BYTES else ()
    return sample[: next((end for end in ends if sample[end - 1] < ord("0")), None)]


def _encoding_of(sample: bytes) -> str:
    import charset_normalizer

    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0)
    # Ranked by language alone, sums with × in UTF-8 pass for GB18030.
    best = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if best is None:
        raise ValueError(
            "this is not a text file in UTF-8, UTF-16, GB18030 or Windows-1252; name its encoding with --encoding"
        )
    return best.encoding
