"""No text may take more than linear time. The inputs are so long that a quadratic pattern would take minutes."""

import json
import random
import subprocess
import sys

import pytest

LENGTH = 100_000
NUMBERS = "1 0 1. 1, ,111 1/ 0/ (1 ( ) % ² ½ - = ^ ? x m 1m a"
WORDS = "一 一、 二和 十 百 万 零 三百 1万 1万2千 第一 第一、 一点 一年 分之 又 半 多 20多 比3米多 几十 负1 米 壹 兩"
MARKUP = r"< <a <b> <sup> <!-- <style> <u> & &amp; &#1 * ** *1 _ _1 ` [ ![ ]( $ $1 \ { } {1+ ^{ \frac \frac{ \text{"
FRAGMENTS = [
    *f"{NUMBERS} {WORDS} {MARKUP}".split(),
    *[
        "(5分)",
        "(本题",
        "[3",
        " ",
        "\n",
        "\u200b",
        "1 ",
        "111 ",
        "one ",
        "hundred ",
        "one hundred and ",
        "a b=",
        "how ",
    ],
]
OPENINGS = ["", "1", "1米", "有1/", "tom has 1", "<p ", "$", "3. ", "**"]
ENDINGS = ["", "?", "月份", "%", "米，多少米？", " and how many?"]
# A subprocess can be stopped, where a pattern can't. It names each text first, and the line where it stuck.
PROGRAM = """
import faulthandler, json, sys
from penjing.runtime import check_answer, find_quantities, parse_equation
from penjing.runtime.text.reading import read

def refusing(call):
    def run(text):
        for length in (200, 10_000, len(text)):  # the limits on length must not hide a slow pattern
            try:
                call(text[: length - 20] + text[-20:])
            except ValueError:
                pass
    return run

call = {
    "find_quantities": find_quantities,
    "read": read,
    "parse_equation": refusing(parse_equation),
    "check_answer": refusing(lambda text: check_answer(text, "1")),
}[sys.argv[1]]
for opening, fragment, count, ending in json.load(sys.stdin):
    print(ascii((opening, fragment, ending)), flush=True)
    faulthandler.dump_traceback_later(20, exit=True)  # linear time is under a second
    call(opening + fragment * count + ending)
"""


def repeats(seed, share):
    rng = random.Random(seed)
    fragments = FRAGMENTS + ["".join(rng.sample(FRAGMENTS, 2)) for _ in range(20)]
    for fragment in rng.sample(fragments, round(share * len(fragments))):
        yield rng.choice(OPENINGS), fragment, LENGTH // len(fragment), rng.choice(ENDINGS)


@pytest.mark.parametrize(
    ("call", "share"), [("find_quantities", 0.25), ("read", 0.08), ("parse_equation", 1), ("check_answer", 1)]
)
def test_long_repeats_take_linear_time(call, share):
    texts = [("1米", "²", 40, "?"), ("", "½", LENGTH, "?"), *repeats(call, share)]
    done = subprocess.run([sys.executable, "-c", PROGRAM, call], input=json.dumps(texts).encode(), capture_output=True)
    assert done.returncode == 0, (done.stdout.splitlines()[-1:], done.stderr.decode())
    assert len(done.stdout.splitlines()) == len(texts)
