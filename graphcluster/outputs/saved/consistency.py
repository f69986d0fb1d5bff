"""Checking that the arrays of a loaded result fit together, since kernels check no bounds."""

from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.sites.sites import (
    CondensedSites,
    MeasuredSites,
    NeighborSites,
    PointSites,
    Sites,
)
from graphcluster.data.inputs.source import MatrixSource, NetworkSource, PointSource, TableSource
from graphcluster.data.tables.preparation import CodedTable


def check_consistent(result: Clustering) -> None:
    model, tree = result.model, result.hierarchy
    sites, source = model.sites, model.source
    n_rows, n_sites, n_merges = len(source.ids), sites.graph.n_nodes, len(tree)
    n_held = n_rows if len(sites.of_row) else 0  # a result for Dask data holds none
    _check_sites(sites, n_held)
    # A cluster that is all noise keeps a number among the sites.
    n_numbers = len(result.sizes) + (0 if result.is_outlier is None else n_sites)
    check_indices("site_labels", result.site_labels, (n_sites,), n_numbers)
    check_indices("model/parts", model.parts, (n_sites,), tree.n_leaves)
    check_indices("hierarchy/children", tree.children, (n_merges, 2), 2 * n_merges)
    check_indices("hierarchy/contacts", tree.contacts, (n_merges, 2), tree.n_leaves)
    check_indices("splits", result.splits, (len(result.splits),), n_merges)
    _check_shape("unsplit", result.unsplit, (n_sites,))
    _check_shape("is_outlier", result.is_outlier, (n_sites,))
    _check_shape("source/sample_weight", source.sample_weight, (n_rows,))
    if isinstance(source, MatrixSource):
        _check_shape("source/matrix", source.matrix, (n_rows, n_rows))
    if isinstance(source, NetworkSource):
        for ends in source.graph.tails, source.graph.heads:
            check_indices("the edges' ends", ends, (len(source.graph.tails),), n_rows)
    if source.coordinates is not None and isinstance(sites, PointSites):
        _check_shape("source/coordinates", source.coordinates, (n_rows, source.located.shape[1]))
        n_columns = sites.space.embed(source.located[:1]).shape[1]
        _check_shape("sites/points", sites.points, (n_sites, n_columns))
    if isinstance(source, TableSource):
        _check_table(source.table, n_held, np.shape(source.points)[1])
    if isinstance(source, PointSource) and isinstance(sites, PointSites):
        _check_shape("source/points", source.points, (n_held, source.points.shape[1]))
        n_columns = sites.space.embed(source.points[:1]).shape[1]
        _check_shape("sites/points", sites.points, (n_sites, n_columns))


def _check_table(table: CodedTable, n_held: int, n_dimensions: int) -> None:
    assert (preparation := table.preparation) is not None
    n_rows, n_columns, donors = n_held or len(table.cells), len(table.used), preparation.donors
    _check_shape("table/cells", table.cells, (n_rows, n_columns))
    _check_shape("table/counts", table.counts, (n_rows,))
    check_indices("table/n_levels", preparation.n_levels, (n_columns,), 2**31)
    check_indices("table/measured", preparation.measured, (len(preparation.measured),), n_columns)
    for array in (
        *vars(preparation.scales).values(),
        donors.weights,
        donors.rates,
        donors.bandwidths,
        preparation.weights,
    ):
        _check_shape("an array for the table's columns", array, (n_columns,))
    for array in donors.values, donors.is_empty:
        _check_shape("table/donors", array, (n_columns, max(1, donors.values.shape[1])))
    n_factors = preparation.loadings.shape[1]
    n_terms = int(preparation.n_levels.sum()) + n_columns
    _check_shape("table/loadings", preparation.loadings, (n_terms, n_factors))
    _check_shape(
        "table/fold", preparation.fold, (len(preparation.measured) + n_factors, n_dimensions)
    )
    _check_shape("source/points", table.points(table.cells[:1]), (1, n_dimensions))


def _check_sites(sites: Sites, n_held: int) -> None:
    graph = sites.graph
    n_sites, n_arcs = graph.n_nodes, len(graph.weights)
    check_indices("sites/graph/indptr", graph.indptr, (n_sites + 1,), n_arcs + 1)
    check_indices("sites/graph/indices", graph.indices, (n_arcs,), n_sites)
    check_indices("sites/of_row", sites.of_row, (n_held,), n_sites)
    _check_shape("sites/masses", sites.masses, (n_sites,))
    if not (np.isfinite(sites.masses) & (sites.masses >= 0)).all():
        raise ValueError("sites/masses must be finite, and not negative")
    if isinstance(sites, NeighborSites):
        _check_shape("sites/spacing", sites.spacing, (n_sites,))
    if isinstance(sites, MeasuredSites):
        _check_shape("sites/lengths", sites.lengths, (n_arcs,))
    if isinstance(sites, CondensedSites):
        _check_shape("sites/row_distances", sites.row_distances, (n_held,))
        if sites.bucket_size is not None:
            check_indices("sites/search_cell_size", np.array(sites.bucket_size), (), 2**31, 1)
    tails, heads = graph.tails, graph.indices
    if not np.array_equal(np.sort(tails * n_sites + heads), np.sort(heads * n_sites + tails)):
        raise ValueError("sites/graph is not symmetric")


def _check_shape(name: str, array: Any, shape: tuple[int, ...]) -> None:
    if array is not None and array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, not {shape}")


def check_indices(name: str, array: Any, shape: tuple[int, ...], end: int, least: int = 0) -> None:
    _check_shape(name, array, shape)
    if array.dtype.kind != "i" or (array.size and not least <= array.min() <= array.max() < end):
        raise ValueError(f"{name} must hold whole numbers from {least} to {end - 1}")
