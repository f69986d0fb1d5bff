"""What each column is. Only plain evidence, in its name or its values, leaves one out."""

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable
from pandas.tseries.api import guess_datetime_format

from graphcluster.data.tables.cells import (
    are_whole,
    as_text,
    column_numbers,
    holds_numbers,
    is_missing,
    is_number,
    is_numeric,
    is_zero_padded,
    spellings,
)
from graphcluster.data.tables.columns import (
    AMBIGUOUS_DATE,
    CATEGORY,
    DATE,
    EMBED_TEXTS,
    EMPTY,
    ID,
    IGNORED,
    LABEL,
    LATITUDE,
    LIST,
    LONGITUDE,
    NUMBER,
    NUMERIC_KINDS,
    ORDERED,
    TEXT,
    Column,
    used,
    with_given_weights,
)
from graphcluster.data.tables.frames import first_filled
from graphcluster.data.tables.sample import Tally
from graphcluster.support.arrays import Floats
from graphcluster.support.text import listing, words

_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "pk", "sku", "isbn", "ean", "ssn", "rownames"}
_ID_NAMES = {"#", "unnamed 0", "level 0"}
_ID_IF_DISTINCT = re.compile(r"index|idx|row|no|nr|num|number|key|ref|serial|#|.{3,}(?<!pa)id")
_LABEL_NAMES = {"class", "label", "labels", "target", "cluster", "subcluster"}
_CODE_NAMES = {"category", "group"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "plz", "fips", "phone"}
_DATE_WORDS = {"date", "datetime", "timestamp"}
_MEASURE_WORDS = {
    *("age", "income", "salary", "price", "cost", "amount", "revenue", "sales", "value", "spend"),
    *("population", "count", "total", "score", "points", "size", "area", "weight", "height"),
    *("x", "y", "z", "easting", "northing", "year"),
}
_LATITUDES, _LONGITUDES = {"lat", "latitude"}, {"lon", "lng", "long", "longitude"}
_DATE_LIKE = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2}|[A-Za-z]{3,9} \d{1,2},? \d{4}")
_LONGEST_SCALE, _LONGEST_MIXED_SCALE = 12, 100
# What surveys and instruments write for "refused", "unknown" and "no reading".
_CODES = (77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999, 999999, 9999999)
_EMPTY_CODES = frozenset([*_CODES, *(-code for code in (7, 8, 9, *_CODES))])
_FEWEST_ROWS_WITH_CODES = 30
_SHORTEST_RUN = 8  # fewer whole numbers are consecutive by chance


def schema(
    frame: pd.DataFrame,
    metric: str,
    standardize: Any,
    column_weights: Any = None,
    counts: Floats | None = None,
    n_rows: int | None = None,
    left_out: dict[str, str] | None = None,
) -> list[Column]:
    """With no scaling, or the caller's own, every column is a number, as in an array."""
    if (standardize is False or isinstance(standardize, tuple)) and metric != "haversine":
        reasons = left_out or {}
        columns = [Column(name, reasons.get(name, NUMBER), name not in reasons) for name in frame]
        return with_given_weights(columns, column_weights)
    columns = recognise(frame, counts, (), n_rows, left_out)
    return for_metric(with_given_weights(columns, column_weights), metric)


def recognise(
    frame: pd.DataFrame,
    counts: Floats | None = None,
    chosen: Collection[object] = (),
    n_rows: int | None = None,
    left_out: Mapping[Any, str] | None = None,
) -> list[Column]:
    """The schema of a table: the kind of each column, and whether it is clustered.

    If some are `chosen`, just those are used, even if they look like ids or labels. Those that are
    `left_out` come with the reason. Each row stands for `counts` rows, in a table of `n_rows`.
    """
    columns, left_out = [], left_out or {}
    names = [name for name in frame.columns if name not in left_out]
    for name, cells in frame.items():
        if name in left_out:
            columns.append(Column(name, left_out[name], is_used=False))
            continue
        column = _typed(name, cells, counts)
        has_numbers = column.kind == NUMBER and cells.dtype.kind != "m"
        values, reason = column_numbers(cells) if has_numbers else np.empty(0), None
        if name not in chosen and (chosen or len(names) > 1):
            reason = _reason_to_leave_out(column, cells, values, names, n_rows or len(frame))
            reason = reason or (IGNORED if chosen and column.is_used else None)
        if reason:
            column = Column(name, reason, is_used=False)
        elif has_numbers:
            column = replace(column, empty_codes=_empty_codes(name, values, counts))
        columns.append(column)
    for position, column in enumerate(columns) if used(columns) else ():
        if column.kind == TEXT and column.name in chosen:  # beside others, it is a category
            columns[position] = replace(column, kind=CATEGORY, is_used=True)
    return _with_places([c if c.is_used else Column(c.name, c.kind, False) for c in columns], frame)


def is_number_column(cells: pd.Series) -> bool:
    """Whether most cells are numbers, unless words are among a few values that repeat.

    Those are grades or bands, such as 9 to 12 and "other", or playing cards.
    """
    if not holds_numbers(cells):
        return False
    if is_numeric(cells) or cells.iloc[:1000].nunique() > _LONGEST_MIXED_SCALE:
        return True
    codes, texts = spellings(cells)
    is_word = np.array([not (is_number(text) or is_missing(text)) for text in texts])
    if not is_word.any() or len(texts) > min(len(cells) / 2, _LONGEST_MIXED_SCALE):
        return True
    n_recurring = int(np.sum(np.bincount(codes + 1)[1:][is_word] > 1))
    n_scales = max(n_recurring, are_whole(column_numbers(pd.Series(texts))))
    return bool((~is_word).sum() > _LONGEST_SCALE * n_scales)


def for_metric(columns: list[Column], metric: str, numbers_only: bool = False) -> list[Column]:
    """Directions and places on the globe are made of numbers alone, which count as they are."""
    kinds: Collection[str] = NUMERIC_KINDS
    if metric == "haversine" and [column.kind for column in used(columns)].count(LATITUDE) == 1:
        kinds = (LATITUDE, LONGITUDE)
    if numbers_only := numbers_only or metric in ("cosine", "haversine"):
        columns = [Column(c.name, c.kind, c.is_used and c.kind in kinds) for c in columns]
    if not used(columns):
        raise nothing_to_cluster(columns, "of numbers " * numbers_only)
    return columns


def nothing_to_cluster(columns: list[Column], wanted: str) -> ValueError:
    found = listing(f"{column.name} ({column.kind})" for column in columns)
    remedy = "add columns of numbers, categories or dates"
    if any(column.kind in (TEXT, LIST) for column in columns):
        remedy = f"{EMBED_TEXTS}; turn geometries into columns of latitude and longitude"
    return ValueError(f"there is no column {wanted}to cluster, only {found}: {remedy}")


def _is_measure(name: object) -> bool:
    """Whether the name says that its numbers are measured, however much they look like ids."""
    return bool(_MEASURE_WORDS.intersection(words(str(name))[-1:]))


def _empty_codes(name: object, values: Floats, counts: Floats | None) -> tuple[float, ...]:
    """Codes such as 99 or -999, in a minority of the rows and far from the scale of the rest."""
    if _EMPTY_CODES.isdisjoint([np.fmin.reduce(values).item(), np.fmax.reduce(values).item()]):
        return ()
    scale, rows = Tally.of(values, np.ones(len(values)) if counts is None else counts)
    is_code = np.isin(scale, list(_EMPTY_CODES))
    codes, scale = scale[is_code], scale[~is_code & (rows > 0)]
    if len(scale) < 2 or rows.sum() < _FEWEST_ROWS_WITH_CODES:
        return ()
    span = scale[-1] - scale[0]
    is_far = (codes - scale[-1] > 3 * span) | (scale[0] - codes > span + 2)
    if len(scale) <= _LONGEST_SCALE:  # answers are consecutive, and prices such as 5, 10, 99 not
        is_far &= (np.diff(scale) == 1).all() and not _is_measure(name)
    return tuple(codes[is_far].tolist()) if rows[is_code][is_far].sum() < rows.sum() / 3 else ()


def _typed(name: object, cells: pd.Series, counts: Floats | None) -> Column:
    """The column as its type and its values show it to be."""
    type_code, declared = cells.dtype.kind, list[str]()
    if type_code == "c":
        raise ValueError(f"column {name!r} must hold real numbers, got {cells.dtype}")
    if pd.isna(cells.array[:100]).all() and cells.isna().all():
        return Column(name, EMPTY, is_used=False)
    if is_declared := isinstance(cells.dtype, pd.CategoricalDtype):
        declared = list(dict.fromkeys(filter(None, as_text(cells.cat.categories))))
        if cells.cat.ordered:
            return Column(name, ORDERED, levels=tuple(declared))
    if type_code == "M" or isinstance(cells.dtype, pd.PeriodDtype):
        return Column(name, DATE)
    if type_code in "OV" and not is_hashable(first_filled(cells)):
        return Column(name, LIST, is_used=False)
    is_named_date = is_numeric(cells) and _DATE_WORDS.intersection(words(str(name)))
    if is_named_date and cells.dropna().between(10_000_101, 29_991_231).all():
        return Column(name, DATE, date_format="%Y%m%d")
    if type_code in "iufm" or is_number_column(cells):
        return Column(name, NUMBER)
    codes, texts = spellings(cells, declared)
    if not len(texts):
        return Column(name, EMPTY, is_used=False)
    if not is_declared and (formats := _date_formats(texts)):
        is_plain = len(formats) == 1
        return Column(name, DATE if is_plain else AMBIGUOUS_DATE, is_plain, date_format=formats[0])
    rows = np.bincount(codes + 1, counts, len(texts) + 1)[1:]
    levels = tuple(texts[np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]])
    # Names, notes and keys: most rows have a value of their own.
    repeats = np.bincount(codes + 1)[1:] if counts is None else rows
    is_text = np.count_nonzero((repeats > 0) & (repeats <= 1)) > repeats.sum() / 2
    return Column(name, TEXT if is_text else CATEGORY, not is_text, levels)


def _date_formats(texts: np.ndarray) -> list[str]:
    """The format that reads the most texts, if at least half; then any rival that differs."""
    texts = texts[:: 1 + len(texts) // 2000]
    if not _DATE_LIKE.match(example := texts[len(texts) // 2]):
        return []
    formats = ["ISO8601"]
    if not re.match(r"\d{4}-", example):
        with warnings.catch_warnings(action="ignore"):
            examples = texts[:: 1 + len(texts) // 10]
            guesses = {guess_datetime_format(e, first) for e in examples for first in (False, True)}
        # No country writes the day second after a year, or with dots after a month.
        formats = sorted(f for f in guesses if f and not re.match(r"%Y.%d|%m\.%d", f))
    readings = {f: pd.to_datetime(texts, "coerce", format=f, utc=True) for f in formats}
    best = max(formats, key=lambda f: readings[f].notna().sum(), default=None)
    if best is None or readings[best].notna().mean() < 0.5:
        return []
    as_good = (f for f in formats if readings[f].notna().sum() == readings[best].notna().sum())
    return [best, *(f for f in as_good if not readings[f].equals(readings[best]))]


def _reason_to_leave_out(
    column: Column, cells: pd.Series, values: Floats, names: list[Any], n_rows: int
) -> str | None:
    """`values` are the cells as numbers, and empty for a column of another kind."""
    if column.kind in (EMPTY, DATE, LIST):
        return None
    parts = words(str(column.name))
    name, last = " ".join(parts).removeprefix("input "), "".join(parts[-1:])
    if name == "strength" and "subcluster" in names:  # the output of an earlier run
        return LABEL
    if not are_whole(values):
        return None
    if name in _ID_NAMES or _ID_WORDS.intersection(parts[:1] + parts[-1:]):
        return ID
    if name in _LABEL_NAMES or (len(values) and (name in _CODE_NAMES or last in _CODE_WORDS)):
        return LABEL
    if _is_measure(column.name) or not len(values):
        return None
    if is_zero_padded(cells):
        return ID
    are_distinct = ((np.diff(np.sort(part)) > 0).all() for part in (values[:1000], values))
    if len(values) <= 2 or not all(are_distinct):
        return None
    low, high = values.min(), values.max()
    is_run = 0.999 * n_rows <= high - low + 1 <= n_rows
    is_bar_code = low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}") and last not in _DATE_WORDS
    numbers_the_rows = is_run and low in (0, 1) and len(names) > 2 and column.name == names[0]
    is_key = numbers_the_rows or ((is_run or is_bar_code) and n_rows >= _SHORTEST_RUN)
    return ID if is_key or _ID_IF_DISTINCT.fullmatch(last) else None


def _with_places(columns: list[Column], frame: pd.DataFrame) -> list[Column]:
    """Pairs such as pickup_lat and pickup_lon, if most of their values can be degrees."""
    pairs: dict[tuple[str, ...], dict[str, int]] = {}
    for position, column in enumerate(columns):
        parts = words(str(column.name)) if column.kind == NUMBER else []
        for kind, axis, limit in (LATITUDE, _LATITUDES, 90), (LONGITUDE, _LONGITUDES, 360):
            values = column_numbers(frame.iloc[:, position]) if axis.intersection(parts) else None
            if values is not None and np.mean(abs(values) > limit) < 0.5:
                stem = (p for p in parts if p not in axis and p.isalnum() and p not in "nesw")
                pairs.setdefault(tuple(stem), {})[kind] = position
    for pair in pairs.values():
        for kind, position in pair.items() if len(pair) == 2 else ():
            columns[position] = replace(columns[position], kind=kind)
    return columns
