"""JSON that any parser reads."""

import json
import math
from typing import Any


def finite(value: Any) -> Any:
    """The same figures, with None for NaN and infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def strict_json(value: Any, **layout: Any) -> str:
    return json.dumps(finite(value), ensure_ascii=False, allow_nan=False, **layout) + "\n"
