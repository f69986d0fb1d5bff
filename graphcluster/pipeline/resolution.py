"""What to fit for a count: which points, in what space, how finely, or an earlier fit again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from graphcluster.chameleon.hierarchy.cut import label_leaves, splits_for_best_level
from graphcluster.chameleon.refine.rows import usual_lengths
from graphcluster.chameleon.sites.points import relink
from graphcluster.chameleon.sites.sites import CondensedSites, PointSites, Sites, budget_of
from graphcluster.data.inputs.arrays import as_row_counts, check_points
from graphcluster.data.inputs.source import PointSource, Source, TableSource
from graphcluster.data.inputs.space import LEARNT, Space, Standardize
from graphcluster.data.tables.columns import are_places
from graphcluster.graph.neighbors.exact import TREE_COLUMNS
from graphcluster.pipeline.fitting import Model, fit, make_sites
from graphcluster.pipeline.options import Options
from graphcluster.support import progress
from graphcluster.support.arrays import is_sparse

SITES = 3000  # the one scale at which points are seen, however many they are
_HOT_SPOT_SITES = 250_000
_SITES_PER_CLUSTER = 60
_TIGHT = 0.05  # of the volume among a site's neighbours; in a cloud its cell takes about a tenth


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
    if earlier is not None and not getattr(options.merge, "can_fit", True):
        budget = budget_of(earlier.sites)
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
        finer = budget_for(source, options, space, _count_seen(model))
        if finer is not None and finer <= budget:
            break
        budget = finer
        model = fit(source, options, make_sites(source, options, space, budget))
    return model


def _count_seen(model: Model) -> int:
    """The clear clusters of the best level, or a guess if groups are too many to be seen.

    That shows as rows that lie far closer to their sites than the sites do to each other.
    """
    sites, hierarchy = model.sites, model.hierarchy
    splits = splits_for_best_level(hierarchy)
    clusters = label_leaves(hierarchy, splits[hierarchy.separations[splits] > 0])[model.parts]
    is_mostly_one = 2 * np.bincount(clusters).max() > len(clusters)
    if is_mostly_one and isinstance(sites, CondensedSites) and len(sites.row_distances):
        stride = 1 + len(sites.of_row) // SITES
        rows = stride * np.flatnonzero(sites.row_distances[::stride])
        ratios = sites.row_distances[rows] / usual_lengths(sites)[sites.of_row[rows]]
        share = np.median(ratios) ** sites.dimension if len(rows) else 1
        if sites.space.blur is None and share < _TIGHT * (1 - 1 / sites.dimension):
            return sites.graph.n_nodes // 2
    return int(clusters.max()) + 1


def budget_for(
    source: Source, options: Options, space: Space | None, n_clusters: int
) -> int | None:
    """How many sites to condense the rows into, or None to keep them all."""
    if space is None or is_sparse(source.located) or not options.uses_metis:
        return None
    n_rows, n_columns = source.located.shape
    n_columns = n_columns if space.columns is None else len(space.columns)
    if source.sample_weight is not None:
        n_rows = np.count_nonzero(source.sample_weight)
    budget = SITES
    if n_columns <= TREE_COLUMNS:  # a long thin shape needs more, and a tree finds them quickly
        budget = max(2 * SITES, int(20 * np.sqrt(n_rows)) * (space.blur is None))
    if options.finds_hot_spots:  # a hot spot may be smaller than one site's cell
        budget = _HOT_SPOT_SITES
    while budget < _SITES_PER_CLUSTER * n_clusters:
        budget *= 2
    return budget if n_rows > 2 * budget else None


def prepare(source: Source, options: Options, n_clusters: int | None) -> tuple[Source, Options]:
    """The source with its points, and the options with the metric that a table calls for."""
    if not isinstance(source, TableSource):
        return source, options
    progress.stage("preparing the table")
    if options.standardize != "auto" or options.metric in ("cosine", "haversine"):
        table = source.table.plain(options.metric)
    elif options.metric == "euclidean" and are_places(source.table.columns):
        options = replace(options, metric="haversine")
        table = source.table.plain(options.metric, in_degrees=True)
    elif (table := source.table.weighted()).needs_every_column(n_clusters):
        table = table.plain(options.metric)
    return source.prepared_as(table), options


def suits(source: Source, n_clusters: int | None) -> bool:
    """Whether the source is prepared as it would be for this many clusters."""
    if not isinstance(source, TableSource) or source.table.most_clusters is None:
        return True
    return source.table.is_weighted != source.table.needs_every_column(n_clusters)


def scaling(source: Source, options: Options) -> Standardize:
    """What is left of `standardize` for the space to do."""
    if options.standardize != "auto":
        return options.standardize
    table = source.table if isinstance(source, TableSource) else None
    return "range" if table and table.most_clusters and not table.is_weighted else False


def make_space(source: Source, options: Options) -> Space | None:
    """Where the rows lie, if they are points."""
    if source.coordinates is not None and source.link_share:
        return Space(LEARNT, 1.0)
    if source.coordinates is not None:
        return Space.fit(source.coordinates, "euclidean", False, None)
    if not isinstance(source, PointSource):
        return None
    points, weights = source.points, source.sample_weight
    check_points(points, options.metric, source.point_names)
    if weights is not None:
        points = points if weights.all() else points[np.flatnonzero(weights)]
        weights = as_row_counts(weights[weights > 0])
    space = Space.fit(points, options.metric, scaling(source, options), weights)
    return for_table(space, source, options)


def for_table(space: Space, source: Source, options: Options) -> Space:
    """With a table's blur, and with the weights of its columns if scaling has divided them out."""
    preparation = isinstance(source, TableSource) and source.table.preparation
    if preparation and space.scale is not None and not isinstance(options.standardize, tuple):
        space = replace(space, scale=space.scale / preparation.plain_weights)
    if not preparation or preparation.blur is None:
        return space
    blur = preparation.blur if space.columns is None else preparation.blur[:, space.columns]
    return replace(space, blur=blur * space.prescale)
