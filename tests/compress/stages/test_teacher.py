import random

import pytest
import torch

from penjing.compress.data.sources import Banks
from penjing.compress.recipe import read_recipe
from penjing.compress.stages.context import Context
from penjing.compress.stages.teacher import TeacherTrainer
from penjing.compress.training.devices import Workers
from penjing.compress.training.objectives import GuidedTeacherTask, TeacherTask
from penjing.compress.training.projector import fit_least_squares
from penjing.runtime.banks import Columns
from penjing.runtime.bundle import Bundle
from penjing.runtime.nn.batch import padded
from penjing.runtime.nn.loading import load_student, new_teacher
from penjing.runtime.text.vocabulary import PAD


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    return Context.open(read_recipe("tiny"), Banks(None, [], Columns(), None), tmp_path_factory.mktemp("t"), Workers())


@pytest.fixture(scope="module")
def tasks(tiny_run, context):
    """An untrained teacher's task, guided for half of its steps, and the same with no guide."""
    torch.manual_seed(0)
    parts = (new_teacher(Bundle.open(tiny_run / "teacher").spec, 0.0), context.corpus, None, 1.0, ())
    return GuidedTeacherTask(*parts, load_student(Bundle.open(tiny_run / "master")), 0.5), TeacherTask(*parts)


def test_least_squares_finds_a_linear_map():
    torch.manual_seed(0)
    wanted, found, inputs = torch.nn.Linear(5, 3), torch.nn.Linear(5, 3), torch.randn(4000, 5)
    fit_least_squares(found, inputs, wanted(inputs))
    assert torch.allclose(found.weight, wanted.weight, atol=1e-3)
    assert torch.allclose(found.bias, wanted.bias, atol=1e-3)


@torch.no_grad()
def test_a_guided_teacher_starts_near_its_student_and_the_guidance_fades(tasks):
    guided, plain = tasks
    items = plain.epoch(random.Random(0))[:64]
    before = plain.loss(items, 0.0)
    guided.take_over()
    assert plain.loss(items, 0.0) < before / 2
    full, *later = (float(guided.loss(items, done) - plain.loss(items, done)) for done in (0.0, 0.25, 0.5, 0.9))
    assert full > 0.001
    assert later == pytest.approx([full / 2, 0, 0], abs=1e-5)


def test_a_checkpoint_leaves_out_the_guide(tasks):
    guided, plain = tasks
    assert set(guided.kept()) == set(plain.kept())


@torch.no_grad()
def test_a_teacher_trains_on_reversed_problems_with_their_own_cached_states(tiny_run, context, monkeypatch):
    trained = []
    monkeypatch.setattr(context, "train", lambda task, *_: trained.append(task))
    TeacherTrainer(context).tune(Bundle.open(tiny_run / "master"))
    task = trained[0].eval()
    originals = sum(bool(example.forms) for example in context.corpus.examples)
    items = task.epoch(random.Random(0))
    assert originals < len(items) <= round(1.25 * originals)
    tokens = padded([item.example.tokens for item in items[-16:]], PAD, torch.device("cpu"))
    with context.workers.autocast():
        cached = task.model.encode(tokens, task._cached([item.example for item in items[-16:]], tokens))
        fresh = task.model.encode(tokens)
    assert torch.allclose(cached[tokens != PAD], fresh[tokens != PAD], atol=0.1)


@torch.no_grad()
@pytest.mark.parametrize("rate", [0.0, 0.2])
def test_layer_dropout_acts_only_in_training(tiny_run, context, rate):
    teacher = new_teacher(Bundle.open(tiny_run / "teacher").spec, 0.0, rate)
    tokens = torch.tensor([context.corpus.examples[0].tokens])
    settled = teacher.eval().encode(tokens)
    assert torch.equal(teacher.train().encode(tokens), settled) == (not rate)
    assert torch.equal(teacher.eval().encode(tokens), settled)
