"""The caller's objects, told apart without importing their libraries, read and annotated."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from graphcluster.data.inputs.arrays import as_matrix, checked_weights
from graphcluster.data.inputs.listed import from_igraph, from_networkx, igraph_ids
from graphcluster.data.inputs.source import NetworkSource, PointSource, Source, array_source
from graphcluster.support.arrays import Ints, Matrix, is_sparse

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
        source = array_source(as_matrix(data, copy_sparse=metric != "adjacency"), metric)
        if metric == "euclidean" and standardize == "auto":
            _refuse_a_graph_as_points(source.data)
    if not len(source.ids):
        raise ValueError("the graph has 0 nodes, so there is nothing to cluster")
    if sample_weight is None or source.sample_weight is not None:
        return source
    if isinstance(source, NetworkSource) or metric == "adjacency":
        raise ValueError("sample_weight is not for a graph, which has weights on its edges")
    return replace(source, sample_weight=checked_weights(sample_weight, source.ids))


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
        return array_source(as_matrix(cells.obsp[name]), metric, cells.obs_names)
    points = cell_points(cells)
    if "X_pca" in cells.obsm:
        return array_source(points, metric, cells.obs_names)
    from graphcluster.data.tables.cells import are_whole

    values = points.data if is_sparse(points) else points
    if are_whole(values) and values.min(initial=0) == 0 and values.max(initial=0) > 1:
        raise ValueError(
            "the AnnData's X holds raw counts, which would cluster by sequencing depth: run "
            "scanpy's normalize_total, log1p and pca first, or pass X itself to use it as it is"
        )
    return array_source(points, metric, cells.obs_names, gene_names(cells))


def cell_points(cells: Any, by_gene: bool = False) -> Matrix:
    """An AnnData's principal components, or else its X, which may have to be read from disk."""
    matrix = cells.obsm["X_pca"] if "X_pca" in cells.obsm and not by_gene else cells.X
    if matrix is None:
        raise ValueError("the AnnData has no X, and no obsm['X_pca'] to use in its place")
    return as_matrix(matrix.to_memory() if hasattr(matrix, "to_memory") else matrix)


def gene_names(cells: Any) -> list[str] | None:
    """None if the AnnData merely numbers its columns."""
    names = list(cells.var_names)
    return None if names == list(map(str, range(len(names)))) else names


def annotate(target: Any, ids: Sequence[Any], labels: Ints, name: str) -> None:
    """Nodes and cells are matched by id. Those that were not clustered get no value."""
    if is_networkx(target):
        for node, label in zip(target, _matched(list(target), ids, labels, "node"), strict=True):
            if label is not None:
                target.nodes[node][name] = label
    elif is_igraph(target):
        target.vs[name] = _matched(igraph_ids(target), ids, labels, "node")
    elif is_anndata(target):
        import pandas as pd

        cells = range(target.n_obs) if isinstance(ids, range) else target.obs_names
        found = pd.Categorical(_matched(cells, ids, labels, "cell"), sorted(set(labels.tolist())))
        target.obs[name] = found.rename_categories(str)  # scanpy's tools expect text
    else:
        raise ValueError(
            f"annotate needs a NetworkX graph, an igraph graph or an AnnData, not a "
            f"{type(target).__name__}: for a table, use assign(cluster=result.labels)"
        )


def _matched(wanted: Sequence[Any], ids: Sequence[Any], labels: Ints, noun: str) -> list[Any]:
    if list(wanted) == list(ids):
        return labels.tolist()
    if len(wanted) != len(ids) and range in (type(wanted), type(ids)):
        raise ValueError(
            f"the result has {len(ids):,} labels for {len(wanted):,} {noun}s, and no names to "
            f"match them by: give the {noun}s names before taking a subset, or annotate the subset"
        )
    by_id, present = dict(zip(ids, labels.tolist(), strict=True)), set(wanted)
    if len(by_id) < len(ids) or len(present) < len(wanted):
        raise ValueError(f"the names of the {noun}s repeat: make them unique, so as to match them")
    if missing := [each for each in ids if each not in present]:
        holder = "graph" if noun == "node" else "AnnData"
        raise ValueError(f"the {holder} has no {noun} {missing[0]!r}, which was clustered")
    return [by_id.get(each) for each in wanted]
