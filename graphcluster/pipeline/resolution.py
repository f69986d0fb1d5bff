"""How finely to fit for a number of clusters, and whether an earlier fit will do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from graphcluster.hierarchy.cut import splits_for_best_level
from graphcluster.inputs.source import PointSource, Source
from graphcluster.inputs.space import Space
from graphcluster.neighbors.exact import TREE_COLUMNS
from graphcluster.options import Options
from graphcluster.pipeline.fitting import fit, make_sites
from graphcluster.pipeline.model import Model
from graphcluster.pipeline.preparing import make_space, prepare
from graphcluster.sites.points import relink
from graphcluster.sites.sites import PointSites, Sites, budget_of
from graphcluster.support.arrays import is_sparse

CONDENSE_FROM = 20_000
_HOT_SPOT_ROWS = 500_000
_WIDE_COLUMNS = 32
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
        finer = budget_for(source, options, space, len(splits_for_best_level(model.hierarchy)) + 1)
        if finer is not None and finer <= budget:
            break
        budget = finer
        model = fit(source, options, make_sites(source, options, space, budget))
    return model


def budget_for(
    source: Source, options: Options, space: Space | None, n_clusters: int
) -> int | None:
    """How many sites to condense the rows into, or None to keep them all."""
    if space is None or not isinstance(source, PointSource):
        return None
    if is_sparse(source.points) or not options.uses_metis:
        return None
    n_rows, n_columns = source.points.shape
    if source.sample_weight is not None:
        n_rows = np.count_nonzero(source.sample_weight)
    n_columns = n_columns if space.columns is None else len(space.columns)
    if n_columns <= TREE_COLUMNS:
        budget, fewest_rows = int(np.clip(n_rows // 25, 5_000, 100_000)), CONDENSE_FROM
    elif n_columns <= _WIDE_COLUMNS:  # from here on, no tree finds the sites quickly
        budget, fewest_rows = 10_000, 2 * CONDENSE_FROM
    else:  # a sample of wide rows loses much, and comparing with it saves little
        budget, fewest_rows = 16_000, 10 * CONDENSE_FROM
    if options.finds_hot_spots:  # a hot spot may be smaller than one site's cell
        fewest_rows = max(fewest_rows, _HOT_SPOT_ROWS)
    while budget < _SITES_PER_CLUSTER * n_clusters:
        budget *= 2
    return budget if n_rows > max(fewest_rows, 2 * budget) else None
