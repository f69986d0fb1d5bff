"""Telling what kind of data the caller passed, without importing the libraries that it is from."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from graphcluster.data.inputs.arrays import as_matrix
from graphcluster.data.inputs.labelled import checked_weights
from graphcluster.data.inputs.listed import from_igraph, from_networkx, igraph_ids
from graphcluster.data.inputs.source import (
    MATRIX_METRICS,
    MatrixSource,
    NetworkSource,
    PointSource,
    Source,
    TableSource,
)
from graphcluster.support.arrays import Matrix, is_sparse

_CELL_GRAPHS = {"precomputed": "distances", "adjacency": "connectivities"}  # scanpy's names


def is_table(data: Any) -> bool:
    """Whether it is a table of pandas or Dask, or one that Arrow can take, or a Polars query."""
    has = partial(hasattr, type(data))
    is_arrow = has("__arrow_c_stream__") and (has("columns") or has("schema"))
    return is_arrow or has("iterrows") or has("collect_schema")


def in_pandas(data: Any) -> Any:
    """Another library's table as a DataFrame, to read more than once; anything else as it is."""
    if not is_table(data) or hasattr(data, "iloc"):
        return data
    from graphcluster.data.tables.frames import to_pandas

    return to_pandas(data).reset_index(drop=True)


def is_networkx(data: Any) -> bool:
    return hasattr(type(data), "is_multigraph")


def is_igraph(data: Any) -> bool:
    return hasattr(type(data), "get_edgelist")


def is_anndata(data: Any) -> bool:
    return hasattr(type(data), "obs_names")


def is_lazy(data: Any) -> bool:
    return hasattr(type(data.points if isinstance(data, PointSource) else data), "__dask_graph__")


def as_source(
    data: Any,
    metric: str,
    weight: str | None = "weight",
    standardize: Any = "auto",
    sample_weight: Any = None,
    label_column: str | None = None,
    column_weights: Any = None,
) -> Source:
    """The data, checked. A table is coded, but has yet to be prepared."""
    if isinstance(data, Source):
        return data
    if callable(weight) or not isinstance(weight, Hashable):
        raise ValueError(f"weight={weight!r} is not valid: name an edge attribute, or None")
    if is_table(data):
        from graphcluster.data.inputs.frames import source_from_table

        source = source_from_table(
            data, metric, weight, standardize, sample_weight, label_column, column_weights
        )
    elif is_networkx(data):
        source = NetworkSource(list(data), from_networkx(data, weight), weight)
    elif is_igraph(data):
        source = NetworkSource(igraph_ids(data), from_igraph(data), weight)
    elif is_anndata(data):
        source = _from_anndata(data, metric)
    else:
        source = _from_array(data, metric)
        if metric == "euclidean" and standardize == "auto":
            _refuse_a_graph_as_points(source.data)
    if not len(source.ids):
        raise ValueError("the graph has 0 nodes, so there is nothing to cluster")
    source = source.kept_safe()
    if sample_weight is None or isinstance(source, TableSource):
        return source
    if isinstance(source, NetworkSource) or metric == "adjacency":
        raise ValueError(
            "sample_weight is for points or distances: a graph has weights on its edges"
        )
    return replace(source, sample_weight=checked_weights(sample_weight, source.ids))


def _from_array(data: Any, metric: str) -> Source:
    matrix = as_matrix(data)
    n_rows, n_columns = matrix.shape
    if metric in MATRIX_METRICS:
        if n_rows != n_columns:
            raise ValueError(f"metric={metric!r} needs a square matrix, got shape {matrix.shape}")
        return MatrixSource(range(n_rows), matrix)
    return PointSource(range(n_rows), matrix)


def _refuse_a_graph_as_points(matrix: Matrix) -> None:
    if not is_sparse(matrix) or matrix.shape[0] != matrix.shape[1] or matrix.diagonal().any():
        return
    if abs(matrix - matrix.T).max() < 1e-6 * abs(matrix.data).max(initial=0):
        raise ValueError(
            "data is a symmetric sparse matrix with an empty diagonal, as a graph is: pass "
            'metric="adjacency" if larger means closer, metric="precomputed" if it holds '
            "distances, or standardize=False if its rows are coordinates"
        )


def _from_anndata(cells: Any, metric: str) -> Source:
    if name := _CELL_GRAPHS.get(metric):
        if name not in cells.obsp:
            raise ValueError(f"metric={metric!r} needs the AnnData's obsp[{name!r}]")
        return replace(_from_array(cells.obsp[name], metric), ids=cells.obs_names)
    if "X_pca" in cells.obsm:
        return PointSource(cells.obs_names, as_matrix(cells.obsm["X_pca"]))
    points = expression(cells)
    values = points.data if is_sparse(points) else points
    are_whole = not any((np.floor(part) < part).any() for part in (values[:100], values))
    if are_whole and values.min(initial=0) == 0 and values.max(initial=0) > 1:
        raise ValueError(
            "the AnnData's X holds raw counts, which would cluster by sequencing depth: run "
            "scanpy's normalize_total, log1p and pca first, or pass X itself to use it as it is"
        )
    return PointSource(cells.obs_names, points, columns=gene_names(cells))


def expression(cells: Any) -> Matrix:
    """An AnnData's X, which may have to be read from disk."""
    if (matrix := cells.X) is None:
        raise ValueError("the AnnData has no X, nor an obsm['X_pca'] that could stand for it")
    return as_matrix(matrix.to_memory() if hasattr(matrix, "to_memory") else matrix)


def gene_names(cells: Any) -> list[str] | None:
    """None if the AnnData merely numbers its columns."""
    names = list(cells.var_names)
    return None if names == list(map(str, range(len(names)))) else names
