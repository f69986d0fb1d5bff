"""What a DataFrame stands for: rows to cluster, a list of edges, or a labelled matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.inputs.arrays import as_matrix
from graphcluster.inputs.dispatch import is_table
from graphcluster.inputs.labelled import as_row_counts, checked_weights
from graphcluster.inputs.listed import ListedGraph
from graphcluster.inputs.source import MATRIX_METRICS, Source
from graphcluster.support.arrays import Floats, is_sparse
from graphcluster.support.names import find_name
from graphcluster.tables.cells import encode
from graphcluster.tables.columns import NUMBER, SAMPLE_WEIGHT, Column, used
from graphcluster.tables.frames import as_frame
from graphcluster.tables.kinds import for_metric, recognise
from graphcluster.tables.table import CodedTable


def source_from_table(
    table: Any, metric: str, weight: Any, standardize: Any, sample_weight: Any
) -> Source:
    frame = as_frame(table)
    if not len(frame) or not frame.shape[1]:
        as_matrix(frame)  # says which is lacking
    if standardize == "auto" and (ends := edge_columns(frame.columns)):
        return _from_edges(frame, ends, weight)
    if metric in MATRIX_METRICS:
        return _from_matrix(frame, metric)
    weighed_by = [sample_weight] if isinstance(sample_weight, str) else []
    if weighed_by:
        sample_weight = select(frame, weighed_by, "sample_weight names a missing column").iloc[:, 0]
    ids = frame.index if isinstance(table, pd.DataFrame) else range(len(frame))
    weights = None if sample_weight is None else checked_weights(sample_weight, ids)
    rest = frame.drop(columns=weighed_by) if weighed_by else frame
    columns = choose_columns(rest, metric, standardize, _counts(weights))
    for name in weighed_by:
        columns.insert(list(frame.columns).index(name), Column(name, SAMPLE_WEIGHT, is_used=False))
    left_out = frame.loc[:, [not column.is_used for column in columns]]
    source = source_from_columns(frame, columns, ids, weights)
    return replace(source, left_out=left_out if left_out.shape[1] else None)


def choose_columns(
    frame: pd.DataFrame,
    metric: str,
    standardize: Any,
    counts: Floats | None = None,
    n_rows: int | None = None,
) -> list[Column]:
    """With no scaling, or the caller's own, every column is a number, as in an array."""
    if (standardize is False or isinstance(standardize, tuple)) and metric != "haversine":
        return [Column(name, NUMBER) for name in frame.columns]
    return for_metric(recognise(frame, counts, n_rows=n_rows), metric)


def source_from_columns(
    frame: pd.DataFrame, columns: list[Column], ids: Sequence[Any], weights: Floats | None
) -> Source:
    frame = used_part(frame, columns)
    table = CodedTable(columns, encode(frame, used(columns)), _counts(weights))
    return Source(ids, columns=list(frame.columns), table=table, sample_weight=weights)


def used_part(frame: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
    """Of a frame that has all of a table's `columns`, or just the used ones already."""
    is_used = [column.is_used for column in columns]
    return frame.loc[:, is_used] if frame.shape[1] > sum(is_used) else frame


def new_cells(data: Any, table: CodedTable) -> np.ndarray:
    """Rows to predict. A table's columns are found by name, and an array's by position."""
    names = [column.name for column in table.used]
    if is_table(data):
        frame = as_frame(data)
    else:
        rows = data.toarray() if is_sparse(data) else data
        frame = pd.DataFrame(rows if _is_mixed(rows) else as_matrix(rows), copy=False)
        if frame.shape[1] == len(table.columns):
            frame = frame.loc[:, [column.is_used for column in table.columns]]
        if frame.shape[1] != len(names):
            raise ValueError(
                f"the new rows have {frame.shape[1]} columns, but the fitted rows have {len(names)}"
            )
        frame = frame.set_axis(pd.Index(names, tupleize_cols=False), axis=1)
    if not len(frame):
        raise ValueError("data has 0 rows, so there is nothing to label")
    return encode(select(frame, names), table.used)


def select(
    frame: Any, names: Sequence[Any], problem: str = "the new rows lack the fitted column"
) -> Any:
    if list(frame.columns) == list(names):
        return frame
    if missing := [name for name in names if name not in frame.columns]:
        raise ValueError(f"{problem} {missing[0]!r}")
    chosen = frame[list(dict.fromkeys(names))]
    if list(chosen.columns) != list(names):
        raise ValueError("some columns share a name, so they cannot be matched: rename them")
    return chosen


def edge_columns(names: Sequence[Any]) -> list[str]:
    """The names of the source and the target, if there are both."""
    texts = [name for name in names if isinstance(name, str)]
    ends = [name for end in ("source", "target") if (name := find_name(end, texts))]
    return ends if len(ends) == 2 else []


def _counts(weights: Floats | None) -> Floats | None:
    return None if weights is None else as_row_counts(weights)


def _is_mixed(rows: Any) -> bool:
    """Whether it is rows of Python objects, among which may be categories."""
    if isinstance(rows, np.ndarray):
        return rows.dtype.kind in "OU" and rows.ndim == 2
    return isinstance(rows, list) and all(isinstance(row, list | tuple) for row in rows)


def _from_edges(frame: pd.DataFrame, ends: list[str], weight: Any) -> Source:
    """A row with one end is a node with no edge."""
    cells = pd.concat([frame[end].convert_dtypes() for end in ends], ignore_index=True)
    codes, nodes = pd.factorize(cells.take(np.arange(len(cells)).reshape(2, -1).T.ravel()))
    tails, heads = codes.astype(np.int64).reshape(-1, 2).T
    is_edge = (tails >= 0) & (heads >= 0)
    others = frame.loc[is_edge].drop(columns=ends)
    if isinstance(weight, str):
        others = others.rename(columns={find_name(weight, list(map(str, others))): weight})
    columns = {
        name: c.astype(object).to_numpy(na_value=None).tolist() for name, c in others.items()
    }
    listed = ListedGraph(
        {node: {} for node in nodes.tolist()}, tails[is_edge], heads[is_edge], columns
    )
    return listed.to_source(weight)


def _from_matrix(frame: pd.DataFrame, metric: str) -> Source:
    """Rows and columns are matched by name, as a crosstab may lack some on either side."""
    down, across = frame.index, frame.columns
    are_numbered = isinstance(down, pd.RangeIndex) and isinstance(across, pd.RangeIndex)
    if not (are_numbered or down.equals(across)) and down.is_unique and across.is_unique:
        by_text = {str(name): name for name in down}  # a file's header is text, unlike its index
        across = pd.Index([by_text.get(str(name), name) for name in across], tupleize_cols=False)
        is_shared = across.isin(down)
        if len(across) == len(down) and is_shared.all():
            frame = frame.iloc[:, across.get_indexer(down)]
        elif _has_other_names(frame, is_shared.any(), metric):
            if metric != "adjacency":
                odd = [*across[~is_shared], *down[~down.isin(across)]][0]
                raise ValueError(f"distances need {odd!r} both as a row and as a column")
            nodes = down.append(across[~is_shared])
            frame = frame.set_axis(across, axis=1).reindex(nodes, columns=nodes, fill_value=0)
    if frame.shape[0] != frame.shape[1]:
        raise ValueError(f"metric={metric!r} needs a square matrix, got shape {frame.shape}")
    return Source(frame.index, matrix=as_matrix(frame, list(frame.columns)))


def _has_other_names(frame: pd.DataFrame, some_are_shared: bool, metric: str) -> bool:
    """Whether the columns are other nodes than the rows, and not the same ones left unnamed."""
    if some_are_shared or metric != "adjacency":
        return some_are_shared
    if frame.shape[0] != frame.shape[1]:
        return True
    is_unnamed = isinstance(frame.index, pd.RangeIndex) or isinstance(frame.columns, pd.RangeIndex)
    is_crosstab = frame.index.name is not None and frame.columns.name is not None
    return is_crosstab or not (is_unnamed or np.array_equal(frame, frame.T))
