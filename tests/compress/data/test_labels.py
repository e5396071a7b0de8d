import random
from fractions import Fraction

import pytest

from penjing.compress.data.alignment import align
from penjing.compress.data.examples import build_corpus
from penjing.compress.data.search import TreeSearch
from penjing.compress.data.written import LACKING, story_rows, written_pools
from penjing.compress.recipe import Augmentation
from penjing.compress.stages.calibrate import Case, calibrate
from penjing.compress.stages.ranker import fit_ranker
from penjing.runtime import Solver, parse_equation
from penjing.runtime.banks import Row
from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.bundle import Bundle
from penjing.runtime.judging.choice import RANKED
from penjing.runtime.judging.confidence import UNCALIBRATED
from penjing.runtime.text.reading import read

LIMITS = {"max_characters": None, "max_words": 500, "max_constants": 8}


@pytest.mark.parametrize(
    ("text", "equation", "answer", "tree"),
    [
        ("有3吨，每袋50千克，能装多少袋？", "3*1000/50", 60, "3000/50"),
        ("每圈400米，5圈是多少千米？", "400*5/1000", 2, "400*5"),
        ("每本2元8角，5本多少元？", "(2+8/10)*5", 14, "2.8*5"),
        ("每本2元8角，5本多少元？", "28*5/10", 14, "2.8*5"),
        ("每天15个，3周多少个？", "15*3*7", 315, "15*21"),
        ("26人，每船4人，要几条船？", "26/4", 7, "ceil(26/4)"),
        ("3小时行200千米，每小时多少千米？（保留一位小数）", "200/3", "66.7", "200/3"),
        ("收入10万元，税率20%，交税多少元？", "10*20%", 2, "None"),
    ],
)
def test_an_equation_is_learned_in_the_readers_units(text, equation, answer, tree):
    assert str(align(parse_equation(equation), Fraction(answer), read(text))) == tree


def test_a_bank_with_answers_alone_is_labelled_by_search():
    rows = [Row("", row.text, None, row.answer) for row in sample_rows("zh", 12)]
    rows.append(Row("", rows[0].text, None, Fraction(987654321)))
    with pytest.raises(ValueError, match="start from a model"):
        build_corpus(rows, None, **LIMITS)
    model = Bundle.open("zh")
    corpus = build_corpus(rows, None, **LIMITS, known_constants=model.spec.constants, search=TreeSearch(model))
    assert [bool(example.forms) for example in corpus.examples] == [True] * 12 + [False]


def test_nearly_every_story_gives_its_tree_once_it_is_read():
    rows = [row for row in story_rows(600, 0) if row.equation is not LACKING]
    assert sum(align(row.equation, row.answer, read(row.text)) is None for row in rows) <= 3


def test_edits_ask_yes_or_no_and_drop_a_fact():
    row = Row("", "小明去商店，每本书8元，他买了6本，一共需要多少元？", parse_equation("8*6"), Fraction(48))
    _, ((verdict,), _), ((lacking,), _) = pools = written_pools([row], Augmentation(edits=1), 0)
    assert read(verdict.text).request.verdict and str(verdict.equation).endswith("-8*6")
    assert (lacking.equation, len(read(lacking.text).slots)) == (LACKING, 1)
    corpus = build_corpus([row], None, **LIMITS, written=pools)
    assert {form[0] for form in corpus.written[1].examples[0].forms} == {1}
    assert corpus.written[2].examples[0].forms == [(corpus.leaf,)]


def test_precision_is_measured_on_cases_that_the_weights_did_not_see():
    """Each fold has keys of its own, right or wrong. Weights fitted on the others point away from its truth."""
    rows, core = sample_rows("zh", 200), Solver.load("zh").core
    cases = [Case(row.text, row.answer + (index % 5 > 0), index) for index, row in enumerate(rows)]
    curve = calibrate(core, cases, [0.0], 0.9).curve
    _, precision, coverage = curve[20]  # the right fold is judged by weights that saw only wrong answers
    assert 0.5 < coverage < 0.85 and precision < 0.1


def test_the_ranker_learns_what_right_answers_have():
    rng, core = random.Random(0), Solver.load("zh").core
    core.calibration = UNCALIBRATED
    numbers = [(rng.randint(30, 90), rng.randint(3, 9), rng.randint(11, 29)) for _ in range(120)]
    rows = [Row("", f"有{a}个，{b}个和{c}个，是多少个？", None, Fraction(a + b + c)) for a, b, c in numbers]
    assert fit_ranker(core, rows[:20]) == UNCALIBRATED.ranker
    assert dict(zip(RANKED, fit_ranker(core, rows), strict=True))["unused"] < -0.1
