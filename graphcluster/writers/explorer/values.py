"""The values that the page shows for a row, searches, and colours by."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from graphcluster.support.arrays import Ints, is_sparse
from graphcluster.tables.columns import NUMERIC_KINDS
from graphcluster.tables.numbers import holds_numbers, is_numeric
from graphcluster.views.about import node_table
from graphcluster.views.sites import FEW_COLUMNS, has_anonymous_columns, is_network
from graphcluster.views.text import number

if TYPE_CHECKING:
    from graphcluster.pipeline import Model

Column = dict[str, Any]

_MOST_CELLS = 2_000_000
_LONGEST_TEXT = 2000
_LARGEST_ENTRIES = 10
_DIGITS = 7


def value_columns(model: Model, rows: Ints, about: pd.DataFrame | None) -> tuple[list[Column], int]:
    """Columns of text for `rows`, and the number that were left out for lack of room."""
    source, columns = model.source, []
    frames = [frame.iloc[rows] for frame in (source.left_out, about) if frame is not None]
    if source.network is not None:
        frames.append(node_table(source.network, [source.ids[row] for row in rows.tolist()], True))
    for name, cells in (pair for frame in frames for pair in frame.items()):
        values = cells.astype(object).to_numpy(na_value=None).tolist()
        is_number = is_numeric(cells) or (holds_numbers(cells) and _are_plain_numbers(cells))
        columns.append(_column(name, values, not is_number))
    if is_network(model):
        degrees = np.diff(model.sites.graph.indptr)[model.sites.of_row[rows]]
        columns.append(_column("neighbours", degrees.tolist(), False))
    most = max(_MOST_CELLS // len(rows), 1)
    room = FEW_COLUMNS if has_anonymous_columns(source) else max(most - len(columns), most // 2)
    own = list(islice(_clustered_columns(model, rows), min(room, most)))
    width = 0 if source.points is None or is_sparse(source.points) else source.values.shape[1]
    own_names = {column["name"] for column in own}
    by_name = {column["name"]: column for column in columns if column["name"] not in own_names}
    others = list(by_name.values())[: most - len(own)]
    return others + own, max(width - len(own), 0) + len(by_name) - len(others)


def caption_column(columns: list[Column]) -> int | None:
    """The one with the longest texts, if it says more than a name does."""
    lengths = [np.mean([len(cell) for cell in c["cells"][:200]]) * c["isText"] for c in columns]
    return int(np.argmax(lengths)) if max(lengths, default=0) > 15 else None


def _clustered_columns(model: Model, rows: Ints) -> Iterator[Column]:
    source = model.source
    if source.table is not None:
        for column, cells in zip(source.table.used, source.table.cells.T, strict=True):
            distinct, places = np.unique(cells[rows], return_inverse=True)
            values = list(map(column.value, distinct.tolist()))
            shown = _column(column.name, values, column.kind not in NUMERIC_KINDS)
            yield shown | {"cells": np.array(shown["cells"], object)[places].tolist()}
    elif is_sparse(source.points):
        yield _column("largest values", _largest_entries(source.points[rows]), True)
    elif source.points is not None:
        for position, cells in enumerate(source.points.T):
            name = source.columns[position] if source.columns else f"column {position}"
            yield _column(name, cells[rows].tolist(), False)


def _column(name: Any, values: list[Any], is_text: bool) -> Column:
    # Most cells are everyday floats, which need no call of their own.
    cells = [f"{v:.7g}" if type(v) is float and -1e6 < v < 1e6 else _text(v) for v in values]
    return {"name": str(name), "cells": cells, "isText": is_text}


def _are_plain_numbers(cells: pd.Series) -> bool:
    """Codes such as 007 are text, and so is whatever the page could not sort as numbers."""
    texts = cells.dropna().astype(str)
    return bool(texts.str.fullmatch(r"|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?").all())


def _largest_entries(table: Any) -> list[str]:
    texts = []
    for start, end in zip(table.indptr[:-1], table.indptr[1:], strict=True):
        largest = (
            start + np.argsort(-np.abs(table.data[start:end]), kind="stable")[:_LARGEST_ENTRIES]
        )
        entries = zip(table.indices[largest].tolist(), table.data[largest].tolist(), strict=True)
        texts.append("\n".join(f"column {column}: {number(value, 4)}" for column, value in entries))
    return texts


def _text(value: Any) -> str:
    if value is None:
        return ""
    return number(value, _DIGITS) if isinstance(value, float) else str(value)[:_LONGEST_TEXT]
