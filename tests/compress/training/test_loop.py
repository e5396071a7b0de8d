import random
import resource
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
import torch

from penjing.compress.data.examples import build_corpus
from penjing.compress.recipe import Augmentation, Distil, Schedule
from penjing.compress.stages.draft import recall
from penjing.compress.training import checkpoint, loop
from penjing.compress.training.cache import cached_vectors
from penjing.compress.training.devices import Workers
from penjing.compress.training.distillation import Distiller
from penjing.compress.training.objectives import StudentTask
from penjing.runtime import parse_equation
from penjing.runtime.banks import Row
from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.bundle import Bundle
from penjing.runtime.bundle.architecture import Architecture
from penjing.runtime.expressions.grammar import build
from penjing.runtime.expressions.tree import Tree
from penjing.runtime.nn.loading import load_student
from penjing.runtime.nn.student import Student

SCHEDULE = Schedule(epochs=2, batch=16)


def make_task(rows=None, **options):
    corpus = build_corpus(rows or sample_rows("zh", 48), None, max_characters=None, max_words=500, max_constants=8)
    torch.manual_seed(0)
    student = Student(Architecture(64, 1, 4, 64), len(corpus.vocabulary.words), corpus.leaf, len(corpus.constants), 0.1)
    return StudentTask(student, corpus, Augmentation(), **options)


def test_a_run_killed_mid_epoch_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    loop.train(whole := make_task(forms_from=0.3), SCHEDULE, tmp_path / "whole", Workers(), 0)
    killed, real = make_task(forms_from=0.3), StudentTask.loss
    killed.loss = lambda items, done: real(killed, items, done) if done < 0.7 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        loop.train(killed, SCHEDULE, tmp_path / "killed", Workers(), 0)
    assert checkpoint.load(tmp_path / "killed")[2].step == 6
    loop.train(resumed := make_task(forms_from=0.3), SCHEDULE, tmp_path / "killed", Workers(), 0)
    assert all(torch.equal(weight, resumed.state_dict()[name]) for name, weight in whole.state_dict().items())
    assert whole.favourites.any()


@pytest.mark.parametrize("rows", [16, 48, 80])
def test_a_run_resumes_on_a_bank_that_is_now_read_into_other_examples(tmp_path, rows):
    stopped = make_task()
    stopped.favourites += 15  # forms that the new examples lack
    state = {"examples": torch.tensor([1, 2, 3, 4])}
    checkpoint.save(path := tmp_path / "stage", stopped.kept(), state, checkpoint.Progress(step=6, steps=8))
    corpus = replace(stopped._corpus, examples=(stopped._corpus.examples * 2)[:rows])
    resumed = StudentTask(stopped.model, corpus, Augmentation(), forms_from=0)
    progress = loop.train(resumed, SCHEDULE, path, Workers(), 0)
    assert progress.step == progress.steps == {16: 7, 48: 8, 80: 14}[rows]
    assert checkpoint.load(path)[2].is_finished and progress.history


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"matcher.bias": None}, r"matcher.bias is absent there and \[64\] here"),
        ({"matcher.bias": torch.ones(1)}, r"matcher.bias is \[1\] there and \[64\] here"),
        ({"model.more": torch.ones(2)}, r"model.more is \[2\] there and absent here"),
    ],
)
def test_a_checkpoint_of_another_model_is_refused(tmp_path, change, message):
    weights = {name: weight for name, weight in (make_task().kept() | change).items() if weight is not None}
    checkpoint.save(tmp_path / "stage", weights, {}, checkpoint.Progress())
    with pytest.raises(ValueError, match=message):
        loop.train(make_task(), SCHEDULE, tmp_path / "stage", Workers(), 0)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of mapped files")
def test_a_loaded_checkpoint_is_not_mapped(tmp_path):
    checkpoint.save(path := tmp_path / "stage", {"w": torch.ones(9)}, {"m": torch.ones(9)}, checkpoint.Progress())
    weights, state, _ = checkpoint.load(path)
    assert str(path) not in Path("/proc/self/maps").read_text()
    assert weights["w"].sum() == state["m"].sum() == 9


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path):
    checkpoint.save(path := tmp_path / "stage", {"w": torch.ones(10)}, {}, checkpoint.Progress(step=1))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(OSError, match="last checkpoint is whole"):
            checkpoint.save(path, {"w": torch.zeros(1 << 20)}, {}, checkpoint.Progress(step=2))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    weights, _, progress = checkpoint.load(path)
    assert (weights["w"].sum(), progress.step, list(tmp_path.iterdir())) == (10, 1, [path])


def test_damaged_and_newer_checkpoints_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "FORMAT", 2)
    checkpoint.save(path := tmp_path / "stage", {}, {}, checkpoint.Progress())
    monkeypatch.undo()
    with pytest.raises(ValueError, match="stage has checkpoint format 2"):
        checkpoint.load(path)
    path.write_bytes(path.read_bytes()[:20])
    with pytest.raises(ValueError, match="stage is not a whole checkpoint"):
        checkpoint.load(path)


def test_the_cache_computes_each_text_once(tmp_path):
    asked = []

    def vectors(texts):
        def compute(indices):
            asked.extend(texts[index] for index in indices)
            return [torch.full((len(texts[index]), 2), float(ord(texts[index][0]))) for index in indices]

        return [(len(v), int(v[0, 0])) for v in cached_vectors(tmp_path, texts, compute, Workers())]

    assert vectors(["ab", "c", "ab"]) == [(2, 97), (1, 99), (2, 97)]
    assert vectors(["ddd", "c"]) == [(3, 100), (1, 99)]
    assert asked == ["c", "ab", "ddd"]


def test_either_mention_of_a_value_is_a_right_target():
    task = make_task([Row("", "每排6人，共6排，另有5人，一共多少人", parse_equation("6+5"), Fraction(11))] * 2).eval()
    items = [task._item(0, task._examples[0], random.Random(0))]
    _, tokens, positions = task._batch(items)
    memory = task.model.decoder.remember(task.model.encode(tokens), tokens, positions)
    _, choices, losses, _ = task._nodes(task.model.decoder, memory, items, 0.0)
    first = task._corpus.leaf + len(task._corpus.constants)
    assert losses[1].item() == pytest.approx(-choices[1, first : first + 2].exp().sum().log().item(), abs=1e-5)
    assert losses[2].item() == pytest.approx(-choices[2, first + 2].item(), abs=1e-5)


def test_a_teacher_gives_trees_to_rows_with_an_answer_alone():
    rows, bundle = sample_rows("zh", 5), Bundle.open("zh")
    rows = [
        rows[0],
        *(Row("", row.text, None, row.answer) for row in rows[1:4]),
        Row("", rows[4].text, None, Fraction(987654)),
    ]
    words, constants = bundle.spec.vocabulary.words, bundle.spec.constants
    corpus = build_corpus(
        rows,
        None,
        max_characters=None,
        max_words=64,
        max_constants=0,
        known_words=words,
        known_constants=constants,
        operators=bundle.spec.operators,
    )
    examples = Distiller([recall(load_student(bundle), corpus.examples, Workers())], corpus, Distil()).with_sequences()
    assert [bool(example.forms) for example in examples] == [True, True, True, True, False]
    for example in examples[:4]:
        assert (
            build(
                example.forms[0], corpus.leaf, [Tree(v) for v in [*constants, *(slot.value for slot in example.slots)]]
            ).value
            == example.answer
        )
