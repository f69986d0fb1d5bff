"""A result seen on its sites, which are few even when the rows are millions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.sites.sites import NeighborSites
from graphcluster.support.arrays import Ints

if TYPE_CHECKING:
    from graphcluster.result import Result


def site_labels(result: Result) -> Ints:
    """The cluster of each site. An outlier has the cluster that it lies nearest to.

    Sites whose whole group is noise have the number `n_clusters`, which is no cluster.
    """
    return np.minimum(result.site_labels, result.n_clusters)


def is_network(result: Result) -> bool:
    """Whether the edges were the caller's own, not found between neighbouring points."""
    return result.source.network is not None or not isinstance(result.model.sites, NeighborSites)


def row_noun(result: Result) -> str:
    return "node" if is_network(result) else "row"


def node_names(result: Result) -> Sequence[Any]:
    """The ids, or a `label` or `name` that every node has: graph files often number their nodes."""
    network, ids = result.source.network, result.source.ids
    for key in ("label", "name") if network is not None else ():
        if all(isinstance(name, str) and name for _, name in network.nodes(key)):
            return [network.nodes[node][key] for node in ids]
    return ids


def links(result: Result, most: int) -> tuple[Ints, Ints]:
    """The graph's edges as pairs of rows: all of them, or a sample of `most`."""
    sites = result.model.sites
    tails, heads, _ = sites.graph.edges()
    if len(tails) > most:
        kept = np.random.default_rng(0).choice(len(tails), most, replace=False)
        tails, heads = tails[kept], heads[kept]
    row_at = np.empty(sites.graph.n_nodes, np.int64)
    row_at[sites.of_row] = np.arange(len(sites.of_row))
    return row_at[tails], row_at[heads]
