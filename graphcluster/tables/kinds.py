"""What each column is. Only plain evidence, in its name or its values, leaves one out."""

import re
import warnings
from collections.abc import Collection, Container
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable
from pandas.tseries.api import guess_datetime_format

from graphcluster.support.arrays import Floats
from graphcluster.support.names import words
from graphcluster.support.phrases import listing
from graphcluster.tables.cells import spellings
from graphcluster.tables.columns import (
    AMBIGUOUS_DATE,
    CATEGORY,
    DATE,
    EMPTY,
    ID,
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
)
from graphcluster.tables.frames import first_filled
from graphcluster.tables.numbers import (
    column_numbers,
    holds_numbers,
    is_missing,
    is_number,
    is_numeric,
)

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
_LONGEST_SCALE = 12
_SHORTEST_RUN = 8  # fewer whole numbers are consecutive by chance


def recognise(
    frame: pd.DataFrame,
    counts: Floats | None = None,
    chosen: Container[object] = (),
    n_rows: int | None = None,
) -> list[Column]:
    """The kind of each column. Those that are `chosen` are never taken for ids or labels.

    Each row stands for `counts` rows. The frame may be a sample of a table of `n_rows`.
    """
    columns, is_alone = [], frame.shape[1] == 1
    for name, cells in frame.items():
        column = _by_values(name, cells, counts)
        if name in chosen or is_alone:
            column = replace(column, kind=CATEGORY, is_used=True) if column.levels else column
            column = replace(column, kind=ORDERED) if _is_ordered(cells) else column
        elif reason := _reason_to_leave_out(column, cells, frame.columns, n_rows or len(frame)):
            column = Column(name, reason, is_used=False)
        columns.append(column if column.is_used else replace(column, levels=()))
    return _with_places(columns, frame)


def is_number_column(cells: pd.Series) -> bool:
    """Whether most cells are numbers, unless it is a short scale such as 0, 1, 2, 3+."""
    if not holds_numbers(cells):
        return False
    if is_numeric(cells) or cells.iloc[:1000].nunique() > _LONGEST_SCALE:
        return True
    codes, texts = spellings(cells)
    is_word = [not (is_number(text) or is_missing(text)) for text in texts]
    uses = np.bincount(codes + 1)[1:][is_word]
    return len(texts) > _LONGEST_SCALE or not len(uses) or uses.min() < max(5, len(cells) / 100)


def is_id_exempt(name: object) -> bool:
    """Whether the name says that its numbers are measured, however much they look like ids."""
    return bool(_MEASURE_WORDS.intersection(words(str(name))[-1:]))


def for_metric(columns: list[Column], metric: str) -> list[Column]:
    """Directions and places on the globe are made of numbers alone."""
    kinds = [column.kind for column in used(columns)]
    if metric == "haversine" and kinds.count(LATITUDE) == 1:
        return only(columns, (LATITUDE, LONGITUDE))
    return only(columns, NUMERIC_KINDS if metric in ("cosine", "haversine") else kinds)


def only(columns: list[Column], kinds: Collection[str]) -> list[Column]:
    """Leave out the columns of other kinds."""
    columns = [c if c.kind in kinds else Column(c.name, c.kind, is_used=False) for c in columns]
    if not used(columns):
        found = listing(f"{column.name} ({column.kind})" for column in columns)
        wanted = "to cluster" if CATEGORY in kinds or not kinds else "of numbers to cluster"
        raise ValueError(f"there is no column {wanted}, only {found}")
    return columns


def _by_values(name: object, cells: pd.Series, counts: Floats | None) -> Column:
    if cells.dtype.kind == "c":
        raise ValueError(f"column {name!r} must hold real numbers, got {cells.dtype}")
    if cells.iloc[:100].isna().all() and cells.isna().all():
        return Column(name, EMPTY, is_used=False)
    if _is_ordered(cells):
        return Column(name, ORDERED, levels=tuple(map(str, cells.cat.categories)))
    if cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype):
        return Column(name, DATE)
    if cells.dtype.kind == "m":
        return Column(name, NUMBER)
    if cells.dtype.kind in "OV" and not is_hashable(first_filled(cells)):
        return Column(name, LIST, is_used=False)
    if is_number_column(cells):
        return Column(name, DATE, date_format="%Y%m%d") if _is_day(cells) else Column(name, NUMBER)
    codes, texts = spellings(cells)
    if not len(texts):
        return Column(name, EMPTY, is_used=False)
    if formats := _date_formats(texts):
        is_plain = len(formats) == 1
        return Column(name, DATE if is_plain else AMBIGUOUS_DATE, is_plain, date_format=formats[0])
    rows = np.bincount(codes + 1, counts, len(texts) + 1)[1:]
    levels = tuple(texts[np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]])
    # Names, notes and keys: most rows have a value of their own.
    repeats = np.bincount(codes + 1)[1:] if counts is None else rows
    is_text = np.count_nonzero((repeats > 0) & (repeats <= 1)) > repeats.sum() / 2
    return Column(name, TEXT if is_text else CATEGORY, not is_text, levels)


def _is_ordered(cells: pd.Series) -> bool:
    return bool(getattr(cells.dtype, "ordered", False))


def _is_day(cells: pd.Series) -> bool:
    """Whether a column that is named as a date holds numbers such as 20240131."""
    if not (is_numeric(cells) and _DATE_WORDS.intersection(words(str(cells.name)))):
        return False
    return bool(cells.dropna().between(10_000_101, 29_991_231).all())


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
    column: Column, cells: pd.Series, names: pd.Index, n_rows: int
) -> str | None:
    if column.kind in (EMPTY, DATE, LIST):
        return None
    parts = words(str(column.name))
    name, last = " ".join(parts).removeprefix("input "), "".join(parts[-1:])
    if name == "strength" and "subcluster" in names:  # the output of an earlier run
        return LABEL
    values = np.empty(0)
    if column.kind == NUMBER and cells.dtype.kind != "m":
        values = column_numbers(cells)
        if any((np.floor(part) < part).any() for part in (values[:100], values)):
            return None
    if name in _ID_NAMES or _ID_WORDS.intersection(parts[:1] + parts[-1:]):
        return ID
    if name in _LABEL_NAMES or (len(values) and (name in _CODE_NAMES or last in _CODE_WORDS)):
        return LABEL
    if is_id_exempt(column.name) or not _are_distinct(values):
        return None
    low, high = values.min(), values.max()
    is_run = 0.999 * n_rows <= high - low + 1 <= n_rows
    is_bar_code = low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}") and last not in _DATE_WORDS
    numbers_the_rows = is_run and low in (0, 1) and len(names) > 2 and column.name == names[0]
    is_key = numbers_the_rows or ((is_run or is_bar_code) and n_rows >= _SHORTEST_RUN)
    return ID if is_key or _ID_IF_DISTINCT.fullmatch(last) else None


def _are_distinct(values: Floats) -> bool:
    return len(values) > 2 and all(
        (np.diff(np.sort(part)) > 0).all() for part in (values[:1000], values)
    )


def _with_places(columns: list[Column], frame: pd.DataFrame) -> list[Column]:
    """Pairs such as pickup_lat and pickup_lon, if most of their values can be degrees."""
    pairs: dict[tuple[str, ...], dict[str, int]] = {}
    for position, column in enumerate(columns):
        parts = words(str(column.name)) if column.kind == NUMBER else []
        for kind, axis, limit in (LATITUDE, _LATITUDES, 90), (LONGITUDE, _LONGITUDES, 360):
            if axis.intersection(parts):
                values = column_numbers(frame.iloc[:, position])
                if np.mean(abs(values) > limit) < 0.5:
                    rest = tuple(part for part in parts if part not in axis and part.isalnum())
                    pairs.setdefault(tuple(p for p in rest if p not in "nesw"), {})[kind] = position
    for pair in pairs.values():
        for kind, position in pair.items() if len(pair) == 2 else ():
            columns[position] = replace(columns[position], kind=kind)
    return columns
