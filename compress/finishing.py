"""All that derives from a frozen student: int8 weights, the draft, relations, activation scales and confidence."""

import json
import random
from collections.abc import Sequence

import numpy as np
import safetensors.numpy
import torch

from penjing.runtime.bundle import CALIBRATION, DRAFT, RELATION_NAMES, RELATIONS, SCALES, Bundle
from penjing.runtime.compiled.engine import CompiledEngine
from penjing.runtime.confidence import UNCALIBRATED, calibration_of
from penjing.runtime.engines import Engine
from penjing.runtime.grammar import LEAF
from penjing.runtime.nn.draft import Draft
from penjing.runtime.nn.loading import as_arrays, load_draft, load_student
from penjing.runtime.nn.student import Student
from penjing.runtime.quantization import quantize_weights
from penjing.runtime.relations import relation_head
from penjing.runtime.solver import Solver
from penjing.runtime.text.vocabulary import UNKNOWN, Encoded

from . import checkpoint
from .calibration import calibrate
from .data.augmentation import Augmenter
from .drafting import DraftTask, recall
from .growth import grow_into
from .relating import Related, RelationTask
from .scales import calibrate_scales
from .workshop import Workshop

_SCALED = 400  # training problems that set the activation scales
_RELABELLED = 1000


def master_of(student: Student, shop: Workshop) -> Bundle:
    """fp16 weights to train on from."""
    return Bundle.create(
        shop.spec, {name: array.astype(np.float16) for name, array in as_arrays(student.state_dict()).items()}
    )


def quantized(master: Bundle) -> Bundle:
    return Bundle.create(master.spec, master.int8())


def with_draft(bundle: Bundle, shop: Workshop) -> Bundle:
    """The student has learnt its training problems by heart, so the draft also sees variants of them."""
    settings, seed = shop.recipe.draft, shop.recipe.seed
    if not settings.epochs:
        return bundle
    torch.manual_seed(seed)
    student, draft = (
        load_student(bundle),
        Draft(shop.spec.architecture.width, len(shop.spec.constants), settings.rounds),
    )
    if shop.start and DRAFT in shop.start.files and len(shop.start.arrays(DRAFT)["mix"]) + 1 == settings.rounds:
        grow_into(draft, shop.start, shop.spec, DRAFT)
    else:
        draft.load_state_dict(student.decoder.state_dict(), strict=False)
    path = shop.path("draft", settings, shop.recipe.augmentation, bundle.weights_hash)
    weights, _, progress = checkpoint.load(path) if path.exists() else ({}, {}, None)
    if progress and progress.is_finished:
        shop.stages["draft"] = progress
        draft.load_state_dict({name.removeprefix("model."): weight for name, weight in weights.items()})
    else:
        rng, examples = random.Random(seed), list(shop.corpus.examples)
        augmenter = Augmenter(shop.corpus, shop.recipe.augmentation)
        pool = examples + [
            other for example in examples if shop.recipe.augmentation.reverse for other in augmenter.reversals(example)
        ]
        examples += [
            augmenter.vary(example, rng) for example in rng.choices(pool, k=(settings.variants - 1) * len(examples))
        ]
        shop.train(DraftTask(draft, student, examples, shop.workers), settings, path)
    return bundle.adding({DRAFT: safetensors.numpy.save(quantize_weights(as_arrays(draft.state_dict())))})


def with_relations(bundle: Bundle, shop: Workshop, problems: Sequence[Related]) -> Bundle:
    problems = problems or _relabelled(shop)
    if not any(any(problem.relations) for problem in problems):
        return bundle
    torch.manual_seed(shop.recipe.seed)
    student, settings = load_student(bundle).to(shop.workers.device), shop.recipe.relations
    states = recall(student, [problem.example for problem in problems], shop.workers).states
    task = RelationTask(problems, states, len(shop.spec.constants))
    labels = [problem.relations for problem in problems]
    shop.train(task, settings, shop.path("relations", settings, bundle.weights_hash, labels))
    names = json.dumps([relation._asdict() for relation in task.classes], ensure_ascii=False).encode()
    weights = safetensors.numpy.save(quantize_weights(as_arrays(task.model.state_dict())))
    return bundle.adding({RELATIONS: weights, RELATION_NAMES: names})


def _relabelled(shop: Workshop) -> list[Related]:
    """The bank's problems, model-labelled by the head of the starting model, so that adapting keeps its relations."""
    if not (shop.start and shop.recipe.relations.epochs and (head := relation_head(shop.start))):
        return []
    old, added = shop.start.spec, len(shop.spec.constants) - len(shop.start.spec.constants)
    engine, first, found = CompiledEngine(shop.start, 1, False), LEAF + len(old.constants), []
    words, more = len(old.vocabulary.words), len(shop.spec.vocabulary.words) - len(old.vocabulary.words)
    examples = [e for e in shop.corpus.examples if e.forms and len(e.forms[0]) > 1 and len(e.tokens) <= old.max_tokens]
    for example in examples[:: 1 + len(examples) // _RELABELLED]:
        tokens = [t if t < words else UNKNOWN if t < words + more else t - more for t in example.tokens]
        prefix = tuple(c if c < first else first - 1 if c < first + added else c - added for c in example.forms[0])
        problem = Encoded(tokens, example.positions)
        found.append(Related(example, head.name(engine.states(problem), prefix, problem)))
    return found


def with_scales(bundle: Bundle, shop: Workshop) -> Bundle:
    examples = shop.corpus.examples[:: max(1, len(shop.corpus.examples) // _SCALED)]
    draft = load_draft(bundle) if DRAFT in bundle.files else None
    scales = calibrate_scales(load_student(bundle), draft, [Encoded(e.tokens, e.positions) for e in examples])
    return bundle.adding({SCALES: json.dumps(scales).encode()})


def with_confidence(bundle: Bundle, shop: Workshop, engine: Engine | None = None) -> Bundle:
    """Calibrated on the default engine, unless another is given."""
    solver = Solver(bundle.spec, engine or CompiledEngine(bundle, 1, False))
    prior = calibration_of(shop.start) if shop.start and not bundle.spec.teacher else UNCALIBRATED
    rows = [row for rows in shop.sources.valid.values() for row in rows]
    return bundle.adding(
        {CALIBRATION: calibrate(solver, rows, prior, shop.recipe.min_precision, shop.recipe.seed).to_json()}
    )
