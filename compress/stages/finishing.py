"""All that derives from a frozen student: int8 weights, the draft, relations, activation scales and confidence."""

import json
import random
from collections.abc import Sequence

import numpy as np
import safetensors.numpy
import torch

from penjing.runtime.bundle import CALIBRATION, DRAFT, RELATION_NAMES, RELATIONS, SCALES, Bundle
from penjing.runtime.bundle.quantization import quantize_weights
from penjing.runtime.engines.base import Engine
from penjing.runtime.engines.compiled.engine import CompiledEngine
from penjing.runtime.judging.confidence import UNCALIBRATED, calibration_of
from penjing.runtime.judging.relations import relation_head
from penjing.runtime.nn.loading import as_arrays, load_draft, load_student, new_draft
from penjing.runtime.nn.student import Student
from penjing.runtime.solver import Solver
from penjing.runtime.text.vocabulary import UNKNOWN, Encoded

from ..data.augmentation import Augmenter
from ..training import checkpoint
from ..training.growth import grow_into
from .calibrate import calibrate
from .context import Context
from .draft import DraftTask, recall
from .relations import Related, RelationTask
from .scales import calibrate_scales

_SCALED = 400  # training problems that set the activation scales
_RELABELLED = 1000


def master_of(student: Student, context: Context) -> Bundle:
    """fp16 weights to train on from."""
    return Bundle.create(
        context.spec, {name: array.astype(np.float16) for name, array in as_arrays(student.state_dict()).items()}
    )


def quantized(master: Bundle) -> Bundle:
    return Bundle.create(master.spec, master.int8())


def with_draft(bundle: Bundle, context: Context) -> Bundle:
    """The student has learnt its training problems by heart, so the draft also sees variants of them."""
    settings, seed = context.recipe.draft, context.recipe.seed
    if not settings.epochs:
        return bundle
    torch.manual_seed(seed)
    student, draft = (
        load_student(bundle),
        new_draft(context.spec, settings.rounds),
    )
    if (
        context.start
        and DRAFT in context.start.files
        and len(context.start.arrays(DRAFT)["mix"]) + 1 == settings.rounds
    ):
        grow_into(draft, context.start, context.spec, DRAFT)
    else:
        draft.load_state_dict(student.decoder.state_dict(), strict=False)
    path = context.path("draft", settings, context.recipe.augmentation, bundle.weights_hash)
    weights, _, progress = checkpoint.load(path) if path.exists() else ({}, {}, None)
    if progress and progress.is_finished:
        context.stages["draft"] = progress
        draft.load_state_dict({name.removeprefix("model."): weight for name, weight in weights.items()})
    else:
        rng, examples = random.Random(seed), list(context.corpus.examples)
        augmenter = Augmenter(context.corpus, context.recipe.augmentation)
        pool = examples + [
            other
            for example in examples
            if context.recipe.augmentation.reverse
            for other in augmenter.reversals(example)
        ]
        examples += [
            augmenter.vary(example, rng) for example in rng.choices(pool, k=(settings.variants - 1) * len(examples))
        ]
        context.train(DraftTask(draft, student, examples, context.workers), settings, path)
    return bundle.adding({DRAFT: safetensors.numpy.save(quantize_weights(as_arrays(draft.state_dict())))})


def with_relations(bundle: Bundle, context: Context, problems: Sequence[Related]) -> Bundle:
    problems = problems or _relabelled(context)
    if not any(any(problem.relations) for problem in problems):
        return bundle
    torch.manual_seed(context.recipe.seed)
    student, settings = load_student(bundle).to(context.workers.device), context.recipe.relations
    states = recall(student, [problem.example for problem in problems], context.workers).states
    task = RelationTask(problems, states, context.spec)
    labels = [problem.relations for problem in problems]
    context.train(task, settings, context.path("relations", settings, bundle.weights_hash, labels))
    names = json.dumps([relation._asdict() for relation in task.classes], ensure_ascii=False).encode()
    weights = safetensors.numpy.save(quantize_weights(as_arrays(task.model.state_dict())))
    return bundle.adding({RELATIONS: weights, RELATION_NAMES: names})


def _relabelled(context: Context) -> list[Related]:
    """The bank's problems, model-labelled by the head of the starting model, so that adapting keeps its relations."""
    if not (context.start and context.recipe.relations.epochs and (head := relation_head(context.start))):
        return []
    old, added = context.start.spec, len(context.spec.constants) - len(context.start.spec.constants)
    engine, first, found = CompiledEngine(context.start, 1, False), old.leaf + len(old.constants), []
    words, more = len(old.vocabulary.words), len(context.spec.vocabulary.words) - len(old.vocabulary.words)
    examples = [
        e for e in context.corpus.examples if e.forms and len(e.forms[0]) > 1 and len(e.tokens) <= old.max_tokens
    ]
    for example in examples[:: 1 + len(examples) // _RELABELLED]:
        tokens = [t if t < words else UNKNOWN if t < words + more else t - more for t in example.tokens]
        if any(old.leaf <= c < context.spec.leaf for c in example.forms[0]):
            continue
        numbered = [c if c < old.leaf else c - context.spec.leaf + old.leaf for c in example.forms[0]]
        prefix = tuple(c if c < first else first - 1 if c < first + added else c - added for c in numbered)
        problem = Encoded(tokens, example.positions)
        found.append(Related(example, head.name(engine.states(problem), prefix, problem)))
    return found


def with_scales(bundle: Bundle, context: Context) -> Bundle:
    examples = context.corpus.examples[:: max(1, len(context.corpus.examples) // _SCALED)]
    draft = load_draft(bundle) if DRAFT in bundle.files else None
    scales = calibrate_scales(load_student(bundle), draft, [Encoded(e.tokens, e.positions) for e in examples])
    return bundle.adding({SCALES: json.dumps(scales).encode()})


def with_confidence(bundle: Bundle, context: Context, engine: Engine | None = None) -> Bundle:
    """Calibrated on the default engine, unless another is given."""
    solver = Solver(bundle.spec, engine or CompiledEngine(bundle, 1, False))
    prior = calibration_of(context.start) if context.start and not bundle.spec.teacher else UNCALIBRATED
    rows = [row for rows in context.sources.valid.values() for row in rows]
    return bundle.adding(
        {CALIBRATION: calibrate(solver, rows, prior, context.recipe.min_precision, context.recipe.seed).to_json()}
    )
