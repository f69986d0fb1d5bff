"""What every view asks of a result: the kind of data, and its members and their links."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.sites.sites import NeighborSites, PointSites
from graphcluster.data.inputs.source import NetworkSource, PointSource, Source, TableSource
from graphcluster.pipeline import Model
from graphcluster.support.arrays import Ints, is_sparse

FEW_COLUMNS, _MANY_COLUMNS = 20, 100


def site_labels(result: Clustering) -> Ints:
    """The cluster of each site. An outlier has the cluster that it lies nearest to.

    Sites whose whole group is noise have the number after the last cluster's.
    """
    return np.minimum(result.site_labels, len(result.sizes))


def is_network(model: Model) -> bool:
    """Whether the edges were the caller's own, not found between neighbouring points."""
    source = model.source
    is_given = isinstance(source, NetworkSource) or source.link_share is not None
    return is_given or not isinstance(model.sites, NeighborSites)


def is_embedding(source: Source) -> bool:
    """Whether its columns are many and only numbered, so that none means much by itself.

    Years, weeks and questions are numbered too, but are fewer, and rarely hold negative values.
    """
    if not isinstance(source, PointSource) or (width := source.points.shape[1]) <= FEW_COLUMNS:
        return False
    if source.columns is None:
        return True
    stems = {re.sub(r"\d+", "#", str(name)) for name in source.columns}
    is_counted = len(stems) == 1 and re.search(r"(?<!\d)0*[01]\D*$", str(source.columns[0]))
    is_plain = is_counted and not (
        isinstance(source, TableSource) and source.points is not source.table.cells
    )
    return bool(is_plain and (width > _MANY_COLUMNS or source.points[:1000].min() < 0))


def row_noun(model: Model) -> str:
    return "node" if is_network(model) else "row"


def node_names(source: Source) -> Sequence[Any]:
    """The ids, or a `label` or `name` that every node has: graph files often number their nodes."""
    ids, nodes = source.ids, source.graph.nodes if isinstance(source, NetworkSource) else {}
    for key in "label", "name":
        names = [attributes.get(key) for attributes in nodes.values()]
        if all(isinstance(name, str) and name for name in names) and 2 * len(set(names)) > len(ids):
            return names
    return ids


def largest(sizes: Sequence[int], count: int) -> list[int]:
    """The numbers of the `count` largest clusters, in order."""
    return sorted(c for c in sorted(range(len(sizes)), key=lambda c: -sizes[c])[:count] if sizes[c])


def typical_rows(result: Clustering, rows: Ints, groups: list[Ints], count: int) -> list[Ints]:
    """In each group of places in `rows`: those nearest its mean, or its best connected nodes."""
    sites, found = result.model.sites, []
    if isinstance(sites, NeighborSites):
        by_site = sites.spacing
    else:
        by_site = -sites.graph.weight_inside(site_labels(result))
    for own in (rows[group] for group in groups):
        remoteness = by_site[sites.of_row[own]]
        if isinstance(sites, PointSites) and len(own):
            points = sites.space.embed(result.source.located[own])
            mean = np.asarray(points.sum(axis=0)) / len(own)
            if is_sparse(points):  # the squared distance less a constant
                remoteness = points.power(2).sum(axis=1) - 2 * (points @ mean)
            else:
                points = points - mean
                remoteness = np.einsum("ij,ij->i", points, points)
        # Only the nearest are sorted. Ties go by site, so that the rows' order does not matter.
        limit = np.partition(remoteness, count)[count] if len(own) > count else np.inf
        near = remoteness <= limit
        found.append(own[near][np.lexsort((sites.of_row[own[near]], remoteness[near]))[:count]])
    return found


def links(result: Clustering, most: int) -> tuple[Ints, Ints]:
    """The graph's edges as pairs of rows: all of them, or a sample of `most`."""
    sites = result.model.linked
    tails, heads, _ = sites.graph.edges()
    if len(tails) > most:
        kept = np.random.default_rng(0).choice(len(tails), most, replace=False)
        tails, heads = tails[kept], heads[kept]
    row_at = np.empty(sites.graph.n_nodes, np.int64)
    row_at[sites.of_row] = np.arange(len(sites.of_row))
    return row_at[tails], row_at[heads]
