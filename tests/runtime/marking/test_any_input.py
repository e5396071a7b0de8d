import random
import re
from pathlib import Path

import pytest

from penjing.runtime import check_answer, check_working
from penjing.runtime.marking.answers import read_answer

CASES = "".join((Path(__file__).parent / name).read_text("utf-8") for name in ("answers.txt", "working.txt"))
TEXTS = re.split(r" [|¦] |\n", CASES)
PIECES = sorted({piece for text in TEXTS for piece in re.findall(r"\\?[A-Za-z]+|\d+|.", text)})
KEYS = ["36", "1.5米", "8:50", "3:7", "7余2", "够", "84人；8人", "72千米/时", 0]
VERDICTS = ("correct", "wrong_form", "wrong", "unreadable")


def generated(rng):
    """A case with a few pieces changed, pieces at random, or a long repeat."""
    kind = rng.random()
    if kind < 0.6:
        text = rng.choice(TEXTS)
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(rng.choice([PIECES, TEXTS])) + text[at + rng.randint(0, 2) :]
        return text
    if kind < 0.95:
        return "".join(rng.choices(PIECES, k=rng.randint(1, 8)))
    return (rng.choice(TEXTS)[:20] + "".join(rng.choices(PIECES, k=rng.randint(1, 3))) * 200)[:199] + rng.choice("?1=")


def test_nothing_raises_but_an_unreadable_key():
    rng = random.Random(0)
    for _ in range(1000):
        text, key = generated(rng), rng.choice(KEYS)
        assert check_answer(text, key).verdict in VERDICTS
        assert check_working([rng.choice(TEXTS), text, generated(rng)], key).verdict in VERDICTS
        try:
            assert check_answer(text, text).verdict in VERDICTS
        except ValueError as error:
            assert "the key can't be read" in str(error)


@pytest.mark.parametrize("repeated", ["²", " ", "(", "-", "米", "一", "1:", "=", " a", "/米"])
def test_a_long_repeat_ends(repeated):
    assert check_answer("1米" + repeated * 90 + "?", "1米").verdict == "unreadable"


@pytest.mark.parametrize(
    ("key", "value", "scale", "unit"),
    [
        ("15 r8", 15, 1, ""),
        ("7余2", 7, 1, ""),
        ("6（盘）……2（个）", 6, 1, "盘"),
        ("≈3.25", 3.25, 1, ""),
        ("约5", 5, 1, ""),
        ("答：一共有36个苹果。", 36, 1, "个"),
        ("12元5角", 12.5, 1, "元"),
        ("3:4", 0.75, 1, ""),
        ("4万元", 4, 10_000, "元"),
        ("9 (apples)", 9, 1, "apples"),
    ],
)
def test_a_banks_key_has_one_value(key, value, scale, unit):
    written = read_answer(key)
    assert (written.value, written.scale, written.unit) == (value, scale, unit)


@pytest.mark.parametrize("key", ["够", "1:2:3", "8:05", "84人；8人", "2+2=5", "3a"])
def test_some_keys_have_no_one_value(key):
    with pytest.raises(ValueError):
        read_answer(key)
