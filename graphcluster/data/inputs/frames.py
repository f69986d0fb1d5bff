"""What a DataFrame stands for: rows to cluster, a list of edges, or a labelled matrix."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.data.inputs import source as sources
from graphcluster.data.inputs.arrays import as_matrix, as_row_counts, checked_weights
from graphcluster.data.inputs.edge_table import edge_columns, graph_of_edges, settle_weights
from graphcluster.data.inputs.source import MATRIX_METRICS, NetworkSource, Source, TableSource
from graphcluster.data.tables.cells import encode
from graphcluster.data.tables.columns import LABEL, SAMPLE_WEIGHT, TEXT, Column, used
from graphcluster.data.tables.frames import as_frame
from graphcluster.data.tables.kinds import nothing_to_cluster, schema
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
    left_out: dict[Any, str] = {label_column: LABEL} if label_column else {}
    if isinstance(sample_weight, str):
        if sample_weight not in frame:
            raise ValueError(f"sample_weight names a missing column {sample_weight!r}")
        left_out[sample_weight], sample_weight = SAMPLE_WEIGHT, frame[sample_weight]
    ids = frame.index if isinstance(table, pd.DataFrame) else range(len(frame))
    weights = None if sample_weight is None else checked_weights(sample_weight, ids)
    counts = None if weights is None else as_row_counts(weights)
    columns = schema(frame, metric, standardize, column_weights, counts, left_out=left_out)
    is_left_out = [not column.is_used for column in columns]
    others = frame.loc[:, is_left_out] if any(is_left_out) else None
    source = source_from_columns(frame, columns, ids, weights)
    cells, check = sources.kept_safe(source.points)
    coded = replace(source.table, cells=cells)
    return replace(source, points=cells, table=coded, checksum=check, left_out=others)


def source_from_columns(
    frame: pd.DataFrame, columns: list[Column], ids: Sequence[Any], weights: Floats | None
) -> TableSource:
    cells = encode_used(frame, columns)
    texts = [column for column in columns if column.kind == TEXT]
    if texts and len(cells) > 1 and (cells[0] == cells[-1]).all() and (cells == cells[0]).all():
        raise nothing_to_cluster(texts, "with differing values ")
    table = CodedTable(columns, cells, None if weights is None else as_row_counts(weights))
    names = [column.name for column in table.used]
    return TableSource(ids, cells, table, columns=names, sample_weight=weights)


def encode_used(frame: pd.DataFrame, columns: list[Column]) -> np.ndarray:
    """The cells of a frame that has all of a table's `columns`, or just the used ones."""
    is_used = [column.is_used for column in columns]
    if not len(frame):  # so its vectors could not be spread
        return np.empty((0, sum(is_used)), np.float32)
    return encode(frame.loc[:, is_used] if frame.shape[1] > sum(is_used) else frame, used(columns))


def _from_matrix(frame: pd.DataFrame, metric: str) -> Source:
    """Rows and columns are matched by name, as a crosstab may lack some on either side."""
    down, across = frame.index, frame.columns
    are_numbered = isinstance(down, pd.RangeIndex) and isinstance(across, pd.RangeIndex)
    if not (are_numbered or down.equals(across)) and down.is_unique and across.is_unique:
        by_text = {str(name): name for name in down}  # a file's header is text, unlike its index
        across = pd.Index([by_text.get(str(name), name) for name in across], tupleize_cols=False)
        extra = across[~across.isin(down)]
        if len(extra) < len(across) or (metric == "adjacency" and _is_bipartite(frame)):
            if metric != "adjacency" and (odd := [*extra, *down[~down.isin(across)]]):
                raise ValueError(f"distances must list {odd[0]!r} both as a row and as a column")
            nodes = down.append(extra) if len(extra) else down
            frame = frame.set_axis(across, axis=1).reindex(nodes, columns=nodes, fill_value=0)
    return sources.array_source(as_matrix(frame), metric, frame.index)


def _is_bipartite(frame: pd.DataFrame) -> bool:
    """Whether the columns are other nodes than the rows, and not the same ones left unnamed."""
    is_unnamed = any(isinstance(axis, pd.RangeIndex) for axis in frame.axes)
    is_crosstab = all(axis.name is not None for axis in frame.axes)
    is_square = frame.shape[0] == frame.shape[1]
    return is_crosstab or not (is_square and (is_unnamed or np.array_equal(frame, frame.T)))
