"""The public functions: the whole job, and each stage alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from graphcluster import pipeline
from graphcluster.inputs.arrays import column_names
from graphcluster.inputs.dispatch import as_source, is_lazy
from graphcluster.inputs.labelled import in_order
from graphcluster.inputs.space import FEATURE_METRICS
from graphcluster.options import Options, check_choice, check_cluster_count, check_count, make_seed
from graphcluster.partitioning.subclusters import bounded_subclusters
from graphcluster.result import Result
from graphcluster.strategies import Strategy
from graphcluster.support.arrays import members
from graphcluster.support.progress import showing
from graphcluster.support.runtime import using_threads
from graphcluster.views.network import to_networkx, unique_ids

if TYPE_CHECKING:
    import networkx as nx


def cluster(
    data: Any,
    n_clusters: int | None = None,
    *,
    merge: Any = "auto",
    partition: Any = "metis",
    metric: str = "euclidean",
    n_neighbors: int | None = None,
    weight: str | None = "weight",
    standardize: bool | str | Sequence[float] = "auto",
    sample_weight: Any = None,
    min_cluster_size: int | None = None,
    noise: bool | float = False,
    seed: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Cluster points, a table or a graph.

    Args:
        data: a 2-D array-like or a SciPy sparse matrix; a pandas, Polars or Arrow table, which is
            a list of edges if it has columns named source and target; a NetworkX or igraph graph;
            an AnnData; or a Dask array or DataFrame.
        n_clusters: exactly this many clusters; None chooses the number.
        merge: "auto", "rirc", "threshold", "chameleon2", "structural", "nearest-pairs", a
            `Strategy`, or a function that scores `Pairs`.
        partition: "metis", "components", "singletons", or the caller's own sub-clusters, as one
            label for each row or as sets of ids.
        metric: "euclidean", "cosine", "manhattan" or "haversine" for points; "precomputed" for a
            matrix of distances; "adjacency" for a matrix of similarities.
        n_neighbors: neighbours for each point; None chooses.
        weight: the edge attribute, where larger means closer; None weighs every edge 1.
        standardize: "auto" prepares a table's columns and leaves an array alone. Also False, True
            for z-scores, "range", or a divisor for each column.
        sample_weight: a weight for each row, or the name of a table's column that holds them. A
            row of weight w counts as w identical rows.
        min_cluster_size: the fewest rows that a cluster may have.
        noise: give outliers the label -1. A share such as 0.95 makes that much of the rows noise,
            the sparsest first, and the hot spots that are left the clusters.
        seed: an integer, a random generator, or None for a different run each time.
        n_jobs: threads; None or -1 is every core.
        progress: show a bar; None shows it for long runs on a terminal.
    """
    standardize = in_order(standardize, column_names(data), "standardize")
    options = Options(
        merge, partition, metric, n_neighbors, standardize, min_cluster_size, noise,
        make_seed(seed), n_jobs,
    )  # fmt: skip
    check_choice("progress", progress, (None, False, True))
    with using_threads(n_jobs), showing(progress):
        if is_lazy(data):
            from graphcluster.distributed.fit import cluster_out_of_core

            if sample_weight is not None:
                raise ValueError("sample_weight does not work with Dask data")
            return cluster_out_of_core(data, n_clusters, options)
        source = as_source(data, metric, weight, options.standardize, sample_weight)
        options = replace(options, partition=in_order(partition, source.ids, "partition"))
        n_clusters = check_cluster_count(n_clusters, source.n_rows, options.min_size)
        return Result.at(pipeline.first_model(source, options, n_clusters), n_clusters)


def knn_graph(
    points: Any,
    n_neighbors: int | None = None,
    *,
    metric: str = "euclidean",
    standardize: bool | str | Sequence[float] = "auto",
    n_jobs: int | None = None,
) -> nx.Graph:
    """The graph that joins two points when either is among the other's nearest.

    Edges have a `weight` and a `distance`. Nodes have a `spacing`, the distance between the points
    around them, from which `partition` and `merge` find density valleys.
    """
    check_choice("metric", metric, (*FEATURE_METRICS, "precomputed"))
    standardize = in_order(standardize, column_names(points), "standardize")
    options = Options(
        metric=metric, n_neighbors=n_neighbors, standardize=standardize, n_jobs=n_jobs
    )
    source = as_source(points, metric, standardize=options.standardize)
    if source.network is not None:
        raise ValueError("knn_graph needs points or distances, but got a graph")
    with using_threads(n_jobs):
        source, options = pipeline.prepare(source, options, None)
        space = pipeline.make_space(source, options)
        return to_networkx(source, pipeline.make_sites(source, options, space))


def partition(
    graph: nx.Graph, max_size: int | None = None, *, weight: str | None = "weight", seed: Any = 0
) -> list[set[Any]]:
    """Cut a graph into sub-clusters by min-cut bisection: node sets of at most `max_size`."""
    check_count("max_size", max_size)
    source = as_source(graph, "adjacency", weight)
    sites = pipeline.make_sites(source, Options(metric="adjacency"), None)
    size = max_size or Strategy().max_subcluster_size(sites)
    parts, ids = bounded_subclusters(sites, size, make_seed(seed)), unique_ids(source)
    return [{ids[row] for row in rows.tolist()} for rows in members(parts[sites.of_row])]


def merge(
    graph: nx.Graph, parts: Iterable[Any], n_clusters: int | None = None, **options: Any
) -> Result:
    """Merge the sub-clusters `parts` of a graph. Takes the other keywords of `cluster`."""
    parts = parts if hasattr(parts, "__len__") else list(parts)
    return cluster(graph, n_clusters, partition=parts, **{"metric": "adjacency", **options})
