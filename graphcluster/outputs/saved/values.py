"""Ids, attributes and metadata as JSON. A value that JSON lacks becomes {"$": tag, "v": ...}."""

import math
import sys
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

import numpy as np

_PLAIN = {str, int, bool, type(None)}

# A type, its simpler form, and the way back.
Codec = tuple[type, Callable[[Any], Any], Callable[[Any], Any]]


def _made_of(kind: type, *attributes: str) -> Codec:
    """For a type that takes these attributes of its own as arguments."""
    return kind, lambda x: [getattr(x, name) for name in attributes], lambda v: kind(*v)


# By tag. The first type that matches is used.
_CODECS: dict[str, Codec] = {
    "float": (float, repr, float),
    "tuple": (tuple, list, tuple),
    "frozenset": (frozenset, list, frozenset),
    "set": (set, list, set),
    "dict": (Mapping, lambda x: [list(item) for item in x.items()], dict),
    "range": _made_of(range, "start", "stop", "step"),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "complex": (complex, repr, complex),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, str, Fraction),
    "uuid": (UUID, str, UUID),
    "path": (PurePath, str, Path),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": _made_of(timedelta, "days", "seconds", "microseconds"),
    "datetime64": (np.datetime64, str, np.datetime64),
    "masked": (
        np.ma.MaskedArray,
        lambda x: [np.asarray(x), np.ma.getmaskarray(x)],
        lambda v: np.ma.MaskedArray(*v),
    ),
    "array": (
        np.ndarray,
        lambda x: [x.tolist(), x.dtype.descr if x.dtype.names else x.dtype.str],
        lambda v: np.array(v[0], np.lib.format.descr_to_dtype(v[1])),
    ),
}


def _pandas_codecs() -> dict[str, Codec]:
    import pandas as pd

    return {
        "pandas.RangeIndex": (
            pd.RangeIndex,
            lambda x: [x.start, x.stop, x.step, x.name],
            lambda v: pd.RangeIndex(*v[:3], name=v[3]),
        ),
        "pandas.MultiIndex": (
            pd.MultiIndex,
            lambda x: [x.tolist(), list(x.names)],
            lambda v: pd.MultiIndex.from_tuples(v[0], names=v[1]),
        ),
        "pandas.Index": (
            pd.Index,
            lambda x: [x.tolist(), x.name, x.dtype == object],
            lambda v: pd.Index(v[0], object if v[2] else None, name=v[1], tupleize_cols=False),
        ),
        "pandas.Timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
        "pandas.Timedelta": (pd.Timedelta, str, pd.Timedelta),
        "pandas.Period": (pd.Period, lambda x: [str(x), x.freqstr], lambda v: pd.Period(*v)),
        "pandas.Interval": _made_of(pd.Interval, "left", "right", "closed"),
        "pandas.NaT": (type(pd.NaT), str, lambda _: pd.NaT),
        "pandas.NA": (type(pd.NA), str, lambda _: pd.NA),
    }


class SavedObject:
    """Stands for an object that only its own class could rebuild. It equals only itself."""

    def __init__(self, text: str, representation: str) -> None:
        self._text, self._representation = text, representation

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return self._representation


def encode(value: Any) -> Any:
    return _encode(value, _pandas_codecs() | _CODECS if "pandas" in sys.modules else _CODECS)


def _encode(value: Any, codecs: dict[str, Codec]) -> Any:
    if isinstance(value, np.floating):
        value = float(value)
    elif isinstance(value, np.generic) and not isinstance(value, np.datetime64):
        value = value.item()
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list):
        return value if _is_plain(value) else [_encode(item, codecs) for item in value]
    if isinstance(value, dict) and "$" not in value and all(type(key) is str for key in value):
        return {key: _encode(item, codecs) for key, item in value.items()}
    for tag, (kind, simplify, _) in codecs.items():
        if isinstance(value, kind):
            return {"$": tag, "v": _encode(simplify(value), codecs)}
    return {"$": "object", "v": [str(value), repr(value)]}


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return value if _is_plain(value) else [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "$" not in value:
        return {key: decode(item) for key, item in value.items()}
    tag, simple = value["$"], decode(value["v"])
    if tag == "object":
        return SavedObject(*simple)
    return (_CODECS if tag in _CODECS else _pandas_codecs())[tag][2](simple)


def _is_plain(items: list[Any]) -> bool:
    """Whether JSON takes the list as it is, which saves a call for each of many items."""
    types = set(map(type, items))
    return types <= _PLAIN or (types == {float} and math.isfinite(sum(items)))
