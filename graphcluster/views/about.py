"""What is known about the rows besides what was clustered: a side table, texts or attributes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.inputs.dispatch import is_table
from graphcluster.inputs.labelled import places_of
from graphcluster.inputs.listed import node_attributes
from graphcluster.support.arrays import Floats, Ints
from graphcluster.tables.cells import encode_column
from graphcluster.tables.columns import CATEGORY, ID, LABEL, NUMBER, TEXT, Column
from graphcluster.tables.frames import as_frame
from graphcluster.tables.kinds import recognise
from graphcluster.tables.numbers import as_text, holds_numbers

_DRAWING = {"x", "y", "z", "r", "g", "b", "pos", "size", "graphics", "viz", "color", "spacing"}
_OUR_OWN = {"cluster", "subcluster"}
_IS_LIST = "graphcluster_is_list"  # marks a table that was given as one value for each row
_PROSE_WORDS = 3  # in an average cell; fewer are names


@dataclass(frozen=True)
class Facts:
    """About some of the rows."""

    columns: list[Column]
    cells: list[Floats]
    texts: list[str] | None  # all columns of prose together


def side_table(about: Any, ids: Sequence[Any]) -> pd.DataFrame:
    """One row for each of `ids`, from a table, a Series, a mapping of columns or a list."""
    if isinstance(about, str | bytes) or not hasattr(about, "__len__") and not is_table(about):
        raise ValueError(f"about={about!r} is not valid: give a table, or a text for each row")
    if is_table(about):
        frame = as_frame(about)
    else:
        is_plain = isinstance(about, pd.Series | dict | np.ndarray)
        frame = pd.DataFrame(about if is_plain else list(about))
        if frame.shape[1] == 1 and not isinstance(about, dict):
            frame = frame.rename(columns={0: "about"})
            frame.attrs[_IS_LIST] = True
    if isinstance(about, pd.DataFrame | pd.Series):
        places = places_of(about.index, ids, "about")
        frame = frame if places is None else frame.iloc[places]
    if len(frame) != len(ids):
        raise ValueError(f"about has {len(frame):,} rows, but {len(ids):,} were clustered")
    return frame


def node_table(network: Any, ids: Sequence[Any], with_drawing: bool = False) -> pd.DataFrame:
    records = node_attributes(network)
    frame = pd.DataFrame([records.get(node, {}) for node in ids], range(len(ids)))
    unwanted = _OUR_OWN if with_drawing else _OUR_OWN | _DRAWING
    return frame.loc[:, [name not in unwanted for name in frame.columns]]


def facts_of(frame: pd.DataFrame, rows: Ints) -> Facts:
    """Labels and codes describe clusters well, though they are not clustered."""
    columns, cells, prose = [], [], []
    sample = frame.iloc[rows]
    for position, column in enumerate(recognise(sample, n_rows=len(frame))):
        values = sample.iloc[:, position]
        if column.kind in (LABEL, ID) or (column.kind == NUMBER and _is_code(values)):
            values = values.astype("category") if holds_numbers(values) else values
            column = recognise(values.to_frame(), chosen=[values.name])[0]
        is_varied = column.kind == TEXT or 2 * len(column.levels) > len(values)
        if column.kind in (TEXT, CATEGORY) and _is_prose(
            values, is_varied, _IS_LIST in frame.attrs
        ):
            prose.append(as_text(values))
        elif column.is_used and not is_varied:
            columns.append(column)
            cells.append(encode_column(values, column, is_strict=False))
    return Facts(columns, cells, list(map(" ".join, zip(*prose, strict=True))) if prose else None)


def _is_code(values: pd.Series) -> bool:
    """Whether it is an unnamed list of a few whole numbers, such as known classes."""
    return values.name == "about" and values.dtype.kind in "iu" and values.nunique() <= 50


def _is_prose(values: pd.Series, is_varied: bool, is_alone: bool) -> bool:
    texts = [text for text in as_text(values.iloc[:: 1 + len(values) // 500]) if text]
    if not texts or not all(isinstance(cell, str) for cell in values.dropna().iloc[:100]):
        return False
    n_words = np.mean([len(text.split()) for text in texts])
    if is_alone:
        return bool(is_varied or n_words >= _PROSE_WORDS)
    return bool(n_words >= _PROSE_WORDS * (1 if is_varied else 2))
