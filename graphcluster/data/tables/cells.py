"""A table's cells as one matrix of floats, which keeps the user's values and the empty cells."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from graphcluster.data.tables.columns import (
    CATEGORY,
    DATE,
    EPOCH,
    LATITUDE,
    NUMERIC_KINDS,
    UNSEEN,
    BadCell,
    Column,
)
from graphcluster.data.tables.numbers import EMPTY_TEXTS, as_text, column_numbers, stray_cells
from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.names import folded

_TRUTHS = {"true": "True", "TRUE": "True", "false": "False", "FALSE": "False"}
_FLAGS = {"1": "True", "1.0": "True", "0": "False", "0.0": "False"}


def encode(frame: pd.DataFrame, columns: Sequence[Column]) -> np.ndarray:
    """The frame has just these columns. Messages name a row by the frame's index."""
    dtypes = set(frame.dtypes)
    are_plain = all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes)
    if are_plain and all(c.kind in NUMERIC_KINDS and not c.empty_codes for c in columns):
        precision = np.float32 if dtypes == {np.dtype(np.float32)} else np.float64
        cells = frame.to_numpy(precision)  # often no copy
    else:
        cells = np.empty(frame.shape, order="F")
        for position, column in enumerate(columns):
            cells[:, position] = encode_column(frame.iloc[:, position], column)
    limits = np.array([90 if c.kind == LATITUDE else np.finfo(float).max for c in columns])
    sizes = np.fmax(np.fmax.reduce(cells, initial=0), -np.fmin.reduce(cells, initial=0))
    for position in np.flatnonzero(sizes > limits).tolist():
        expected = "a latitude in degrees" if limits[position] == 90 else "a finite number"
        refuse(frame.iloc[:, position], abs(cells[:, position]) > limits[position], expected)
    return cells


def spellings(cells: pd.Series, levels: Iterable[str] = ()) -> tuple[Ints, np.ndarray]:
    """Each cell's place among the sorted texts of the column, or -1 if it is empty.

    One of the `levels` is never empty, even if it is called None or NA.
    """
    try:
        codes, values = pd.factorize(cells)
    except (TypeError, NotImplementedError):  # lists and the like have no hash
        codes, values = pd.factorize(np.array(as_text(cells), object))
    values = pd.Series(values)
    if values.dtype.kind == "f" and (values % 1 == 0).all():  # an empty cell made them floats
        values = values.map(int)
    texts = pd.Series([_TRUTHS.get(text, text) for text in as_text(values)], dtype=object)
    places, found = pd.factorize(texts.mask(texts.isin(EMPTY_TEXTS.difference(levels))), sort=True)
    return np.append(places, -1)[codes], np.asarray(found, object)


def decode(column: Column, cells: Floats) -> Any:
    """A column's cells as values that `encode` would read back."""
    if column.levels:
        return pd.Categorical.from_codes(np.nan_to_num(cells, nan=-1).astype(int), column.levels)
    if column.kind == DATE:
        return np.datetime64(EPOCH, "s") + (cells * 86400).round().astype("timedelta64[s]")
    return cells


def encode_column(cells: pd.Series, column: Column, is_strict: bool = True) -> Floats:
    """Unless it `is_strict`, a cell that cannot be read counts as empty."""
    if column.levels:
        codes, texts = spellings(cells, column.levels)
        if set(column.levels) <= {"True", "False"}:
            texts = np.array([_FLAGS.get(text.lower(), text) for text in texts], object)
        places = pd.Index(column.levels, dtype=object).get_indexer(texts).astype(float)
        # Another case or spacing, or 2.0 or 02 for 2, does not make a value new.
        if (places < 0).any():
            alike = {_plain(level): place for place, level in enumerate(column.levels)}
            places[places < 0] = [alike.get(_plain(text), -1) for text in texts[places < 0]]
        places[places < 0] = UNSEEN if column.kind == CATEGORY else np.nan
        return np.append(places, np.nan)[codes]
    if column.kind == DATE:
        values = _days(cells, column.date_format)
        expected = f"a date like the others ({column.date_format or '%Y-%m-%d'})"
    elif cells.dtype.kind == "m":
        return (cells / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    else:
        values, expected = column_numbers(cells), "a number"
    if column.empty_codes:
        is_code = np.isin(values, column.empty_codes)
        cells, values = cells.mask(is_code), np.where(is_code, np.nan, values)
    if not is_strict:
        return np.where(np.isinf(values), np.nan, values)
    if (is_stray := stray_cells(cells, values)).any():
        refuse(cells, is_stray, expected)
    return values


def _plain(text: str) -> str:
    return re.sub(r"^0+(?=\d)|\.0*$|(?<=\.\d)0+$", "", folded(text))


def _days(cells: pd.Series, date_format: str | None) -> Floats:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind != "M":
        codes, texts = spellings(cells)
        moments = pd.to_datetime(texts, "coerce", format=date_format or "ISO8601", utc=True)
        return np.append(_days(pd.Series(moments), None), np.nan)[codes]
    moments = cells.dt.tz_convert(None) if cells.dt.tz else cells  # in UTC
    return (moments.to_numpy("datetime64[us]") - np.datetime64(EPOCH)) / np.timedelta64(1, "D")


def refuse(cells: pd.Series, is_wrong: np.ndarray, expected: str, remedy: str = "") -> NoReturn:
    row = int(is_wrong.argmax())
    (label,), (value,) = cells.index[[row]].tolist(), cells.iloc[[row]].tolist()
    found = f"holds {value!r:.60}, which is not {expected}"
    problem = f"row {label!r}, column {cells.name!r} "
    problem += "is empty" if pd.isna(value) is True else found
    raise ValueError(f"{problem}: {remedy}") if remedy else BadCell(problem)
