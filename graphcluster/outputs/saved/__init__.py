"""Saving and loading what a fit learnt. docs/saved-format.md describes the format."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.cut import splits_for_count
from graphcluster.chameleon.hierarchy.matching import Changes
from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.partitioning.given import given_subclusters
from graphcluster.chameleon.sites import sites as site_types
from graphcluster.data.inputs.guidance import Known, Start
from graphcluster.data.inputs.space import Space
from graphcluster.graph.csr import Graph
from graphcluster.outputs.saved.archive import Reader, reading, writing
from graphcluster.outputs.saved.consistency import check_consistent
from graphcluster.outputs.saved.data import read_source, write_source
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


class UnsavedStrategy(Strategy):
    """Stands for a user's own strategy, whose code a saved result does not hold."""

    can_fit = False

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __repr__(self) -> str:
        return self.__name__

    def weigh(self, sites: site_types.Sites) -> Graph:
        raise ValueError(
            f"this cut needs a new fit with merge={self}, whose code is not in a saved "
            "result: call cluster() with that strategy on result.source.data"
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
            check_consistent(archive.loaded, model, len(archive.get("sizes")))
            return Clustering(model, **saved, sizes=archive.get("sizes"))
        labels, n_numbers = archive.get("labels"), archive.get("n_numbers") or n_clusters
        check_consistent(archive.loaded, model, n_numbers)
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
    saved["graph"] = Graph(**archive.get_fields(GRAPH))
    if saved["points"] is not None:
        saved["space"] = Space(**archive.get_fields(SPACE))
        saved["n_neighbors"] = archive.get("options/n_neighbors")
    elif saved["lengths"] is not None and not is_sparse(archive.get("source/matrix")):
        saved["matrix"] = archive.get("source/matrix")
    kind = next(kind for name, kind in _SITE_TYPES.items() if saved.get(name) is not None)
    return kind(*(saved.get(field.name) for field in fields(kind)))
