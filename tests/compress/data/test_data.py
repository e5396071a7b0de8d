import random
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from penjing.compress.data.alignment import ground
from penjing.compress.data.augmentation import Augmenter
from penjing.compress.data.examples import build_corpus
from penjing.compress.data.forms import equivalent_forms, solve_for
from penjing.compress.data.perturbation import perturb
from penjing.compress.data.splits import hold_out
from penjing.compress.recipe import Augmentation
from penjing.compress.stages.draft import to_slots
from penjing.runtime import parse_equation
from penjing.runtime.banks import Row
from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.banks.wording import near_duplicates
from penjing.runtime.bundle.architecture import slots_to_prefix
from penjing.runtime.expressions.grammar import build, depths
from penjing.runtime.expressions.operators import OPERATORS
from penjing.runtime.expressions.tree import Tree, walk
from penjing.runtime.text.reading import read

LEAF = len(OPERATORS)
LEAVES = [Tree(Fraction(value)) for value in (1, 101, 1009, 10007, 100003)]
PREFIXES = st.recursive(
    st.integers(LEAF, LEAF + 4).map(lambda leaf: (leaf,)),
    lambda trees: st.builds(
        lambda operator, left, right: (operator, *left, *right),
        st.sampled_from([0, 1, 2, 3, 0, 1, 2, 3, 5, 6, 7]),
        trees,
        trees,
    ),
    max_leaves=6,
)


def value(prefix, leaves=LEAVES):
    try:
        return build(prefix, LEAF, leaves).value
    except ValueError:
        return None


def corpus_of(rows):
    return build_corpus(rows, None, max_characters=None, max_words=500, max_constants=8)


@given(PREFIXES)
def test_equivalent_forms_keep_the_value(prefix):
    assume(value(prefix) is not None)
    forms = equivalent_forms(prefix, LEAF, 16)
    assert forms[0] == prefix
    assert len(set(forms)) == len(forms) <= 16
    assert {value(form) for form in forms} - {None} == {value(prefix)}


def test_forms_reach_the_usual_other_ways_of_writing():
    forms = {
        str(build(form, LEAF, LEAVES)) for form in equivalent_forms((1, LEAF + 1, 2, LEAF + 1, LEAF + 2), LEAF, 16)
    }
    assert {"101-101*1009", "101-1009*101", "101*(1-1009)", "(1-1009)*101"} <= forms


@given(PREFIXES, st.integers(1, 4))
def test_a_tree_solved_for_a_leaf_gives_that_leaf(prefix, index):
    solved, whole = solve_for(prefix, LEAF, LEAF + index), value(prefix)
    assume(solved and whole)
    assert value(solved, [Tree(whole) if i == index else leaf for i, leaf in enumerate(LEAVES)]) in (
        LEAVES[index].value,
        None,
    )


@given(PREFIXES)
def test_shallow_trees_fit_the_drafts_slots(prefix):
    assume(max(depths(prefix, LEAF)) < 4)
    assert slots_to_prefix(to_slots(prefix, LEAF)) == prefix


@pytest.mark.parametrize(
    ("text", "equation", "leaves"),
    [
        ("200的(2/5)", "200*2/5", "200 2/5"),
        ("200元打八折", "200*(8/10)", "200 4/5"),
        ("3 % of 50", "50*3*0.01", "50 3/100"),
        ("two dozen eggs and 5 more", "2*12+5", "24 5"),
        ("1800/9的商加2", "1800/9+2", "1800 9 2"),
        ("20人中有18人", "18/20*100%", "18 20"),
    ],
)
def test_equations_are_grounded_in_the_problems_quantities(text, equation, leaves):
    tree = ground(parse_equation(equation), read(text).slots)
    assert tree.value == parse_equation(equation).value
    assert [node.value for node in walk(tree) if not node.operator] == [Fraction(leaf) for leaf in leaves.split()]


def test_rows_without_a_usable_equation_have_an_answer_only():
    text = "有6排，每排7人，一共多少人"
    rows = [
        Row("", text, equation and parse_equation(equation), Fraction(42))
        for equation in ("6*7", "42", "6+7", "40+2", None)
    ]
    assert [bool(example.forms) for example in corpus_of(rows).examples] == [True, False, False, False, False]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_every_variant_keeps_its_equation_true(language):
    corpus, rng = corpus_of(sample_rows(language, 96)), random.Random(0)
    augmenter = Augmenter(corpus, Augmentation(names=1, numbers=0.5, distractor=1, move_question=0.5, mask=0))
    reversals = [other for example in corpus.examples for other in augmenter.reversals(example)]
    variants = [augmenter.vary(example, rng) for example in corpus.examples + reversals]
    assert (len(reversals) > 48) == (language == "zh")
    assert sum(len(v.slots) > len(corpus.examples[v.source].slots) for v in variants) > 10
    for variant in variants:
        leaves = [Tree(v) for v in [*corpus.constants, *(slot.value for slot in variant.slots)]]
        assert {value(form, leaves) for form in variant.forms} == {variant.answer}
        assert [corpus.vocabulary.name(variant.tokens[p]) for p in variant.positions] == [
            slot.shape for slot in variant.slots
        ]
        assert corpus.vocabulary.name(variant.tokens[-1]) == "[SEP]"
        assert len(variant.origins) == len(variant.tokens)


def test_a_reversed_problem_states_the_answer_and_asks_for_a_quantity():
    row = Row("", "小明有5个苹果，小红有3个苹果，他们一共有多少个苹果？", parse_equation("5+3"), Fraction(8))
    corpus = corpus_of([row, row])
    first = next(Augmenter(corpus, Augmentation()).reversals(corpus.examples[0]))
    assert (
        "".join(map(corpus.vocabulary.name, first.tokens))
        == "小红有[units]个苹果,他们一共有[units]个苹果,小明有多少个苹果[SEP]"
    )
    assert (
        str(build(first.forms[0], LEAF, [Tree(v) for v in [*corpus.constants, *(slot.value for slot in first.slots)]]))
        == "8-3"
    )


def test_a_split_keeps_near_duplicates_on_one_side_whatever_the_order():
    rows = sample_rows("zh", 240)
    train, valid = hold_out(rows, 0.2, [], 0.7)
    groups = near_duplicates([row.text for row in train + valid])
    assert 40 <= len(valid) <= 48
    assert min(groups[len(train) :]) >= len(train)
    assert {row.text for row in hold_out(rows[::-1], 0.2, [], 0.7)[1]} == {row.text for row in valid}
    assert not hold_out(rows, 0.2, rows, 0.7)[1]


def test_perturbed_problems_include_some_with_no_answer():
    cases = list(perturb(sample_rows("zh", 600), random.Random(0)))
    assert 10 < sum(answer is None for _, answer, _ in cases) < len(cases) / 2
