"""Saving and loading a fit and its data. docs/saved-format.md describes the format."""

from collections import defaultdict
from dataclasses import fields, replace
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.cut import splits_for_count
from graphcluster.chameleon.hierarchy.matching import Changes
from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.partitioning.given import given_subclusters
from graphcluster.chameleon.sites import sites as site_types
from graphcluster.data.inputs import source as sources
from graphcluster.data.inputs.guidance import Known, Start
from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.inputs.source import TableSource
from graphcluster.data.inputs.space import Space
from graphcluster.data.tables.columns import ID, IGNORED, NUMBER, Column
from graphcluster.data.tables.preparation import CodedTable, Preparation
from graphcluster.data.tables.scales import Donors, Scales
from graphcluster.graph.csr import Graph
from graphcluster.outputs.saved.archive import Reader, Writer, reading, writing
from graphcluster.pipeline import Model
from graphcluster.pipeline.options import Options, make_strategy
from graphcluster.strategies import BY_NAME, Strategy
from graphcluster.support.arrays import is_sparse
from graphcluster.support.atomic import StrPath

CLUSTERING = "", "metadata splits site_labels is_outlier unsplit changes pinned names"
KNOWN = "known/", "rows classes labels"
START = "start/", "clusters is_new sizes names"
OPTIONS = "options/", "metric n_neighbors standardize min_cluster_size noise seed n_jobs"
MODEL = "model/", "parts refine skip_strays subdivided_for"
SITES = "sites/", "masses of_row spacing lengths unit dimension points"
CONDENSED = "sites/", "budget row_distances bucket_size"
GRAPH = "sites/graph/", "indptr indices weights"
SPACE = "sites/space/", "metric prescale center scale constants columns blur"
HIERARCHY = "hierarchy/", "children scores sizes contacts separations ratings volumes split_ranks"
# Sites are of the first type for which the file has this field.
_SITE_TYPES = {
    "row_distances": site_types.CondensedSites,
    "points": site_types.PointSites,
    "matrix": site_types.MatrixSites,
    "lengths": site_types.MeasuredSites,
    "spacing": site_types.NeighborSites,
    "graph": site_types.Sites,
}

SOURCE = "source/", "ids columns sample_weight coordinates link_share"
EDGES = "network/", "tails heads keys"
TABLE = "table/", "cells counts most_clusters is_weighted"
PREPARATION = "table/", "weights measured n_levels loadings fold blur"
SCALES = "table/scales/", "origins knees centres spreads"
DONORS = "table/donors/", "values is_empty weights rates bandwidths"
COLUMN_FIELDS = "name kind is_used levels date_format filler empty_codes given_weight"


class UnsavedStrategy(Strategy):
    """Stands for a user's own strategy, whose code a saved result does not hold."""

    can_fit = False

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def weigh(self, sites: site_types.Sites) -> Graph:
        raise ValueError(
            f"this cut needs a new fit with merge={self.__name__}, whose code is not in a "
            "saved result: call cluster() with that strategy on result.source.data"
        )


def save(clustering: Clustering, path: StrPath) -> None:
    """Write a clustering, with its data and everything that the fit learnt, as one file."""
    model, source, sites = clustering.model, clustering.source, clustering.model.sites
    if not isinstance(partition := model.options.partition, str):
        partition = given_subclusters(partition, source.ids, sites)[sites.of_row]
    with writing(path) as archive:
        if clustering.row_labels is None:  # Dask data is saved without its rows or their labels
            points = clustering.point_source.without_rows().points
            source = replace(clustering.point_source, points=points)
            archive.put("sizes", clustering.sizes)
        else:
            archive.put("labels", clustering.row_labels)
        archive.put("n_clusters", clustering.n_clusters)
        archive.put("n_numbers", len(clustering.sizes))
        archive.put("options/partition", partition)
        archive.put("options/merge", _describe_merge(model.options.merge))
        write_source(archive, source)
        archive.put_fields(
            {CLUSTERING: clustering, KNOWN: clustering.known, START: clustering.start}
            | {OPTIONS: model.options, MODEL: model, HIERARCHY: model.hierarchy}
            | {SITES: sites, CONDENSED: sites, GRAPH: sites.graph}
            | ({SPACE: model.space} if model.space else {})
        )
        archive.put("hierarchy/details", list(model.hierarchy.details))
        for number, values in enumerate(model.hierarchy.details.values()):
            archive.put(f"hierarchy/details/{number}", np.asarray(values, np.float64))


def read(path: StrPath) -> Clustering:
    with reading(path) as archive:
        model, saved = _read_model(archive), archive.get_fields(CLUSTERING)
        saved["changes"] = saved["changes"] and Changes(*saved["changes"])
        saved["names"] = saved["names"] or {}
        if archive.get("known/labels") is not None:
            saved["known"] = Known(**archive.get_fields(KNOWN))
        if archive.get("start/names") is not None:
            saved["start"] = Start(**archive.get_fields(START))
        n_clusters = archive.get("n_clusters")
        if saved["splits"] is None:  # formats 1 and 2 hold only the labels
            saved["splits"] = splits_for_count(
                model.hierarchy, max(1, n_clusters), model.options.min_size, model.skip_strays
            )
        if not len(model.sites.of_row):  # Dask data
            _check_consistent(archive.loaded, model, len(archive.get("sizes")))
            return Clustering(model, **saved, sizes=archive.get("sizes"))
        labels, n_numbers = archive.get("labels"), archive.get("n_numbers") or n_clusters
        _check_consistent(archive.loaded, model, n_numbers)
        sizes = np.bincount(labels + 1, minlength=n_numbers + 1)[1:]
        return Clustering(model, **saved, row_labels=labels, sizes=sizes)


def _describe_merge(merge: Any) -> dict[str, Any]:
    strategy: Any = make_strategy(merge)
    name = {kind: name for name, kind in BY_NAME.items()}.get(type(strategy))
    if name and set(vars(strategy)) <= {field.name for field in fields(strategy)}:
        return {"name": name, "parameters": vars(strategy), "by_name": isinstance(merge, str)}
    return {"own": getattr(merge, "__name__", type(merge).__name__)}


def _read_model(archive: Reader) -> Model:
    saved, described = archive.get_fields(MODEL), archive.get("options/merge")
    merge = described.get("name")
    if "own" in described:
        merge = UnsavedStrategy(described["own"])
        saved["subdivided_for"] = None  # so that coarser cuts use the saved tree
    elif not described["by_name"]:
        merge = BY_NAME[merge](**described["parameters"])
    options = Options(merge, archive.get("options/partition"), **archive.get_fields(OPTIONS))
    names = enumerate(archive.get("hierarchy/details"))
    details = {name: archive.get(f"hierarchy/details/{number}") for number, name in names}
    tree = Hierarchy(**archive.get_fields(HIERARCHY), details=details)
    return Model(read_source(archive), options, _read_sites(archive), hierarchy=tree, **saved)


def _read_sites(archive: Reader) -> site_types.Sites:
    saved = archive.get_fields(SITES) | archive.get_fields(CONDENSED)
    indptr, indices, weights = archive.get_fields(GRAPH).values()
    saved["graph"] = Graph(indptr, indices.astype(np.uint32), weights)
    if saved["points"] is not None:
        saved["space"] = Space(**archive.get_fields(SPACE))
        saved["n_neighbors"] = archive.get("options/n_neighbors")
    elif saved["lengths"] is not None and not is_sparse(archive.get("source/matrix")):
        saved["matrix"] = archive.get("source/matrix")
    kind = next(kind for name, kind in _SITE_TYPES.items() if saved.get(name) is not None)
    return kind(*(saved.get(field.name) for field in fields(kind)))


def _check_consistent(entries: dict[str, Any], model: Model, n_numbers: int) -> None:
    """Check that the `entries` that were read fit together, since kernels check no bounds."""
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
    tails, heads = graph.tails, graph.indices.astype(np.int64)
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


def write_source(archive: Writer, source: sources.Source) -> None:
    archive.put_fields({SOURCE: source, ("source/", "matrix weight"): source})
    points, columns, kind = getattr(source, "points", None), None, None
    if isinstance(source, sources.TableSource):
        table, preparation = source.table, source.table.preparation
        assert preparation is not None
        points = None if points is table.cells else points
        columns = [{key: getattr(c, key) for key in COLUMN_FIELDS.split()} for c in table.columns]
        archive.put_fields({TABLE: table, PREPARATION: preparation})
        archive.put_fields({SCALES: preparation.scales, DONORS: preparation.donors})
    elif isinstance(source, sources.NetworkSource):
        graph, kind = source.graph, source.graph.kind()
        archive.put_fields({EDGES: graph})
        archive.put("network/graph", graph.attributes)
        archive.put("network/nodes", _to_columns(list(graph.nodes.values())))
        archive.put("network/edges", _to_columns(graph.edge_records()))
    archive.put("source/points", points)
    archive.put("table/columns", columns)
    archive.put("network/kind", kind)


def read_source(archive: Reader) -> sources.Source:
    fields, points = archive.get_fields(SOURCE), archive.get("source/points")
    if (records := archive.get("table/columns")) is not None:
        scales, donors = Scales(**archive.get_fields(SCALES)), Donors(**archive.get_fields(DONORS))
        preparation = Preparation(scales, donors, **archive.get_fields(PREPARATION))
        columns = [Column(**record) for record in records]
        table = CodedTable(columns, preparation=preparation, **archive.get_fields(TABLE))
        points = table.cells if points is None else points
        return sources.TableSource(**fields, points=points, table=table)
    if points is not None:
        return sources.PointSource(**fields, points=points)
    if (kind := archive.get("network/kind")) is None:
        return sources.MatrixSource(**fields, matrix=archive.get("source/matrix"))
    ids, edges = fields["ids"], archive.get_fields(EDGES)
    nodes = dict(zip(ids, _from_columns(archive.get("network/nodes"), len(ids)), strict=True))
    graph = ListedGraph(nodes, **edges, columns={}, directed="Di" in kind)
    graph.attributes = archive.get("network/graph")
    graph.records = _from_columns(archive.get("network/edges"), len(graph.tails))
    return sources.NetworkSource(**fields, graph=graph, weight=archive.get("source/weight"))


def _to_columns(records: list[dict[Any, Any]]) -> list[list[Any]]:
    """[name, holders, values] for each attribute. Holders are positions, or None for all."""
    holders = defaultdict(list)
    for position, record in enumerate(records):
        for name in record:
            holders[name].append(position)
    return [
        [name, rows if len(rows) < len(records) else None, [records[row][name] for row in rows]]
        for name, rows in holders.items()
    ]


def _from_columns(columns: list[list[Any]], count: int) -> list[dict[Any, Any]]:
    records: list[dict[Any, Any]] = [{} for _ in range(count)]
    for name, holders, values in columns:
        for position, value in zip(holders or range(count), values, strict=True):
            records[position][name] = value
    return records


def columns_noted_by_the_command(metadata: Any) -> tuple[list[Column], list[Column]] | None:
    """Up to version 3 a result held no table, and the command noted the columns in its metadata.

    Returns all the columns, and the used ones in the order of the points.
    """
    try:
        note = metadata["table"]
        every = [Column(n, ID if n == note["id"] else IGNORED, False) for n in note["all_columns"]]
        pairs = zip(note["columns"], note["medians"], strict=True)
        return every, [Column(name, NUMBER, filler=median) for name, median in pairs]
    except (KeyError, TypeError):  # It was saved from Python.
        return None
