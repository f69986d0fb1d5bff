"""A result seen on its sites, which are few even when the rows are millions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.clustering import Clustering
from graphcluster.inputs.listed import node_attributes
from graphcluster.sites.sites import NeighborSites
from graphcluster.support.arrays import Ints

if TYPE_CHECKING:
    from graphcluster.inputs.source import Source
    from graphcluster.pipeline import Model

FEW_COLUMNS = 20


def site_labels(result: Clustering) -> Ints:
    """The cluster of each site. An outlier has the cluster that it lies nearest to.

    Sites whose whole group is noise have the number after the last cluster's.
    """
    return np.minimum(result.site_labels, len(result.sizes))


def is_network(model: Model) -> bool:
    """Whether the edges were the caller's own, not found between neighbouring points."""
    return model.source.network is not None or not isinstance(model.sites, NeighborSites)


def has_anonymous_columns(source: Source) -> bool:
    """Whether they are many and only numbered, as in an embedding, so that none means much."""
    if source.points is None or source.points.shape[1] <= FEW_COLUMNS:
        return False
    stems = {re.sub(r"\d+$", "", str(name)) for name in source.columns or ()}
    return len(stems) <= 1 and source.points is source.values


def row_noun(model: Model) -> str:
    return "node" if is_network(model) else "row"


def node_names(source: Source) -> Sequence[Any]:
    """The ids, or a `label` or `name` that every node has: graph files often number their nodes."""
    network, ids = source.network, source.ids
    for key in ("label", "name") if network is not None else ():
        records = node_attributes(network)
        names = [records.get(node, {}).get(key) for node in ids]
        if all(isinstance(name, str) and name for name in names) and 2 * len(set(names)) > len(ids):
            return names
    return ids


def links(result: Clustering, most: int) -> tuple[Ints, Ints]:
    """The graph's edges as pairs of rows: all of them, or a sample of `most`."""
    sites = result.model.sites
    tails, heads, _ = sites.graph.edges()
    if len(tails) > most:
        kept = np.random.default_rng(0).choice(len(tails), most, replace=False)
        tails, heads = tails[kept], heads[kept]
    row_at = np.empty(sites.graph.n_nodes, np.int64)
    row_at[sites.of_row] = np.arange(len(sites.of_row))
    return row_at[tails], row_at[heads]
