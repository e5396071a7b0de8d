"""The model-written stories are repeatable, well formed and true to their equations."""

import re
from collections import Counter
from random import Random

import pytest

from penjing.compress.data.stories import Story, write_stories
from penjing.compress.data.stories.formulas import compile_formula
from penjing.compress.data.stories.templates import load_library
from penjing.compress.data.stories.writing import write_story

CONSTANTS = {"1", "2", "3", "4", "5", "7", "8", "10", "12", "24", "30", "31", "60", "100", "180", "3.14"}
KINDS = {"remainder", "whole", "divisors", "clock", "enough", "ratio", "reading", "geometry", "number", "unanswerable"}
NUMBER = re.compile(r"\d+(?:\.\d+)?%?")
CLOCK = re.compile(r"(第二天|次日)?(凌晨|早上|上午|中午|下午|晚上)?(\d+)(?:[:：](\d\d)|[时点](?:(\d+)分)?)")


@pytest.fixture(scope="module")
def stories() -> list[Story]:
    return write_stories(4000, seed=1)


def clock_values(text: str) -> set[str]:
    values = set()
    for day, period, hour, after_colon, after_word in CLOCK.findall(text):
        hours = int(hour) + 24 * bool(day) + 12 * (period in ("下午", "晚上"))
        minutes = int(after_colon or after_word or 0)
        values |= {str(hours * 60 + minutes)} | (set() if minutes else {str(hours)})
    return values


def test_a_seed_fixes_the_stories() -> None:
    assert write_stories(200, seed=3) == write_stories(200, seed=3) != write_stories(200, seed=4)


def test_held_out_templates_are_apart_and_both_sides_have_every_kind(stories: list[Story]) -> None:
    held = write_stories(1000, held_out=True)
    assert not {story.template for story in held} & {story.template for story in stories}
    assert {story.kind for story in held} == {story.kind for story in stories} == KINDS


def test_every_template_prints_the_leaves_of_its_equations() -> None:
    rng = Random(0)
    for template in load_library().templates:
        for _ in range(5 * len(template.questions)):
            text, equation, *_ = story = write_story(template, rng)
            assert equation and not re.search(r"[A-Za-z\[\]|<>]", text), story
            known = CONSTANTS | set(NUMBER.findall(text)) | clock_values(text)
            assert set(NUMBER.findall(equation)) <= known, story


def test_answers_are_positive_except_for_about_half_of_yes_or_no(stories: list[Story]) -> None:
    signs: Counter[bool] = Counter()
    for story in stories:
        if story.equation:
            answer = compile_formula(re.sub(r"(\d+)%", r"(\1/100)", story.equation))({}, Random(0))
            if story.kind == "enough":
                signs[answer > 0] += 1
            else:
                assert answer > 0, story
    assert 0.4 < signs[True] / signs.total() < 0.6


def test_unanswerable_stories_keep_a_number_and_have_no_equation(stories: list[Story]) -> None:
    for story in stories:
        assert (story.equation is None) == (story.kind == "unanswerable")
        assert NUMBER.search(story.text), story
