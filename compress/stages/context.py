"""What every stage of a run shares: its recipe, data, folder and record of training."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from penjing.runtime.bundle import Bundle, Spec
from penjing.runtime.engines.eager import eager_engine
from penjing.runtime.expressions.operators import BASIC, OPERATORS
from penjing.runtime.files import replacing
from penjing.runtime.marking.answers import agree
from penjing.runtime.nn.backbone import load_tokenizer
from penjing.runtime.nn.graphs import Model
from penjing.runtime.solver import Solver
from penjing.runtime.text.vocabulary import SPECIAL

from ..data.examples import Corpus, build_corpus
from ..data.sources import Banks, Sources, gather_sources
from ..recipe import Recipe, Schedule
from ..training.checkpoint import Progress
from ..training.devices import Workers
from ..training.loop import Item, Objective, train
from .toy_encoder import TOY, make_toy_encoder

FORMAT = 2
log = logging.getLogger("penjing")


@dataclass
class Context:
    recipe: Recipe
    out: Path
    workers: Workers
    sources: Sources
    corpus: Corpus
    spec: Spec
    encoder: str  # the teacher's, by name or folder; empty if there is none
    start: Bundle | None  # the student to go on from
    stages: dict[str, Progress] = field(default_factory=dict)

    @classmethod
    def open(cls, recipe: Recipe, banks: Banks, out: Path, workers: Workers) -> "Context":
        sources = gather_sources(banks, recipe.data)
        start = Bundle.open(recipe.student.start) if recipe.student.start else None
        if start and start.spec.teacher:
            raise ValueError(f"student.start must be a student, and {start.path} is a teacher")
        earlier = start or (Bundle.open(recipe.teacher.start) if recipe.teacher.start else None)
        words, constants = (earlier.spec.vocabulary.words, earlier.spec.constants) if earlier else (SPECIAL, ())
        record = _resume(out, identity := _fingerprint(sources.digest(), recipe.data, recipe.teacher.encoder, words))
        if record:
            words, constants = record["words"], [Fraction(constant) for constant in record["constants"]]
        operators = tuple(record.get("operators", BASIC)) if record else OPERATORS
        workers.wait()  # all have seen the folder as it was
        encoder = recipe.teacher.encoder
        corpus = build_corpus(
            sources.rows,
            load_tokenizer(encoder).get_vocab() if encoder not in ("", TOY) else None,
            max_characters=recipe.data.max_characters or (start.spec.max_characters if start else None),
            max_words=len(words) if record else recipe.data.max_words + len(words) * bool(earlier),
            max_constants=0 if record else recipe.data.max_constants,
            known_words=words,
            known_constants=constants,
            operators=operators,
        )
        language = "zh" if corpus.is_chinese else "en"
        if earlier and earlier.spec.language != language:
            raise ValueError(f"{earlier.path} reads {earlier.spec.language!r}, and the bank is in {language!r}")
        size = start.spec.architecture if start else recipe.student.architecture
        spec = Spec(language, corpus.max_characters, corpus.constants, corpus.vocabulary, size, operators=operators)
        if workers.leads:
            with replacing(out / "work" / "run.json") as path:
                content = {
                    "format": FORMAT,
                    "data": identity,
                    "words": spec.vocabulary.words,
                    "operators": operators,
                    "constants": list(map(str, spec.constants)),
                }
                path.write_text(json.dumps(content))
            for leftover in [*out.glob(".*.partial"), *(out / "work").rglob(".*.partial")]:
                shutil.rmtree(leftover, ignore_errors=True)
            if encoder == TOY:
                make_toy_encoder(out / "encoder", spec.vocabulary)
        workers.wait()
        trees = sum(bool(example.forms) for example in corpus.examples)
        log.info(
            "%d training rows: %d within the limits, %d with a tree to learn",
            len(sources.rows),
            len(corpus.examples),
            trees,
        )
        return cls(
            recipe,
            out,
            workers,
            sources,
            corpus,
            spec,
            str((out / "encoder").resolve()) if encoder == TOY else encoder,
            start,
        )

    def path(self, stage: str, *settings: Any) -> Path:
        """A checkpoint is named after all that went into it, so a changed recipe trains only what it changes."""
        return self.out / "work" / f"{stage}-{_fingerprint(self.recipe.seed, *settings)[:10]}.safetensors"

    def train(
        self,
        objective: Objective[Item],
        schedule: Schedule,
        path: Path,
        validate: Callable[[], dict[str, float]] = dict,
    ) -> None:
        self.stages[path.stem.split("-")[0]] = train(
            objective, schedule, path, self.workers, self.recipe.seed, validate
        )

    def accuracy(self, model: Model, most: int | None = None) -> dict[str, float]:
        """Greedy answer accuracy on each validation set, to follow training by."""
        solver, figures = Solver(self.spec, eager_engine(model, batch=64), beam=1), {}
        for name, rows in self.sources.valid.items():
            with self.workers.autocast():
                solutions = solver.solve_many(row.text for row in rows[:most])
            figures[name] = sum(agree(s.answer, row.answer) for s, row in zip(solutions, rows, strict=False)) / len(
                solutions
            )
        return figures


def _resume(out: Path, identity: str) -> dict[str, Any] | None:
    path = out / "work" / "run.json"
    if not path.exists():
        if out.exists() and any(entry.name != "work" and not entry.name.startswith(".") for entry in out.iterdir()):
            raise ValueError(f"{out} holds files and no run to resume; choose an empty folder for --out")
        return None
    record: dict[str, Any] = json.loads(path.read_text())
    if record["format"] > FORMAT:
        raise ValueError(f"{path} has run format {record['format']}, and this release reads {FORMAT}; upgrade Penjing")
    if record["data"] != identity:
        raise ValueError(f"{out} holds a run on other data, data settings or starting model; choose another --out")
    return record


def _fingerprint(*parts: Any) -> str:
    """Settings at their defaults are left out, so that a release that adds one still finds its checkpoints."""
    plain = [
        p.model_dump(exclude_defaults=True) if isinstance(p, BaseModel) else p.name if isinstance(p, Path) else p
        for p in parts
    ]
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
