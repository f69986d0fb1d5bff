"""What is known of a graph's nodes, matched to them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphcluster.data.inputs.arrays import as_index, as_matrix
from graphcluster.data.inputs.dispatch import cell_points, is_anndata, is_table
from graphcluster.data.inputs.frames import source_from_columns
from graphcluster.data.inputs.listed import as_columns
from graphcluster.data.inputs.source import NetworkSource, PointSource, Source
from graphcluster.data.tables.frames import as_frame
from graphcluster.data.tables.kinds import schema
from graphcluster.support.arrays import Ints, Matrix, is_sparse
from graphcluster.support.text import find_name, listing

_FEW_COLUMNS = 10  # more, and mostly zeros, are counts of words or genes


def node_features(features: Any, graph: Source, standardize: Any) -> PointSource:
    """A row for each node that has any features. Its id is the node's position in the graph."""
    features = [features] if isinstance(features, str) else features
    if isinstance(features, list | tuple | pd.Index) and all(isinstance(f, str) for f in features):
        frame, labels = as_frame(_attributes(graph, list(features))), None
    elif isinstance(features, pd.Series) or is_table(features):
        frame = as_frame(features.to_frame() if isinstance(features, pd.Series) else features)
        labels = frame.index if isinstance(features, pd.Series | pd.DataFrame) else None
        is_numbered = labels is None or (labels.name is None and labels.dtype.kind == "i")
        if is_numbered and (key := id_column(frame.columns)):
            frame, labels = frame.drop(columns=key), pd.Index(frame[key])
    else:
        return _from_matrix(features, graph.ids)
    nodes = _positions(labels, len(frame), graph.ids)
    frame = frame.iloc[kept := _filled(frame.notna().any(axis=1).to_numpy(), nodes)]
    columns = schema(frame, "euclidean", standardize)
    return source_from_columns(frame, columns, nodes[kept].tolist(), None)


def id_column(names: Sequence[Any]) -> str | None:
    """The column that names the nodes, as in Gephi's table of nodes."""
    texts = [name for name in names if isinstance(name, str)]
    return find_name("id", texts) or find_name("node", texts)


def _attributes(graph: Source, names: list[str]) -> pd.DataFrame:
    present = as_columns(graph.graph.nodes.values() if isinstance(graph, NetworkSource) else ())
    if unknown := [name for name in names if name not in present]:
        raise ValueError(
            f"features names {unknown[0]!r}, which no node has: their attributes are "
            f"{listing(present, 30) or 'none'}"
        )
    return pd.DataFrame({name: present[name] for name in names}, range(len(graph.ids)))


def _positions(labels: pd.Index | None, n_rows: int, ids: Sequence[Any]) -> Ints:
    """Each row's node. Rows go by their order if they have no labels, or the nodes have none."""
    if labels is not None:
        nodes, labels = as_index(ids).to_flat_index(), labels.to_flat_index()
        if repeated := labels[labels.duplicated()].tolist():
            raise ValueError(f"features has two rows for {repeated[0]!r}")
        if (positions := nodes.get_indexer(labels)).max(initial=-1) < 0:  # "7" may stand for 7
            by_text = {str(node): position for position, node in enumerate(ids)}
            positions = np.array([by_text.get(str(label), -1) for label in labels], np.int64)
        if positions.min(initial=0) >= 0:
            return positions
        if positions.max() >= 0 or not nodes.equals(pd.RangeIndex(n_rows)):
            unknown = labels[positions < 0].tolist()[0]
            raise ValueError(f"features has a row for {unknown!r}, which is no node of the graph")
    if n_rows != len(ids):
        raise ValueError(f"features has {n_rows:,} rows, but the graph has {len(ids):,} nodes")
    return np.arange(n_rows)


def _from_matrix(features: Any, ids: Sequence[Any]) -> PointSource:
    """A row of NaN has no features, and nor has a row of counts that are all 0."""
    try:
        matrix = cell_points(features) if is_anndata(features) else as_matrix(features)
    except ValueError as error:
        raise ValueError(f"features cannot be used: {error}") from None
    nodes = _positions(features.obs_names if is_anndata(features) else None, matrix.shape[0], ids)
    if not is_sparse(matrix):
        kept = _filled(~np.isnan(matrix).all(axis=1), nodes)
        if not np.array_equal(kept, np.arange(len(nodes))):
            matrix, nodes = matrix[kept], nodes[kept]
    may_count = matrix.shape[1] > _FEW_COLUMNS and 0 <= matrix.min() <= matrix.max() < np.inf
    if not may_count or 2 * (matrix != 0).sum() > matrix.shape[0] * matrix.shape[1]:
        return PointSource(nodes.tolist(), matrix)
    counts = csr_array(matrix, dtype=np.float64)
    counts.eliminate_zeros()
    kept = _filled(np.diff(counts.indptr) > 0, nodes)
    return PointSource(nodes[kept].tolist(), _tf_idf(counts[kept]))


def _filled(is_filled: np.ndarray, nodes: Ints) -> Ints:
    """The rows that hold anything, in the order of their nodes."""
    if not len(rows := np.flatnonzero(is_filled)):
        raise ValueError("features is empty for every node")
    return rows[np.argsort(nodes[rows], kind="stable")]


def _tf_idf(counts: Matrix) -> Matrix:
    """In place: logarithms of the counts, rare columns weighted up, and rows of unit length."""
    holders = np.bincount(counts.indices)[counts.indices]
    counts.data = np.log1p(counts.data) * (1 + np.log((1 + counts.shape[0]) / (1 + holders)))
    lengths = np.sqrt(np.add.reduceat(counts.data**2, counts.indptr[:-1]))
    counts.data /= np.repeat(np.maximum(lengths, 1e-300), np.diff(counts.indptr))
    return counts
