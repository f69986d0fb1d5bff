"""The values that the page shows for a row, searches, colours by, and offers to download."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.analysis.clustering import Clustering
from graphcluster.data.inputs.source import NetworkSource, PointSource
from graphcluster.data.tables.cells import as_objects
from graphcluster.data.tables.columns import NUMERIC_KINDS
from graphcluster.outputs.views.about import Side, node_table
from graphcluster.outputs.views.rows import FEW_COLUMNS, is_embedding, is_network
from graphcluster.outputs.views.traits import column_title
from graphcluster.outputs.writers.labels import TextColumns, safe_cells
from graphcluster.pipeline import Model
from graphcluster.support.arrays import Ints, Mask, is_sparse
from graphcluster.support.text import displaced, number

# The CSV that the page offers, less the labels, which depend on the slider: the columns in front of
# them; those behind, which hold only for the result's own labels; and which lines were clustered.
Download = tuple[TextColumns, TextColumns, Mask | None]

Column = dict[str, Any]  # `cells` are numbers, or places in `texts`, whose first is the empty one

MOST_SEARCHED = 1_000_000  # rows; with more, texts are held only for those that are drawn
_MOST_CELLS = 2_000_000  # of the rows that are drawn
_LONGEST_TEXT, _LONGEST_NAME = 2000, 15
_LARGEST_ENTRIES = 10


def value_columns(model: Model, shown: Ints, about: Side | None) -> dict[str, Any]:
    """Clustered numbers are held for the `shown` rows only, and other columns for every row."""
    source = model.source
    rows = np.arange(len(source.ids)) if len(source.ids) <= MOST_SEARCHED else shown
    frames = [f.iloc[rows] for f in (source.left_out, about) if isinstance(f, pd.DataFrame)]
    if isinstance(source, NetworkSource):
        frames.append(node_table(source, rows, with_drawing=True))
    side = {column_title(name): cells for frame in frames for name, cells in frame.items()}
    if is_network(model):
        degrees = np.diff(model.linked.graph.indptr)[model.linked.of_row[rows]]
        side.setdefault("neighbours", pd.Series(degrees))
    is_dense = isinstance(source, PointSource) and not is_sparse(source.points)
    width = source.data.shape[1] if is_dense else 0
    for name in source.columns or ():
        side.pop(column_title(name), None)
    most = max(_MOST_CELLS // len(shown), 1)
    columns = [_column(name, side[name]) for name in list(side)[: max(most - width, most // 2)]]
    room = most - len(columns)
    if is_embedding(source):  # beside a text, its numbers would only be in the way
        room = min(room, FEW_COLUMNS) * (not any(map(_prose_length, columns)))
    if isinstance(source, PointSource):
        columns += islice(_clustered_columns(source, rows, shown), room)
    caption = max(filter(_prose_length, columns), key=_prose_length, default=None)
    columns.sort(key=lambda column: column is not caption)
    return {
        "columns": columns,
        "hasCaption": caption is not None,
        "columnsLeftOut": max(len(side) + width - len(columns), 0),
        "isEmbedding": is_embedding(source),
    }


def _prose_length(column: Column) -> float:
    """The mean length of its texts, or 0 if they are as short as names."""
    length = np.mean(list(map(len, column.get("texts", [])[1:200])) or 0)
    return float(length * (length > _LONGEST_NAME))


def _clustered_columns(source: PointSource, rows: Ints, shown: Ints) -> Iterator[Column]:
    if is_sparse(source.points):
        yield _column("largest values", pd.Series(_largest_entries(source.points[shown])))
        return
    for column, cells in zip(source.used, source.data.T, strict=True):
        if column.kind in NUMERIC_KINDS:
            yield _column(column.name, pd.Series(cells[shown]))
        else:
            places, distinct = pd.factorize(cells[rows])
            yield _texts(column.name, places, list(map(column.value, distinct.tolist())))


def _column(name: Any, cells: pd.Series) -> Column:
    """Whole numbers that a float would round are kept as text."""
    if cells.dtype.kind == "f" or (cells.dtype.kind in "iu" and (cells.abs() < 1e15).all()):
        values = cells.to_numpy(np.float32 if cells.dtype == np.float32 else float, na_value=np.nan)
        return {"name": column_title(name), "cells": values}
    places, distinct = pd.factorize(cells.astype(object).map(str, na_action="ignore"))
    return _texts(name, places, distinct.tolist())


def _texts(name: Any, places: Ints, values: list[Any]) -> Column:
    texts = [str(value)[:_LONGEST_TEXT] for value in values]
    return {"name": column_title(name), "cells": places + 1, "texts": ["", *texts]}


def _largest_entries(table: Any) -> Iterator[str]:
    for start, end in zip(table.indptr[:-1], table.indptr[1:], strict=True):
        order = np.argsort(-np.abs(table.data[start:end]), kind="stable")
        largest = start + order[:_LARGEST_ENTRIES]
        entries = zip(table.indices[largest].tolist(), table.data[largest].tolist(), strict=True)
        yield "\n".join(f"column {column}: {number(value, 4)}" for column, value in entries)


def own_download(result: Clustering, ids: list[str], names: list[str]) -> Download:
    """Each row's id, and the names and other columns that were not clustered."""
    after = {name: cells.tolist() for name, cells in result.name_column.items()}
    columns = {"id": ids} if names in ([], ids) else {"id": ids, "name": names}
    for name, cells in () if result.source.left_out is None else result.source.left_out.items():
        name = displaced(name, columns) if name in (*columns, "cluster", *after) else str(name)
        columns[name] = list(map(str, as_objects(cells, "")))
    return columns, after, None


def csv_lines(columns: TextColumns) -> list[str]:
    cells = (safe_cells([name, *column]) for name, column in columns.items())
    return list(map(",".join, zip(*cells, strict=True)))
