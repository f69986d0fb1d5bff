"""How finely to fit for a number of clusters, and whether an earlier fit will do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from graphcluster.hierarchy.cut import splits_for_best_level
from graphcluster.inputs.source import Source
from graphcluster.inputs.space import Space
from graphcluster.neighbors.exact import TREE_COLUMNS
from graphcluster.options import Options
from graphcluster.pipeline.fitting import fit, make_sites
from graphcluster.pipeline.model import Model
from graphcluster.pipeline.preparing import make_space, prepare
from graphcluster.sites.points import relink
from graphcluster.sites.sites import PointSites, Sites, budget_of
from graphcluster.support.arrays import is_sparse

SITES = 3000  # the one scale at which points are seen, however many they are
_HOT_SPOT_SITES = 250_000
_SITES_PER_CLUSTER = 60


def first_model(source: Source, options: Options, n_clusters: int | None) -> Model:
    source, options = prepare(source, options, n_clusters)
    return model_for(source, options, make_space(source, options), n_clusters)


def model_for(
    source: Source,
    options: Options,
    space: Space | None,
    n_clusters: int | None,
    earlier: Model | None = None,
    make_sites: Callable[[Source, Options, Any, int | None], Sites] = make_sites,
) -> Model:
    """The model to cut `n_clusters` from: the `earlier` one, unless it is too coarse for that."""
    if earlier is not None and n_clusters is not None and n_clusters == earlier.subdivided_for:
        return earlier
    budget = budget_for(source, options, space, n_clusters or 0)
    if earlier is not None and budget_of(earlier.sites) == budget:
        sites = earlier.sites
        if earlier.subdivided_for is None:
            if min(n_clusters or 1, sites.graph.n_nodes) <= earlier.hierarchy.n_leaves:
                return earlier
        elif options.chooses_neighbors and isinstance(sites, PointSites):
            sites = relink(sites, None)
        return fit(source, options, sites, n_clusters)

    model = fit(source, options, make_sites(source, options, space, budget), n_clusters)
    while n_clusters is None and budget is not None:
        # So many clusters may be found that they have too few sites each to be trusted.
        is_clear = model.hierarchy.separations[splits_for_best_level(model.hierarchy)] > 0
        finer = budget_for(source, options, space, int(is_clear.sum()) + 1)
        if finer is not None and finer <= budget:
            break
        budget = finer
        model = fit(source, options, make_sites(source, options, space, budget))
    return model


def budget_for(
    source: Source, options: Options, space: Space | None, n_clusters: int
) -> int | None:
    """How many sites to condense the rows into, or None to keep them all."""
    if space is None:
        return None
    if is_sparse(source.located) or not options.uses_metis:
        return None
    n_rows, n_columns = source.located.shape
    n_columns = n_columns if space.columns is None else len(space.columns)
    budget = SITES * (1 + (n_columns <= TREE_COLUMNS))  # thin shapes need more, and a tree is quick
    if source.sample_weight is not None:
        n_rows = np.count_nonzero(source.sample_weight)
    if options.finds_hot_spots:  # a hot spot may be smaller than one site's cell
        budget = _HOT_SPOT_SITES
    while budget < _SITES_PER_CLUSTER * n_clusters:
        budget *= 2
    return budget if n_rows > 1.5 * budget else None
