"""Checking that the arrays of a loaded result fit together, since kernels check no bounds."""

from typing import Any

import numpy as np

from graphcluster.data.inputs.source import TableSource
from graphcluster.pipeline import Model


def check_consistent(entries: dict[str, Any], model: Model, n_numbers: int) -> None:
    """`entries` are those that were read from the file, by name."""
    source, sites, graph = model.source, model.sites, model.sites.graph
    n_rows, n_sites, n_arcs = len(source.ids), graph.n_nodes, len(graph.weights)
    n_merges, n_edges = len(model.hierarchy), len(entries.get("network/tails", ()))
    n_held = n_rows if len(sites.of_row) else 0  # a result for Dask data holds no rows
    # A cluster that is all noise keeps a number among the sites.
    n_site_numbers = n_numbers + n_sites * (entries["is_outlier"] is not None)
    # For each entry: its shape, and the range of any indices in it.
    rules: dict[str, tuple[Any, ...]] = {
        "labels": ((n_rows,), -1, n_numbers),
        "site_labels": ((n_sites,), 0, n_site_numbers),
        "splits": ((np.size(entries["splits"]),), 0, n_merges),
        "unsplit is_outlier sites/masses sites/spacing": ((n_sites,),),
        "model/parts": ((n_sites,), 0, n_merges + 1),
        "hierarchy/children": ((n_merges, 2), 0, 2 * n_merges),
        "hierarchy/contacts": ((n_merges, 2), 0, n_merges + 1),
        "sites/graph/indptr": ((n_sites + 1,), 0, n_arcs + 1),
        "sites/graph/indices": ((n_arcs,), 0, n_sites),
        "sites/lengths": ((n_arcs,),),
        "sites/of_row": ((n_held,), 0, n_sites),
        "sites/row_distances": ((n_held,),),
        "sites/search_cell_size": ((), 1, 2**31),
        "source/sample_weight": ((n_rows,),),
        "source/matrix": ((n_rows, n_rows),),
        "source/points source/coordinates": ((n_held, *np.shape(source.located)[1:]),),
        "network/tails network/heads": ((n_edges,), 0, n_rows),
    }
    if isinstance(source, TableSource):
        rules |= _table_rules(entries, source, n_held or len(source.data))
    for names, rule in rules.items():
        for name in names.split():
            may_be_null = len(rule) == 1 or name in ("splits", "sites/search_cell_size")
            if name in entries and not (entries[name] is None and may_be_null):
                _check(name, entries[name], *rule)
    if not (np.isfinite(sites.masses) & (sites.masses >= 0)).all():
        raise ValueError("sites/masses must be finite, and not negative")
    tails, heads = graph.tails.astype(np.int64), graph.indices.astype(np.int64)
    if not np.array_equal(np.sort(tails * n_sites + heads), np.sort(heads * n_sites + tails)):
        raise ValueError("sites/graph is not symmetric")
    if isinstance(source, TableSource):
        _check("source/points", source.as_points(source.data[:1]), (1, source.points.shape[1]))
    if model.space is not None:
        n_columns = model.space.embed(source.located[:1]).shape[1]
        _check("sites/points", entries["sites/points"], (n_sites, n_columns))


def _table_rules(entries: dict[str, Any], source: TableSource, n_rows: int) -> dict[str, Any]:
    n_columns, n_donors = len(source.used), max(1, entries["table/donors/values"].shape[1])
    n_factors, n_measured = entries["table/loadings"].shape[1], len(entries["table/measured"])
    return {
        "table/cells": ((n_rows, n_columns),),
        "table/counts": ((n_rows,),),
        "table/n_levels": ((n_columns,), 0, 2**31),
        "table/measured": ((n_measured,), 0, n_columns),
        "table/weights table/scales/origins table/scales/knees": ((n_columns,),),
        "table/scales/centres table/scales/spreads table/donors/weights": ((n_columns,),),
        "table/donors/rates table/donors/bandwidths": ((n_columns,),),
        "table/donors/values table/donors/is_empty": ((n_columns, n_donors),),
        "table/loadings": ((entries["table/n_levels"].sum() + n_columns, n_factors),),
        "table/fold": ((n_measured + n_factors, source.points.shape[1]),),
    }


def _check(name: str, array: Any, shape: tuple[int, ...], *limits: int) -> None:
    if np.shape(array) != shape:
        raise ValueError(f"{name} has shape {np.shape(array)}, not {shape}")
    if limits:
        array, (least, end) = np.asarray(array), limits
        is_whole = array.dtype.kind in "iu"
        if not is_whole or (array.size and not least <= array.min() <= array.max() < end):
            raise ValueError(f"{name} must hold whole numbers from {least} to {end - 1}")
