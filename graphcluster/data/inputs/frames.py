"""What a DataFrame stands for: rows to cluster, a list of edges, or a labelled matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.data.inputs.arrays import as_matrix
from graphcluster.data.inputs.edge_table import edge_columns, graph_of_edges, settle_weights
from graphcluster.data.inputs.labelled import as_row_counts, checked_weights
from graphcluster.data.inputs.source import (
    MATRIX_METRICS,
    MatrixSource,
    NetworkSource,
    Source,
    TableSource,
)
from graphcluster.data.tables.cells import encode
from graphcluster.data.tables.columns import (
    LABEL,
    NUMBER,
    SAMPLE_WEIGHT,
    TEXT,
    Column,
    used,
    with_given_weights,
)
from graphcluster.data.tables.frames import as_frame
from graphcluster.data.tables.kinds import for_metric, nothing_to_cluster, recognise
from graphcluster.data.tables.preparation import CodedTable
from graphcluster.support.arrays import Floats


def source_from_table(
    table: Any,
    metric: str,
    weight: Any,
    standardize: Any,
    sample_weight: Any,
    label_column: str | None,
    column_weights: Any,
) -> Source:
    frame = as_frame(table)
    if not len(frame) or not frame.shape[1]:
        as_matrix(frame)  # says which is lacking
    if standardize == "auto" and (ends := edge_columns(frame)):
        graph = graph_of_edges(frame, ends)
        settle_weights(graph, "auto" if weight == "weight" else weight)
        return NetworkSource(list(graph.nodes), graph)
    if metric in MATRIX_METRICS:
        return _from_matrix(frame, metric)
    left_out = {sample_weight: SAMPLE_WEIGHT} if isinstance(sample_weight, str) else {}
    if left_out and sample_weight not in frame:
        raise ValueError(f"sample_weight names a missing column {sample_weight!r}")
    sample_weight = frame[sample_weight] if left_out else sample_weight
    left_out |= {label_column: LABEL} if label_column and label_column in frame else {}
    ids = frame.index if isinstance(table, pd.DataFrame) else range(len(frame))
    weights = None if sample_weight is None else checked_weights(sample_weight, ids)
    columns = schema(frame, metric, standardize, _counts(weights), None, left_out, column_weights)
    others = frame.loc[:, [not column.is_used for column in columns]]
    source = source_from_columns(frame, columns, ids, weights)
    return replace(source, left_out=others if others.shape[1] else None)


def schema(
    frame: pd.DataFrame,
    metric: str,
    standardize: Any,
    counts: Floats | None = None,
    n_rows: int | None = None,
    left_out: dict[str, str] | None = None,
    column_weights: Any = None,
) -> list[Column]:
    """With no scaling, or the caller's own, every column is a number, as in an array."""
    if (standardize is False or isinstance(standardize, tuple)) and metric != "haversine":
        reasons = left_out or {}
        columns = [Column(name, reasons.get(name, NUMBER), name not in reasons) for name in frame]
        return with_given_weights(columns, column_weights)
    columns = recognise(frame, counts, (), n_rows, left_out)
    return for_metric(with_given_weights(columns, column_weights), metric)


def source_from_columns(
    frame: pd.DataFrame, columns: list[Column], ids: Sequence[Any], weights: Floats | None
) -> TableSource:
    cells = encode_used(frame, columns)
    texts = [column for column in columns if column.kind == TEXT]
    if texts and len(cells) > 1 and (cells[0] == cells[-1]).all() and (cells == cells[0]).all():
        raise nothing_to_cluster(texts, "that varies ")
    table = CodedTable(columns, cells, _counts(weights))
    names = [column.name for column in table.used]
    return TableSource(ids, cells, table, columns=names, sample_weight=weights)


def encode_used(frame: pd.DataFrame, columns: list[Column]) -> np.ndarray:
    """The cells of a frame that has all of a table's `columns`, or just the used ones."""
    is_used = [column.is_used for column in columns]
    if not len(frame):  # so its vectors could not be spread
        return np.empty((0, sum(is_used)), np.float32)
    return encode(frame.loc[:, is_used] if frame.shape[1] > sum(is_used) else frame, used(columns))


def _counts(weights: Floats | None) -> Floats | None:
    return None if weights is None else as_row_counts(weights)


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
    return MatrixSource(frame.index, as_matrix(frame, list(frame.columns)))


def _has_other_names(frame: pd.DataFrame, some_are_shared: bool, metric: str) -> bool:
    """Whether the columns are other nodes than the rows, and not the same ones left unnamed."""
    if some_are_shared or metric != "adjacency":
        return some_are_shared
    if frame.shape[0] != frame.shape[1]:
        return True
    is_unnamed = isinstance(frame.index, pd.RangeIndex) or isinstance(frame.columns, pd.RangeIndex)
    is_crosstab = frame.index.name is not None and frame.columns.name is not None
    return is_crosstab or not (is_unnamed or np.array_equal(frame, frame.T))
