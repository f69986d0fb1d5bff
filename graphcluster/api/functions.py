"""The public functions: the whole job, and each stage alone."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from graphcluster import pipeline
from graphcluster.analysis.continuity import start_from
from graphcluster.api import hints
from graphcluster.api.result import Result
from graphcluster.chameleon.partitioning.subclusters import bounded_subclusters
from graphcluster.data.inputs.arrays import as_matrix, column_names, in_order
from graphcluster.data.inputs.dispatch import as_source, is_lazy, is_table
from graphcluster.data.inputs.guidance import known_labels
from graphcluster.data.inputs.source import MatrixSource, NetworkSource, TableSource
from graphcluster.data.inputs.space import FEATURE_METRICS
from graphcluster.outputs.views.rows import id_sets, to_networkx
from graphcluster.pipeline import options as checks
from graphcluster.pipeline.options import Options, make_seed
from graphcluster.strategies import Strategy
from graphcluster.strategies.structural import MAX_SUBCLUSTERS, StructuralEquivalence
from graphcluster.support.arrays import is_sparse
from graphcluster.support.atomic import StrPath
from graphcluster.support.extras import require
from graphcluster.support.progress import showing
from graphcluster.support.runtime import using_threads

if TYPE_CHECKING:
    import networkx as nx
MAX_POINTS = MAX_SUBCLUSTERS


def cluster(
    data: hints.Data,
    n_clusters: int | tuple[int, int] | None = None,
    *,
    merge: hints.Merge = "auto",
    partition: hints.Partition = "metis",
    metric: hints.Metric = "euclidean",
    n_neighbors: int | None = None,
    weight: str | None = "weight",
    standardize: hints.Scaling = "auto",
    sample_weight: hints.Weights | None = None,
    column_weights: Mapping[Any, float] | None = None,
    known: Any = None,
    start: Result | None = None,
    features: hints.Features | None = None,
    min_cluster_size: int | None = None,
    noise: bool | float = False,
    seed: hints.Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Cluster points, a table or a graph.

    Args:
        data: a 2-D array-like or a SciPy sparse matrix; a pandas, Polars or Arrow table, which is
            a list of edges if it has columns named source and target; a NetworkX or igraph graph;
            an AnnData; or a Dask array or DataFrame.
        n_clusters: exactly this many clusters, or the best count in a range such as (3, 10). None
            chooses the number.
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
        column_weights: for a table, what to multiply some columns' weights by, as in
            {"price": 3}. 0 leaves a column out.
        known: labels for some rows or nodes: a mapping or Series by id, the name of a column or
            node attribute, or an array in which -1, None and NaN mean unknown. Rows with the same
            label share a cluster, which takes the label as its name.
        start: an earlier result. Clusters that continue its own keep their numbers and names.
        features: for a graph, what is known of its nodes: names of their attributes, a table
            indexed by node, a dense or sparse matrix in the nodes' order, or an AnnData.
        min_cluster_size: the fewest rows that a cluster may have.
        noise: give outliers the label -1. With a share such as 0.95, the sparsest 95% of the rows
            are noise, and each dense patch that is left is a cluster.
        seed: an integer, a random generator, or None for a different run each time.
        n_jobs: threads; None or -1 is every core.
        progress: show a bar; None shows it for long runs on a terminal.

    Example:
        >>> points = [[0, 0], [0, 1], [1, 0], [1, 1], [8, 8], [8, 9], [9, 8]]
        >>> gc.cluster(points, n_clusters=2).labels.tolist()
        [0, 0, 0, 0, 1, 1, 1]
        >>> gc.cluster(nx.ring_of_cliques(3, 5))
        <Result: 15 nodes in 3 clusters of 5, 5, 5>
    """
    standardize = in_order(standardize, column_names(data), "standardize")
    seed = make_seed(seed)
    options = Options(
        merge, partition, metric, n_neighbors, standardize, min_cluster_size, noise, seed, n_jobs
    )
    checks.check_choice("progress", progress, (None, False, True))
    counts = checks.check_range(n_clusters)
    count: Any = None if counts else n_clusters
    if start is not None and not isinstance(start, Result):
        raise ValueError(f"start needs an earlier Result, not a {type(start).__name__}")
    if column_weights is not None and not is_table(data):
        raise ValueError("column_weights needs a table with named columns, such as a DataFrame")
    with using_threads(n_jobs), showing(progress):
        if is_lazy(data):
            from graphcluster.pipeline.distributed.fit import fit_out_of_core

            by_row = {"sample_weight": sample_weight, "features": features, "known": known}
            for name, value in (by_row | {"start": start}).items():
                if value is not None:
                    raise ValueError(f"{name} does not work with Dask data")
            model = fit_out_of_core(data, count, options, column_weights)
            return _lazy_result().at(model, count and int(count), None, None).within(counts)
        column = known if isinstance(known, str) else None
        source = as_source(
            data, metric, weight, options.standardize, sample_weight, column, column_weights
        )
        if column_weights is not None and not isinstance(source, TableSource):
            raise ValueError("column_weights does not work with a table of edges or distances")
        options = replace(options, partition=in_order(partition, source.ids, "partition"))
        count = checks.check_cluster_count(count, source.n_rows, options.min_size)
        labels = None if known is None else known_labels(known, source, data)
        earlier = None if start is None else start_from(start, source)
        if features is None:
            model = pipeline.first_model(source, options, count)
        else:
            from graphcluster.pipeline.features import model_with_features  # it needs pandas

            model = model_with_features(source, features, options, count)
        result = Result.at(model, count, labels, earlier).within(counts)
    if metric == "adjacency" and is_sparse(data):  # copied only now, when memory is free again
        source = replace(cast(MatrixSource, result.source), matrix=as_matrix(data))
        result.model = replace(result.model, source=source)
    return result


def knn_graph(
    points: hints.Points,
    n_neighbors: int | None = None,
    *,
    metric: hints.Metric = "euclidean",
    standardize: hints.Scaling = "auto",
    n_jobs: int | None = None,
) -> nx.Graph:
    """The graph that joins two points when either is among the other's nearest.

    Edges have a `weight` and a `distance`. Nodes have a `spacing`, the typical distance between the
    points around them, which tells `partition` and `merge` where the data is sparse.

    Example:
        >>> sorted(gc.knn_graph([[0], [1], [5], [7]], n_neighbors=1).edges)
        [(0, 1), (2, 3)]
    """
    checks.check_choice("metric", metric, (*FEATURE_METRICS, "precomputed"))
    standardize = in_order(standardize, column_names(points), "standardize")
    options = Options(
        metric=metric, n_neighbors=n_neighbors, standardize=standardize, n_jobs=n_jobs
    )
    source = as_source(points, metric, standardize=options.standardize)
    if isinstance(source, NetworkSource):
        raise ValueError("knn_graph needs points or distances, but got a graph")
    with using_threads(n_jobs):
        source, options = pipeline.prepare(source, options, None)
        space = pipeline.make_space(source, options)
        return to_networkx(source, pipeline.make_sites(source, options, space))


def partition(
    graph: hints.Network,
    max_size: int | None = None,
    *,
    weight: str | None = "weight",
    seed: hints.Seed = 0,
) -> list[set[Hashable]]:
    """Cut a graph into sub-clusters by min-cut bisection: node sets of at most `max_size`.

    Example:
        >>> sorted(map(sorted, gc.partition(nx.barbell_graph(3, 0), max_size=3)))
        [[0, 1, 2], [3, 4, 5]]
    """
    checks.check_count("max_size", max_size)
    source = as_source(graph, "adjacency", weight)
    sites = pipeline.make_sites(source, Options(metric="adjacency"), None)
    size = max_size or Strategy().max_subcluster_size(sites)
    return id_sets(source, bounded_subclusters(sites, size, make_seed(seed))[sites.of_row])


def merge(
    graph: hints.Network, parts: hints.Parts, n_clusters: int | None = None, **options: Any
) -> Result:
    """Merge the sub-clusters `parts` of a graph. Takes the other keywords of `cluster`.

    Example:
        >>> parts = [{0, 1}, {2, 3}, {4, 5}, {6, 7}]
        >>> sorted(map(sorted, gc.merge(nx.barbell_graph(4, 0), parts, 2).communities))
        [[0, 1, 2, 3], [4, 5, 6, 7]]
    """
    options.setdefault("metric", "adjacency")
    parts = list(parts) if isinstance(parts, Iterator) else parts
    return cluster(graph, n_clusters, partition=parts, **options)


def load(path: StrPath) -> Result:
    """Read a file that `Result.save` wrote. Nothing is refitted, and no code in it is run.

    Example:
        >>> gc.cluster(nx.ring_of_cliques(3, 5)).save("ring.gcl")
        >>> gc.load("ring.gcl")
        <Result: 15 nodes in 3 clusters of 5, 5, 5>
    """
    from graphcluster.outputs.saved import read

    clustering = read(path)
    kind = Result if clustering.row_labels is not None else _lazy_result()
    return kind(**vars(clustering))


def _lazy_result() -> type[Result]:
    require("dask.array", "dask")
    from graphcluster.api.lazy_result import LazyResult

    return LazyResult


def mchameleon(
    points: hints.Points,
    n_clusters: int | None = None,
    stop: Any = "max",
    n_jobs: int | None = None,
) -> Result:
    """Cluster z-scored points by structural equivalence on their complete graph."""
    if is_lazy(points):
        raise ValueError("M-Chameleon needs every row at once: call compute() on the Dask data")
    source = as_source(points, "euclidean", standardize=True)
    if isinstance(source, NetworkSource):
        raise ValueError("M-Chameleon needs points; for a graph, use merge='structural'")
    if len(source.ids) > MAX_POINTS:
        raise ValueError(
            f"exact M-Chameleon takes {MAX_POINTS:,} points at most, as it holds every pair, "
            f'but got {len(source.ids):,}: use cluster(data, merge="structural") instead'
        )
    strategy = StructuralEquivalence(stop)
    return cluster(
        source, n_clusters, merge=strategy, partition="singletons", standardize=True, n_jobs=n_jobs
    )
