"""What every view asks of a result: the kind of data, and its members and their links."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.sites.sites import NeighborSites
from graphcluster.data.inputs.source import NetworkSource, PointSource, Source, TableSource
from graphcluster.pipeline import Model
from graphcluster.support.arrays import Ints

FEW_COLUMNS, _MANY_COLUMNS = 20, 100


def is_network(model: Model) -> bool:
    """Whether the edges were the caller's own, not found between neighbouring points."""
    source = model.source
    is_given = isinstance(source, NetworkSource) or source.link_share is not None
    return is_given or not isinstance(model.sites, NeighborSites)


def is_embedding(source: Source) -> bool:
    """Whether its columns are many and only numbered, so that none means much by itself.

    Columns for years or questions are numbered too, but are fewer and rarely negative.
    """
    if not isinstance(source, PointSource) or (width := source.points.shape[1]) <= FEW_COLUMNS:
        return False
    if source.columns is None:
        return True
    stems = {re.sub(r"\d+", "#", str(name)) for name in source.columns}
    is_counted = len(stems) == 1 and re.search(r"(?<!\d)0*[01]\D*$", str(source.columns[0]))
    is_prepared = isinstance(source, TableSource) and source.points is not source.table.cells
    is_plain = is_counted and not is_prepared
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


def links(result: Clustering, most: int) -> Ints:
    """The graph's edges as pairs of rows: all of them, or a sample of `most`."""
    sites = result.model.linked
    pairs = np.column_stack(sites.graph.edges()[:2])
    if len(pairs) > most:
        pairs = np.random.default_rng(0).choice(pairs, most, replace=False)
    row_at = np.empty(sites.graph.n_nodes, np.int64)
    row_at[sites.of_row] = np.arange(len(sites.of_row))
    return row_at[pairs]
