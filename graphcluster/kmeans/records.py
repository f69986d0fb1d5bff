"""Reads named numeric attributes from dicts or objects."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def attribute_table(records: Sequence[Any], names: Sequence[str]) -> np.ndarray:
    """One row for each record and one column for each name."""
    if len(names) == 0:
        raise ValueError("by is empty; name at least one attribute")
    rows = [[_number(record, name, i) for name in names] for i, record in enumerate(records)]
    return np.array(rows).reshape(len(records), len(names))


def _number(record: Any, name: str, position: int) -> float:
    try:
        value = record[name] if isinstance(record, Mapping) else getattr(record, name)
    except (KeyError, AttributeError) as error:
        raise ValueError(f"record {position} has no attribute {name!r}") from error
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"record {position} has {name}={value!r}, which is not a finite number")
    return number
