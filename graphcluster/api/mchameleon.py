"""Exact M-Chameleon: the pipeline with one sub-cluster for each point."""

from typing import Any

from graphcluster.api.functions import cluster
from graphcluster.api.hints import Points
from graphcluster.api.result import Result
from graphcluster.data.inputs.dispatch import as_source, is_lazy
from graphcluster.data.inputs.source import NetworkSource
from graphcluster.strategies.structural import MAX_SUBCLUSTERS, StructuralEquivalence

MAX_POINTS = MAX_SUBCLUSTERS


def mchameleon(
    points: Points, n_clusters: int | None = None, stop: Any = "max", n_jobs: int | None = None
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
