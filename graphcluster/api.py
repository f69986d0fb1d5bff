"""The public functions: the whole job, and each stage alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from graphcluster import pipeline
from graphcluster.inputs.source import Source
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
    standardize: bool | Sequence[float] = False,
    min_cluster_size: int | None = None,
    noise: bool = False,
    seed: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Cluster points or a graph.

    Args:
        data: a 2-D array-like, a DataFrame, a SciPy sparse matrix or any NetworkX graph.
        n_clusters: exactly this many clusters; None chooses the number.
        merge: "auto", "rirc", "threshold", "chameleon2", "structural", "nearest-pairs", a
            `Strategy`, or a function that scores `Pairs`.
        partition: "metis", "components", "singletons", or the caller's own sub-clusters, as one
            label for each row or as sets of ids.
        metric: "euclidean", "cosine", "manhattan" or "haversine" for points; "precomputed" for a
            matrix of distances; "adjacency" for a matrix of similarities.
        n_neighbors: neighbours for each point; None chooses.
        weight: the edge attribute, where larger means closer; None weighs every edge 1.
        standardize: z-score the columns first, or divide them by these numbers.
        min_cluster_size: the fewest rows that a cluster may have.
        noise: give outliers the label -1.
        seed: an integer, a random generator, or None for a different run each time.
        n_jobs: threads; None or -1 is every core.
        progress: show a bar; None shows it for long runs on a terminal.
    """
    options = Options(
        merge, partition, metric, n_neighbors, standardize, min_cluster_size, noise,
        make_seed(seed), n_jobs,
    )  # fmt: skip
    check_choice("progress", progress, (None, False, True))
    if hasattr(data, "__dask_graph__"):
        from graphcluster.distributed.fit import cluster_out_of_core

        with using_threads(n_jobs), showing(progress):
            return cluster_out_of_core(data, n_clusters, options)
    source = Source.of(data, metric, weight)
    n_clusters = check_cluster_count(n_clusters, len(source.ids), options.min_size)
    with using_threads(n_jobs), showing(progress):
        space = pipeline.make_space(source, options)
        return Result.at(pipeline.model_for(source, options, space, n_clusters), n_clusters)


def knn_graph(
    points: Any,
    n_neighbors: int | None = None,
    *,
    metric: str = "euclidean",
    standardize: bool | Sequence[float] = False,
    n_jobs: int | None = None,
) -> nx.Graph:
    """The graph that joins two points when either is among the other's nearest.

    Edges have a `weight` and a `distance`. Nodes have a `spacing`, the distance between the points
    around them, from which `partition` and `merge` find density valleys.
    """
    check_choice("metric", metric, (*FEATURE_METRICS, "precomputed"))
    options = Options(
        metric=metric, n_neighbors=n_neighbors, standardize=standardize, n_jobs=n_jobs
    )
    source = Source.of(points, metric)
    if source.network is not None:
        raise ValueError("knn_graph needs points or distances, but got a graph")
    with using_threads(n_jobs):
        space = pipeline.make_space(source, options)
        return to_networkx(source, pipeline.make_sites(source, options, space))


def partition(
    graph: nx.Graph, max_size: int | None = None, *, weight: str | None = "weight", seed: Any = 0
) -> list[set[Any]]:
    """Cut a graph into sub-clusters by min-cut bisection: node sets of at most `max_size`."""
    check_count("max_size", max_size)
    source = Source.of(graph, "adjacency", weight)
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
