import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penjing.compress.data.augmentation import Augmenter
from penjing.compress.data.examples import build_corpus
from penjing.compress.recipe import Augmentation
from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.text.mentions import MARKERS
from penjing.runtime.text.reading import read
from penjing.runtime.text.vocabulary import SPECIAL, Vocabulary

SHOWN = {"[FIRST]": "▲", "[OTHER]": "△", "[SEP]": ""}


def marked(text):
    reading = read(text)
    vocabulary = Vocabulary([*SPECIAL, *MARKERS, *sorted(set(reading.text))])
    tokens, positions = vocabulary.encode(reading)
    assert [vocabulary.name(tokens[position]) for position in positions] == [slot.shape for slot in reading.slots]
    return "".join("#" if i in positions else SHOWN.get(n := vocabulary.name(t), n) for i, t in enumerate(tokens))


@pytest.mark.parametrize(
    "wanted",
    [
        "小丽有#张,小丽比▲小华多#张.小华有多少张",
        "▲小丽有#张,▲小丽比小华多#张.小丽有多少张",
        "△男生#人,▲女生#人,女生比男生多多少人",
        "五年级#人,▲六年级#人,六年级有多少人",
        "有#只鹅,▲鸭是鹅的#倍.鸭有多少只",
    ],
)
def test_what_the_question_names_is_marked_in_the_story(wanted):
    assert marked(wanted.replace("▲", "").replace("△", "").replace("#", "12")) == wanted


@given(st.text("小明红有多少几个比的5,.?", max_size=60))
def test_markers_are_all_that_is_added(text):
    assert marked(text).replace("▲", "").replace("△", "") == read(text).text


def test_a_varied_problem_is_marked_for_its_own_question():
    rows, rng = sample_rows("zh", 48), random.Random(0)
    corpus = build_corpus(rows, None, max_characters=None, max_words=500, max_constants=8, mark_mentions=True)
    mentions, augmenter = corpus.vocabulary.mentions, Augmenter(corpus, Augmentation(mask=0, names=1, distractor=1))
    for example in [new for old in corpus.examples for new in (augmenter.vary(old, rng), *augmenter.reversals(old))]:
        plain = [token for token in example.tokens if token not in mentions.markers]
        for place, marker in reversed(mentions.places(plain)):
            plain.insert(place, marker)
        assert plain == example.tokens
