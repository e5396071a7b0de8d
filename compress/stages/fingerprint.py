"""Hashes of settings, which name checkpoints and tell one run from another.

Settings are hashed as their differences from a table that never changes. So a hash stands for the full settings,
whatever the recipe's defaults have become, and a setting that is added later leaves earlier hashes as they were.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

_SCHEDULE = {
    "epochs": 1,
    "batch": 128,
    "optimizer": "muon",
    "matrix_rate": 2e-3,
    "rate": 6e-3,
    "decay": 0.1,
    "cooldown": 0.6,
}
_TASK = _SCHEDULE | {"epochs": 12, "match_weight": 3, "forms_from": 0.2}

# By a recipe's section: the defaults of run format 1, and for each later setting the value at which training goes as
# it did without it. Add to this, and change nothing: stored checkpoints are named by it.
ORIGIN: dict[str, dict[str, Any]] = {
    "Recipe": {"format": 1, "seed": 0, "min_precision": 0.95},
    "Data": {
        "train": [],
        "valid": [],
        "holdout": {},
        "ranking": {},
        "reserve": [],
        "repeat": {},
        "similarity": 0.7,
        "bank_similarity": None,
        "limit": None,
        "valid_limit": None,
        "samples": None,
        "max_characters": None,
        "max_words": 3000,
        "max_constants": 24,
        "mark_mentions": False,
        "credit": "",
    },
    "Augmentation": {
        "mask": 0.06,
        "names": 0.3,
        "numbers": 0.15,
        "distractor": 0.08,
        "move_question": 0.03,
        "reverse": 0.25,
        "distractors": 1,
        "stories": 0,
        "edits": 0,
    },
    "Teacher": _SCHEDULE
    | {"epochs": 0, "batch": 48, "matrix_rate": 1.5e-3, "rate": 2e-3, "decay": 0.02}
    | {"encoder": "", "match_layer": 8, "frozen_layers": 8, "rank": 64, "start": ""}
    | {"dropout": 0.05, "layer_dropout": 0, "forms_from": 0.5, "guided": 0},
    "Student": {"start": "", "width": 256, "layers": 3, "heads": 16, "feed_forward": 512}
    | {"dropout": 0.1, "baseline": True},
    "Match": _SCHEDULE | {"batch": 64, "matrix_rate": 3e-3, "cooldown": 0.2},
    "Task": _TASK,
    "Distil": _TASK
    | {"epochs": 0, "forms_from": 0, "match_weight": 1, "kd": "plain", "kd_weight": 1, "top_k": 2, "beta": 2}
    | {"sequences": True, "keep_nodes": 1, "keep_examples": 1, "ensemble": []},
    "Draft": _SCHEDULE | {"epochs": 4, "rounds": 3, "variants": 2, "matrix_rate": 3e-3, "decay": 0.02},
    "Relations": _SCHEDULE | {"epochs": 30, "batch": 32, "rate": 4e-3, "train": "", "names": "", "exclude": []},
}


def fingerprint(*parts: Any) -> str:
    """Of sections of a recipe, checkpoints and plain values."""
    plain = [changes(p) if isinstance(p, BaseModel) else p.name if isinstance(p, Path) else p for p in parts]
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def changes(section: BaseModel) -> dict[str, Any]:
    """The settings that differ from `ORIGIN`, or that it lacks. A recipe's format is none."""
    origin, found = ORIGIN.get(type(section).__name__, {}), dict[str, Any]()
    for key, value in section.model_dump().items():
        if isinstance(inner := getattr(section, key), BaseModel):
            found |= {key: own} if (own := changes(inner)) else {}
        elif key != "format" and (key not in origin or value != origin[key]):
            found[key] = value
    return found
