"""Fitting a graph whose nodes have features: by both, or by the one that can be trusted."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from graphcluster.data.inputs.arrays import check_points
from graphcluster.data.inputs.features import node_features
from graphcluster.data.inputs.source import NetworkSource, PointSource, Source
from graphcluster.pipeline.fitting import Model, cut, fit, make_sites
from graphcluster.pipeline.options import Options
from graphcluster.pipeline.resolution import first_model, make_space, model_for, prepare, scaling
from graphcluster.strategies.default.chance import compression
from graphcluster.strategies.default.linked import linked_coordinates, nearest_rows
from graphcluster.support.arrays import Matrix


def model_with_features(
    source: Source, features: Any, options: Options, n_clusters: int | None
) -> Model:
    if not isinstance(source, NetworkSource) and options.metric != "adjacency":
        raise ValueError(
            'features is for a graph, or a matrix with metric="adjacency": for positions, '
            "pass knn_graph(positions)"
        )
    known = node_features(features, source, options.standardize)
    sites = make_sites(source, options, None)
    nodes = sites.of_row[known.ids]
    rows, nodes = _as_points(known, options)[np.argsort(nodes)], np.sort(nodes)

    def fit_at(points: Matrix, link_share: float) -> Model:
        placed = replace(source, coordinates=points[sites.of_row], link_share=link_share)
        return first_model(placed, options, n_clusters)

    by_links = cache(lambda: fit(replace(source, link_share=1.0), options, sites))
    communities = cache(lambda: cut(by_links(), None).labels)
    if both := linked_coordinates(rows, nodes, sites.graph.normalized(), communities):
        return fit_at(*both)
    # Under 1, the communities could be chance, as any sparse graph can be cut into some.
    if (evidence := compression(sites.graph, communities())) < 1:
        by_features = fit_at(rows[nearest_rows(sites.graph, nodes)], 0.0)
        if not evidence or cut(by_features, None).labels.any():
            return by_features
    return model_for(by_links().source, options, None, n_clusters, by_links())


def _as_points(known: Source, options: Options) -> Matrix:
    metric = "euclidean" if options.metric == "adjacency" else options.metric
    # As for two clusters, so that columns which are unrelated to each other are still kept.
    known, options = prepare(known, Options(metric=metric, standardize=options.standardize), 2)
    assert isinstance(known, PointSource)
    if options.metric == "euclidean" and not scaling(known, options):
        check_points(known.points, metric, known.point_names)
        return known.points.astype(float, copy=False)
    assert (space := make_space(known, options)) is not None
    return space.embed(known.points)
