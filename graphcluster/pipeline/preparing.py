"""The stage before all others: from a table to points, and the space that points lie in."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from graphcluster.data.inputs.arrays import as_row_counts, check_points
from graphcluster.data.inputs.source import PointSource, Source, TableSource
from graphcluster.data.inputs.space import LEARNT, Space, Standardize
from graphcluster.data.tables.columns import are_places
from graphcluster.data.tables.preparation import CodedTable
from graphcluster.pipeline.options import Options
from graphcluster.support import progress


def prepare(source: Source, options: Options, n_clusters: int | None) -> tuple[Source, Options]:
    """The source with its points, and the options with the metric that a table calls for."""
    if not isinstance(source, TableSource):
        return source, options
    table, options = prepare_table(source.table, options, n_clusters)
    return source.prepared_as(table), options


def prepare_table(
    table: CodedTable, options: Options, n_clusters: int | None
) -> tuple[CodedTable, Options]:
    progress.stage("preparing the table")
    if options.standardize != "auto" or options.metric in ("cosine", "haversine"):
        return table.plain(options.metric), options
    if options.metric == "euclidean" and are_places(table.columns):
        return table.plain("haversine", in_degrees=True), replace(options, metric="haversine")
    table = table.weighted()
    return table.plain(options.metric) if table.needs_every_column(n_clusters) else table, options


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
